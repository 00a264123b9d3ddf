"""Which of a model's pictures and credits may be shown now. Its file never changes.

A picture that a training made is a volunteer's photo. It is known by its bytes, so the rules follow
it into every model that inherits it, even one that was extended elsewhere and uploaded again.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa

from leafset.model.file import model_to_bytes
from leafset.model.model import Model
from leafset.model.sources import Source
from leafset.observations.licences import allows_picture, parse_licence
from leafset.observations.observation import stated
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import LIVE_PLANT, batches, leaves, plants
from leafset_platform.db.tables.training_tables import UNTRACED_TRAINING, trainings
from leafset_platform.db.tables.volunteer_tables import erased_credits, volunteer_pictures
from leafset_platform.deployment import Deployment

_KEYS = sa.bindparam("keys", type_=sa.Text, expanding=True)
_LEAF_IDS = sa.select(volunteer_pictures).where(volunteer_pictures.c.digest.in_(_KEYS))
_PHOTOS = (
    sa.select(
        leaves.c.id,
        *plants.c["client_id", "licence", "observation", "passthrough"],
        batches.c.field_headers_read,
    )
    .join_from(leaves, plants)
    .outerjoin(batches, plants.c.batch_id == batches.c.id)
    .where(leaves.c.id.in_(_KEYS), LIVE_PLANT, ~leaves.c.deleted)
)


class Picture(NamedTuple):
    jpeg: bytes
    source: Source | None
    volunteered: bool = False


Gallery = Mapping[str, Mapping[int, Picture]]
"""By species, and then by position in the model's file, which stays when another picture goes."""


def shown_pictures(
    database: Database, model: Model, curator_of: str | None, species: Collection[str] = ()
) -> Gallery:
    """Of `species`, or else of all. Only a client's own curators see its unlicensed photos."""
    if database.read(
        sa.select(trainings.c.id).where(UNTRACED_TRAINING, trainings.c.model_id == model.id)
    ):
        return {}
    digests = {
        (name, position): digest_of(jpeg)
        for name in species or model.pictures
        for position, jpeg in enumerate(model.pictures.get(name, ()))
    }
    leaf_ids = {row.digest: row.leaf_id for row in database.read_each(_LEAF_IDS, digests.values())}
    sources = {
        photo.id: _source(photo)
        for photo in database.read_each(_PHOTOS, filter(None, leaf_ids.values()))
        if photo.client_id == curator_of or allows_picture(photo.licence)
    }
    gallery: dict[str, dict[int, Picture]] = {}
    for (name, position), digest in digests.items():
        jpeg = model.pictures[name][position]
        if digest not in leaf_ids:
            credits = dict(enumerate(model.picture_credits.get(name, ())))
            gallery.setdefault(name, {})[position] = Picture(jpeg, credits.get(position))
        elif source := sources.get(leaf_ids[digest]):
            gallery.setdefault(name, {})[position] = Picture(jpeg, source, volunteered=True)
    return gallery


def shown_sources(database: Database, model: Model) -> tuple[Source, ...]:
    of_model = sa.select(erased_credits.c.position).where(erased_credits.c.model_id == model.id)
    erased = {row.position for row in database.read(of_model)}
    return tuple(source for at, source in enumerate(model.sources) if at not in erased)


def showing(model: Model, gallery: Gallery, sources: tuple[Source, ...]) -> Model:
    """The model itself, if they are all that it has."""
    pictures = {name: tuple(x.jpeg for x in own.values()) for name, own in gallery.items() if own}
    if (pictures, sources) == (model.pictures, model.sources):
        return model
    credits = {name: tuple(x.source for x in gallery[name].values()) for name in pictures}
    return replace(model, pictures=pictures, picture_credits=credits, sources=sources)


def shown_file(deployment: Deployment, model_id: str, curator_of: str | None) -> bytes:
    database, model = deployment.database, deployment.models.load(model_id)
    gallery = shown_pictures(database, model, curator_of)
    shown = showing(model, gallery, shown_sources(database, model))
    return deployment.models.read_file(model_id) if shown is model else model_to_bytes(shown)


def sources_of_photos(database: Database, leaf_ids: Iterable[str]) -> dict[str, Source]:
    """For those of the leaves that exist."""
    return {photo.id: _source(photo) for photo in database.read_each(_PHOTOS, leaf_ids)}


def record_pictures(
    database: Database, connection: sa.Connection, leaf_ids: Mapping[str, str | None]
) -> None:
    """By each picture's digest, the leaf that it shows. None for one that is gone."""
    if rows := [{"digest": digest, "leaf_id": leaf_id} for digest, leaf_id in leaf_ids.items()]:
        connection.execute(database.upsert(volunteer_pictures).on_conflict_do_nothing(), rows)


def digest_of(picture: bytes) -> str:
    return hashlib.sha256(picture).hexdigest()


def _source(photo: Row) -> Source:
    headers, cells = photo.field_headers_read or {}, photo.passthrough or {}
    people = [cells.get(headers.get(field)) for field in ("credit", "photographer")]
    credit = next(filter(None, map(stated, [*people, photo.observation.get("observer")])), "")
    licence = parse_licence(photo.licence)
    return Source(credit, licence.name if licence else "")
