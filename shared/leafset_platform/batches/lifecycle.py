"""Accepting and finishing a batch, and marking it as deleted.

Each change locks the client's row and the batch's before it touches any plant; see `db.locks`.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from leafset.errors import LeafsetError
from leafset.observations.observation import Organ
from leafset.serialising import to_json
from leafset_platform.batches.grouping import AWAITS_GROUPS, ask_for_groups
from leafset_platform.batches.records import batch_not_found, count_batch, owned_by
from leafset_platform.batches.shares import SETTLING_BATCH, settle_share
from leafset_platform.checklists.shortlists import Shortlists
from leafset_platform.clients.submissions import Submission, find_repeated
from leafset_platform.db.database import Clock, Row
from leafset_platform.db.locks import in_lock_order
from leafset_platform.db.tables import CHANGING, QUEUED, RUNNING_BATCH, batches, now, plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Outage, TooManyRequests, Unavailable
from leafset_platform.logs import log
from leafset_platform.plants.lifecycle import ImageFile
from leafset_platform.queue.backlog import check_room
from leafset_platform.queue.names import SETTLING, UNPACKING
from leafset_platform.storage.archives import PART_BYTES, StoredArchive
from leafset_platform.storage.images import lock_for_writing
from leafset_platform.webhooks.lifecycle import queue_event, wake_senders

CANCELLED = {"code": "cancelled", "message": "the batch was cancelled"}

BATCH_EVENT_FIELDS = {
    *("id", "status", "total", "done", "failed", "cancelled"),
    *("accepted", "accepted_genus", "accepted_family"),
    *("review", "estimated_unknown_share", "unknown_share_interval", "warnings"),
    *("unknown_share", "unknown_share_basis", "model", "external_id", "metadata", "error"),
}


@dataclass(frozen=True, kw_only=True)
class NewBatch(Submission):
    field_headers: Mapping[str, str] | None = None
    organ: Organ | None = None


def find_repeated_batch(deployment: Deployment, batch: NewBatch) -> str | None:
    return find_repeated(deployment.database, batches, batch)


def accept_batch(
    deployment: Deployment,
    batch: NewBatch,
    leaf_count: int,
    archive: ImageFile,
    manifest: ImageFile | None = None,
) -> str:
    """Makes the batch durable and starts it. Gives its id, or that of the request it repeats."""
    database, settings = deployment.database, deployment.settings
    with database.connection() as connection:
        check_room(connection, settings, batch.client_id, leaf_count)
    checklist_id = deployment.shortlists.keep(batch.client_id, batch.checklist, batch.model_id)
    # No other record shares these blobs, so they can be stored without the client's lock.
    stored = StoredArchive(batch.id, PART_BYTES)
    try:
        stored.store(deployment.blobs, archive.open(), archive.size)
        if manifest:
            deployment.blobs.put(stored.manifest, manifest.open(), manifest.size)
    except Outage:
        # If the disk is full, the parts that were stored must not keep it so.
        with suppress(Outage):
            stored.remove(deployment.blobs, archive.size)
        raise
    row = batches.insert().values(
        **to_json(batch),
        checklist_id=checklist_id,
        filename=archive.filename,
        digest=archive.digest,
        size=archive.size,
        part_bytes=stored.part_bytes,
        manifest_name=manifest.filename if manifest else None,
        reserved_leaves=leaf_count,
        due=Clock(),
    )
    try:
        # Asked again, as other batches may have taken the room during the upload.
        with database.transaction(exclusive="admit") as connection:
            check_room(connection, settings, batch.client_id, leaf_count)
            connection.execute(row)
    except Outage:
        # The row may have been committed all the same, so the blobs stay.
        raise
    except (sa.exc.IntegrityError, TooManyRequests, Unavailable):
        # The same request or another got there first, or the model was removed just now.
        stored.remove(deployment.blobs, archive.size)
        if earlier := find_repeated(database, batches, batch):
            return earlier
        deployment.models.find(batch.model_id, batch.client_id)
        raise
    deployment.broker.send(UNPACKING, batch.id)
    return batch.id


def finish_batches(deployment: Deployment) -> None:
    """Ends every batch that is unpacked and has no plant left to conclude.

    One whose answers are provisional gets its share. It ends once they have been settled, and its
    plants have been grouped.
    """
    for ready in deployment.database.read(_READY):
        still_ready = _READY.where(batches.c.id == ready.id)
        with deployment.database.transaction() as connection:
            lock_for_writing(connection, ready.client_id)
            batch = connection.execute(_LOCKED.where(batches.c.id == ready.id)).first()
            # Asked again under the lock, since a retry may have come between.
            if not (batch and connection.execute(still_ready).first()):
                continue
            settle_share(connection, deployment.shortlists, batch)
            if connection.execute(still_ready).first():
                ask_for_groups(connection, ready.id)
            if ended := connection.execute(still_ready).first():
                end_batch(connection, ready.id, "done", shortlists=deployment.shortlists)
        if ended:
            wake_senders(deployment)
        else:
            deployment.broker.send(SETTLING, ready.id)


def end_batch(
    connection: sa.Connection,
    batch_id: str,
    status: Literal["done", "failed", "cancelled"],
    error: LeafsetError | None = None,
    shortlists: Shortlists | None = None,
) -> None:
    """After the commit, call `wake_senders`."""
    reason = error and {"code": error.code, "message": error.message}
    started = connection.execute(_LOCKED.where(batches.c.id == batch_id)).one().updated_at
    batch = connection.execute(
        batches.update()
        .where(batches.c.id == batch_id)
        .values(status=status, error=reason, updated_at=now())
        .returning(batches)
    ).one()
    ask_for_groups(connection, batch_id)
    if batch.callback_url:
        queue_event(
            connection,
            client_id=batch.client_id,
            url=batch.callback_url,
            type="batch.finished",
            data=count_batch(connection, shortlists, batch).model_dump(include=BATCH_EVENT_FIELDS),
            # If a database crash undoes this, the batch ends again and the event has the same id.
            event_id=f"{batch_id}_{started:%Y%m%d%H%M%S%f}_{status}",
        )
    log("batch ended", request_id=batch.request_id, batch=batch_id, status=status, error=reason)


def delete_batches(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[str]:
    """Nobody sees them or their plants from then on. `continue_changes` marks the plants."""
    gone = {"deleted": True, "archive_stale": True, "change": {"kind": "delete"}}
    stopped = {"status": "cancelled", "sealed": True, "lease": None, "idempotency_key": None}
    chosen = batches.update().where(in_lock_order(batches, ~batches.c.deleted, *conditions))
    return list(connection.scalars(chosen.values(**gone, **stopped).returning(batches.c.id)))


_LOCKED = sa.select(batches).with_for_update(key_share=True)
_FIRST_QUEUED = (
    sa.select(plants.c.id).where(plants.c.batch_id == batches.c.id, QUEUED).order_by(plants.c.id)
)
_READY = sa.select(batches.c.id, batches.c.client_id).where(
    RUNNING_BATCH,
    batches.c.sealed,
    ~CHANGING,
    _FIRST_QUEUED.limit(1).scalar_subquery().is_(None),
    ~SETTLING_BATCH,
    ~AWAITS_GROUPS,
)


def lock_batch(
    connection: sa.Connection, client_id: str, batch_id: str, *, even_deleted: bool = False
) -> Row:
    lock_for_writing(connection, client_id)
    own = batches.c.client_id == client_id if even_deleted else owned_by(client_id)
    batch = connection.execute(_LOCKED.where(batches.c.id == batch_id, own)).first()
    if batch is None:
        raise batch_not_found()
    return batch
