"""The collector's work on batches' archives."""

from contextlib import suppress
from datetime import timedelta
from pathlib import PurePosixPath

import sqlalchemy as sa

from leafset.errors import ImageError
from leafset_platform.db.database import Row
from leafset_platform.db.tables import STALE_ARCHIVE, batches, leaves, now, plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound
from leafset_platform.ids import made_before
from leafset_platform.storage.images import (
    BATCH_FOLDER,
    StoredImage,
    archive_blob,
    digests_in_use,
    lock_for_writing,
    manifest_blob,
    stream_original,
)
from leafset_platform.storage.streams import sequential_file

_PLANTS_PER_STEP = 100
# An archive is stored before its row is, which may take hours.
_UPLOAD_ALLOWANCE = timedelta(days=1)


def collect_stale_archives(deployment: Deployment) -> None:
    """Removes archives that hold a deleted image, once the other images are copied out."""
    database = deployment.database
    stale = sa.select(*batches.c["id", "deleted"]).where(STALE_ARCHIVE, batches.c.sealed)
    for batch in database.read(stale.order_by(batches.c.deleted.desc())):
        its_row = batches.c.id == batch.id
        if not batch.deleted:
            _copy_out_leaves(deployment, batch.id)
        deployment.blobs.remove(archive_blob(batch.id), manifest_blob(batch.id))
        database.write(batches.delete().where(its_row, batches.c.deleted))
        database.write(
            batches.update().where(its_row, ~batches.c.deleted).values(archive_stale=False)
        )


def collect_unreferenced_archives(deployment: Deployment) -> None:
    for name in deployment.blobs.names(BATCH_FOLDER):
        batch_id = PurePosixPath(name).stem
        if made_before(batch_id, now() - _UPLOAD_ALLOWANCE) and not deployment.database.read(
            sa.select(batches.c.id).where(batches.c.id == batch_id)
        ):
            deployment.blobs.remove(name)


def _copy_out_leaves(deployment: Deployment, batch_id: str) -> None:
    database = deployment.database
    members = sa.select(plants.c.id).where(plants.c.batch_id == batch_id).order_by(plants.c.id)
    packed = sa.select(*leaves.c["id", "client_id", "digest", "size", "entry"]).where(
        leaves.c.entry.is_not(None), ~leaves.c.deleted
    )
    last = ""
    while some := database.read(members.where(plants.c.id > last).limit(_PLANTS_PER_STEP)):
        for leaf in database.read(packed.where(leaves.c.plant_id.in_(row.id for row in some))):
            _copy_out(deployment, leaf)
        last = some[-1].id


def _copy_out(deployment: Deployment, leaf: Row) -> None:
    blobs = deployment.blobs
    with deployment.database.transaction() as connection:
        lock_for_writing(connection, leaf.client_id)
        if digests_in_use(connection, leaf.client_id, {leaf.digest}):
            # A damaged entry has nothing worth keeping.
            with suppress(ImageError, NotFound):
                file = sequential_file(stream_original(blobs, leaf.client_id, leaf))
                blobs.put(StoredImage(leaf.client_id, leaf.digest).original, file, leaf.size)
        connection.execute(leaves.update().where(leaves.c.id == leaf.id).values(entry=None))
