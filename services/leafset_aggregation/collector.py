"""Removes deleted and expired records, and the uploads and model files that nothing uses."""

from collections import defaultdict
from datetime import timedelta
from itertools import islice

import sqlalchemy as sa

from leafset_aggregation.archives import collect_unreferenced_archives
from leafset_aggregation.leftovers import note_deletion
from leafset_platform.batches.lifecycle import delete_batches
from leafset_platform.batches.steps import PLANTS_PER_STEP, carry_on
from leafset_platform.checklists.lifecycle import collect_unused_copies
from leafset_platform.db.locks import in_lock_order
from leafset_platform.db.tables import (
    DELETED_LEAF,
    DELETED_PLANT,
    QUEUED,
    batches,
    leaves,
    now,
    plants,
)
from leafset_platform.deployment import Deployment
from leafset_platform.plants.lifecycle import delete_plants
from leafset_platform.similar.filing import drop_unused_indexes
from leafset_platform.storage import images
from leafset_platform.storage.images import StoredImage, digests_in_use, try_lock_for_removal
from leafset_platform.taxonomy.lifecycle import collect_unused_pieces

# A client's uploads wait while its lock is held, so it is held for few images at a time.
_IMAGES_PER_LOCK = 100
_STEPS_PER_TURN = 10
_NAMES_PER_STEP = 500
_BATCH_OF_LEAF = (
    sa.select(plants.c.batch_id).where(plants.c.id == leaves.c.plant_id).scalar_subquery()
)
_HAS_LEAF = sa.exists().where(leaves.c.plant_id == plants.c.id)
_BARE_PLANTS = sa.select(plants.c.id).where(DELETED_PLANT, ~_HAS_LEAF).limit(PLANTS_PER_STEP)


def collect_deleted(deployment: Deployment) -> bool:
    """Removes some deleted records, and the images that no other leaf of their client uses.

    Clients take turns, so that a large deletion holds up no small one. False once all is done.
    """
    database, has_more = deployment.database, False
    owners = database.read(sa.select(leaves.c.client_id).where(DELETED_LEAF).distinct())
    for row in owners:
        has_more |= all(_collect_leaves(deployment, row.client_id) for _ in range(_STEPS_PER_TURN))
    # Plants go with their last leaves. These are left if they were locked just then.
    left = () if has_more else database.read(_BARE_PLANTS)
    if left:
        database.write(_removal_of([plant.id for plant in left]))
    if left or owners:
        note_deletion(deployment)
    return has_more or len(left) == PLANTS_PER_STEP


def expire_old(deployment: Deployment) -> None:
    """Deletes what has finished and then not changed for the retention period; a batch whole."""
    days, database = deployment.settings.retention_days, deployment.database
    if days is None:
        return
    limit = now() - timedelta(days=days)
    in_use = QUEUED | (plants.c.updated_at >= limit)
    expired = (
        batches.c.status.not_in(("queued", "running")),
        batches.c.updated_at < limit,
        ~sa.exists().where(plants.c.batch_id == batches.c.id, in_use),
    )
    owned = sa.select(*batches.c["client_id", "id"]).where(~batches.c.deleted, *expired)
    for client_id, batch_id in database.read(owned):
        with database.transaction() as connection:
            delete_batches(connection, batches.c.id == batch_id, *expired)
        carry_on(deployment, client_id, batch_id)
    old = (~plants.c.deleted, plants.c.batch_id.is_(None), plants.c.updated_at < limit, ~QUEUED)
    while some := database.read(sa.select(plants.c.id).where(*old).limit(PLANTS_PER_STEP)):
        with database.transaction() as connection:
            delete_plants(connection, plants.c.id.in_([plant.id for plant in some]), *old)


def collect_unreferenced(deployment: Deployment) -> None:
    """Removes what no row needs: blobs of interrupted work, models, weights, copied checklists."""
    names = deployment.blobs.names(images.FOLDER)
    while some := list(islice(names, _NAMES_PER_STEP)):
        digests: dict[str, set[str]] = defaultdict(set)
        for image in filter(None, map(StoredImage.of_blob, some)):
            digests[image.client_id].add(image.digest)
        for client_id, stored in digests.items():
            with deployment.database.transaction() as connection:
                if try_lock_for_removal(connection, client_id):
                    _remove_unused(deployment, connection, client_id, stored)
            _remove_idle_copies(deployment, client_id, stored, set(some))
    collect_unreferenced_archives(deployment)
    collect_unused_copies(deployment.database)
    collect_unused_pieces(deployment.database)
    drop_unused_indexes(deployment.database)
    deployment.models.collect_files()


def _remove_idle_copies(
    deployment: Deployment, client_id: str, digests: set[str], names: set[str]
) -> None:
    """A leaf that failed or was cancelled leaves its pixels. Any reader can do without them."""
    at_work = sa.select(leaves.c.digest).where(
        leaves.c.client_id == client_id, leaves.c.digest.in_(digests), leaves.c.stage.is_not(None)
    )
    idle = digests - {leaf.digest for leaf in deployment.database.read(at_work)}
    deployment.blobs.remove(*names & {StoredImage(client_id, each).working_copy for each in idle})


def _collect_leaves(deployment: Deployment, client_id: str) -> bool:
    with deployment.database.transaction() as connection:
        if not try_lock_for_removal(connection, client_id):
            return False
        removed = connection.execute(
            sa.select(*leaves.c["id", "plant_id", "digest"], _BATCH_OF_LEAF.label("batch_id"))
            .where(DELETED_LEAF, leaves.c.client_id == client_id)
            .limit(_IMAGES_PER_LOCK)
        ).all()
        # Even a leaf that had no file has its row in the batch's manifest.
        holders = {leaf.batch_id for leaf in removed if leaf.batch_id}
        stale = in_lock_order(batches, batches.c.id.in_(holders))
        counted = {"archive_stale": True, "removals": batches.c.removals + 1}
        connection.execute(batches.update().where(stale).values(counted))
        # Skipping a locked leaf, since whoever holds it may be waiting for the client's row.
        chosen = leaves.c.id.in_([leaf.id for leaf in removed])
        connection.execute(leaves.delete().where(in_lock_order(leaves, chosen, skip_locked=True)))
        connection.execute(_removal_of([leaf.plant_id for leaf in removed]))
        digests = {leaf.digest for leaf in removed if leaf.digest}
        _remove_unused(deployment, connection, client_id, digests)
    return bool(removed)


def _removal_of(plant_ids: list[str]) -> sa.Delete:
    """Those that are deleted and have no leaf left."""
    # Spelled so that no planner reads the index of all deleted plants.
    is_gone = sa.func.coalesce(plants.c.deleted, False) & ~_HAS_LEAF
    chosen = in_lock_order(plants, plants.c.id.in_(plant_ids), is_gone, skip_locked=True)
    return plants.delete().where(chosen)


def _remove_unused(
    deployment: Deployment, connection: sa.Connection, client_id: str, digests: set[str]
) -> None:
    unused = digests - digests_in_use(connection, client_id, digests)
    deployment.blobs.remove(
        *(name for digest in unused for name in StoredImage(client_id, digest).blobs)
    )
