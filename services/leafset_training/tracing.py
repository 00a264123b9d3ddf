"""Finds whose photos the pictures are, in the models that were trained before that was recorded."""

from collections.abc import Collection
from contextlib import suppress

import sqlalchemy as sa

from leafset.errors import ImageError
from leafset_platform.db.database import Row
from leafset_platform.db.tables import leaves, models
from leafset_platform.db.tables.training_tables import UNTRACED_TRAINING, trainings
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound, Outage
from leafset_platform.storage.images import FILE_COLUMNS, read_original
from leafset_platform.trainings.pictures import digest_of, record_pictures
from leafset_platform.trainings.records import Learned
from leafset_platform.trainings.selection import USABLE_LEAF

_LEAVES = sa.select(leaves.c.id, *FILE_COLUMNS).where(
    leaves.c.plant_id.in_(sa.bindparam("keys", expanding=True)), USABLE_LEAF
)


def trace_pictures(deployment: Deployment) -> None:
    """Part of an upgrade. Safe to repeat."""
    database = deployment.database
    for training in database.read(sa.select(trainings).where(UNTRACED_TRAINING).order_by("id")):
        # A model whose file is missing stays untraced, and so shows nothing.
        with suppress(Outage):
            leaf_ids = _leaves_pictured(deployment, training)
            with database.transaction() as connection:
                record_pictures(database, connection, leaf_ids)
                its_row = trainings.update().where(trainings.c.id == training.id)
                connection.execute(its_row.values(untraced=False))


def _leaves_pictured(deployment: Deployment, training: Row) -> dict[str, str | None]:
    """A picture that is not the base's, and matches no photo that is left, is of a deleted one."""
    inherited = {x for own in _digests(deployment, training.base_id).values() for x in own}
    plants_of: dict[str, list[str]] = {}
    for plant_id, how in training.learned.items():
        plants_of.setdefault(Learned(*how).species, []).append(plant_id)
    leaf_ids: dict[str, str | None] = {}
    for species, digests in _digests(deployment, training.model_id).items():
        if species in plants_of and (own := digests - inherited):
            leaf_ids |= dict.fromkeys(own) | _matches(deployment, own, plants_of[species])
    return leaf_ids


def _digests(deployment: Deployment, model_id: str) -> dict[str, set[str]]:
    """Of the model's pictures, by species. None if it has been removed."""
    if not deployment.database.read(sa.select(models.c.id).where(models.c.id == model_id)):
        return {}
    pictures = deployment.models.load(model_id).pictures
    return {species: set(map(digest_of, own)) for species, own in pictures.items()}


def _matches(
    deployment: Deployment, digests: Collection[str], plant_ids: Collection[str]
) -> dict[str, str]:
    # Imported here, so that a start with nothing to trace loads no decoder.
    from leafset.workflows.pictures import picture_of

    found: dict[str, str] = {}
    for leaf in deployment.database.read_each(_LEAVES, plant_ids):
        with suppress(ImageError, NotFound):
            if (digest := digest_of(picture_of(read_original(deployment.blobs, leaf)))) in digests:
                found.setdefault(digest, leaf.id)
        if len(found) == len(digests):
            break
    return found
