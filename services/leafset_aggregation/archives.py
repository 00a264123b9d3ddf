"""The collector's work on batches' zips. It makes no copies, so it works on a full disk."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta

import sqlalchemy as sa

from leafset.files.packed import PackedEntry
from leafset.serialising import from_json
from leafset_aggregation.leftovers import note_deletion
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import (
    CHANGING,
    STALE_ARCHIVE,
    batches,
    leaves,
    now,
    plants,
    webhooks,
)
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Outage
from leafset_platform.ids import made_before
from leafset_platform.logs import log
from leafset_platform.pacing import paced
from leafset_platform.storage.archives import BATCH_FOLDER, StoredArchive

# S3 wipes by writing a part again, which could bring back what another worker has just removed.
_LOCK = "archives"
# A zip is stored before its row is, which may take hours.
_UPLOAD_ALLOWANCE = timedelta(days=1)
_PLANTS_PER_READ = 500
_ENTRIES = sa.select(leaves.c.entry).where(
    leaves.c.plant_id.in_(sa.bindparam("ids", expanding=True)),
    leaves.c.entry.is_not(None),
    ~leaves.c.deleted,
)


def collect_stale_archives(deployment: Deployment) -> None:
    """Removes the zips of deleted batches, and wipes deleted images from the others."""
    needed = batches.c["id", "deleted", "size", "part_bytes", "wiped_bytes", "removals"]
    # A deleted batch's row hides its plants until they have all been marked.
    stale = sa.select(*needed).where(
        STALE_ARCHIVE, batches.c.sealed, ~(batches.c.deleted & CHANGING)
    )
    for batch in deployment.database.read(stale.order_by(batches.c.deleted.desc())):
        try:
            (_remove if batch.deleted else _wipe)(deployment, batch)
        except Outage as outage:
            # A full store may refuse one batch's part and still take another's.
            log(outage.message, logging.WARNING, code=outage.code, batch=batch.id)


def collect_unreferenced_archives(deployment: Deployment) -> None:
    names = defaultdict(list)
    for name in deployment.blobs.names(BATCH_FOLDER):
        if archive := StoredArchive.of_blob(name):
            names[archive.batch_id].append(name)
    for batch_id, blobs in names.items():
        if made_before(batch_id, now() - _UPLOAD_ALLOWANCE) and not deployment.database.read(
            sa.select(batches.c.id).where(batches.c.id == batch_id)
        ):
            deployment.blobs.remove(*blobs)


def _remove(deployment: Deployment, batch: Row) -> None:
    with deployment.database.alone(_LOCK):
        StoredArchive(batch.id, batch.part_bytes).remove(deployment.blobs, batch.size)
    with deployment.database.transaction() as connection:
        connection.execute(batches.delete().where(batches.c.id == batch.id))
        connection.execute(webhooks.delete().where(webhooks.c.id.startswith(f"msg_{batch.id}")))
    note_deletion(deployment)


def _wipe(deployment: Deployment, batch: Row) -> None:
    """Leaves only the images that are still in use: a sealed batch needs nothing else."""
    database, blobs = deployment.database, deployment.blobs
    archive = StoredArchive(batch.id, batch.part_bytes)
    gaps = defaultdict(list)
    for gap in paced(_gaps(_places_in_use(database, batch.id), batch.size)):
        for span in archive.spans(*gap):
            gaps[span.blob].append((span.start, span.end))
    unused = {blob: sum(end - start for start, end in each) for blob, each in gaps.items()}
    empty = {
        part.blob for part in archive.spans(0, batch.size) if unused.get(part.blob) == part.end
    }
    with database.alone(_LOCK):
        blobs.remove(archive.manifest, *empty)
    for blob in gaps.keys() - empty:
        if unused[blob] != (batch.wiped_bytes or {}).get(blob):
            with database.alone(_LOCK):
                blobs.wipe(blob, gaps[blob])
    # If another image was deleted meanwhile, the batch stays stale.
    database.write(
        batches.update()
        .where(batches.c.id == batch.id, ~batches.c.deleted)
        .values(wiped_bytes=unused, archive_stale=batches.c.removals != batch.removals)
    )


def _places_in_use(database: Database, batch_id: str) -> Iterator[tuple[int, int]]:
    """The start and the length of each leaf's entry."""
    members = sa.select(plants.c.id).where(plants.c.batch_id == batch_id).order_by(plants.c.id)
    after = ""
    while some := database.read(members.where(plants.c.id > after).limit(_PLANTS_PER_READ)):
        for leaf in database.read(_ENTRIES, {"ids": [plant.id for plant in some]}):
            place = from_json(PackedEntry, leaf.entry["place"])
            yield place.start, place.length
        after = some[-1].id


def _gaps(places: Iterable[tuple[int, int]], size: int) -> Iterator[tuple[int, int]]:
    """The start and the end of each range of the zip that lies between these places."""
    position = 0
    for start, length in sorted(places):
        yield position, start
        position = start + length
    yield position, size
