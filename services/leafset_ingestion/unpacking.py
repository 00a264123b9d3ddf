"""Gives a batch's plants their rows, step by step, under a lease. Any worker can resume."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict

import sqlalchemy as sa

from leafset.datasets.manifests.manifest import ManifestFile
from leafset.errors import DatasetError, LeafsetError
from leafset_ingestion.batch_rows import Step, steps
from leafset_platform.batches.contents import read_contents
from leafset_platform.batches.lifecycle import end_batch, finish_batches
from leafset_platform.db.database import Clock, Row
from leafset_platform.db.tables import UNSEALED, batches, leaves, plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound, Outage
from leafset_platform.logs import log, log_exception
from leafset_platform.queue.backlog import release
from leafset_platform.queue.names import UNPACKING, queue_of
from leafset_platform.storage.archives import StoredArchive
from leafset_platform.storage.blobs import read_blob
from leafset_platform.storage.images import lock_for_writing
from leafset_platform.taxonomy.records import taxonomy_of
from leafset_platform.waypoints import waypoint
from leafset_platform.webhooks.lifecycle import wake_senders
from leafset_platform.workers.child import Child
from leafset_platform.workers.leases import MAX_CRASHES, Lease, claiming
from leafset_platform.workers.worker import Worker

TURN_SECONDS = 2
SMALL_ARCHIVE = 3000
"""One with more files is read in a child process, as 100,000 take 200 MB and several seconds."""
_LONGEST_READ_SECONDS = 3600

Description = Mapping[str, object]

_ABANDONED = batches.c.lease.is_not(None)
_CLAIM = claiming(
    batches.update()
    .where(batches.c.id == sa.bindparam("batch_id"), UNSEALED, batches.c.error.is_(None))
    .where(~_ABANDONED | (batches.c.due < Clock()))
    .values(
        crashes=batches.c.crashes + sa.case((_ABANDONED, 1), else_=0),
        status=sa.case((batches.c.status == "queued", "running"), else_=batches.c.status),
    )
    .returning(batches)
)


class Unpacker:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._deployment = worker.deployment
        self._database = worker.deployment.database

    def unpack(self, batch_id: str) -> None:
        leases = self._worker.leases
        with leases.claim(_CLAIM, batch_id=batch_id) as lease:
            try:
                gave_way = bool(lease.rows) and self._take_turn(lease)
            finally:
                # A batch that is handed back does not count as having crashed.
                self._worker.persist(lambda: leases.commit(lease, {batch_id: {}}))
        if gave_way:
            self._deployment.broker.send(UNPACKING, batch_id)

    def _take_turn(self, lease: Lease) -> bool:
        [batch], held = lease.rows, batches.update().where(lease.held)
        try:
            if batch.unpacked + batch.reserved_leaves <= SMALL_ARCHIVE:
                return self._add_plants(batch, held, _read_steps(self._deployment, batch))
            with closing(Child(_LONGEST_READ_SECONDS, background=True)) as child:
                read = child.iterate(_read_steps_apart, self._deployment.reopen, batch)
                return self._add_plants(batch, held, read)
        except Outage as outage:
            self._worker.report_outage(outage)
        except NotFound:
            self._fail(batch, held, DatasetError("archive_lost", "the stored zip is missing"))
        except LeafsetError as error:
            self._fail(batch, held, error)
        except Exception:
            log_exception("unpacking failed", request_id=batch.request_id, batch=batch.id)
            # The signal that stops a worker may also end its child.
            if not self._worker.stopping.is_set():
                self._fail(batch, held, _crashed())
        return False

    def _add_plants(
        self, batch: Row, held: sa.Update, read: Iterator[tuple[Step, Description]]
    ) -> bool:
        """True if it stopped so that another batch can have a turn."""
        if batch.crashes >= MAX_CRASHES:
            raise _crashed()
        started = time.monotonic()
        for number, (step, described) in enumerate(read):
            if not number:
                # Each turn reads the zip's directory again, which must not be most of the work.
                turn_ends = started + max(TURN_SECONDS, 3 * (time.monotonic() - started))
            elif time.monotonic() > turn_ends and self._deployment.broker.depth(UNPACKING):
                return True
            if self._worker.stopping.is_set() or not self._add(batch, step, held, described):
                return False
        for sealed in self._database.write(held.values(sealed=True).returning(batches.c.unpacked)):
            log("batch unpacked", request_id=batch.request_id, batch=batch.id, plants=sealed[0])
        finish_batches(self._deployment)
        return False

    def _add(self, batch: Row, step: Step, held: sa.Update, described: Description) -> bool:
        """False if the batch was deleted, or another worker has taken it over."""
        waypoint("unpacking", str(step.leaves[0]["filename"]))
        self._deployment.require_room()
        progress = held.values(
            **described,
            unpacked=batches.c.unpacked + len(step.plants),
            reserved_leaves=batches.c.reserved_leaves - len(step.leaves),
            crashes=0,
        )
        with self._database.transaction() as connection:
            lock_for_writing(connection, batch.client_id)
            status = connection.scalar(progress.returning(batches.c.status))
            if status is None:
                return False
            rows = step.cancelled() if status == "cancelled" else step
            connection.execute(plants.insert(), rows.plants)
            connection.execute(leaves.insert(), rows.leaves)
        if hopeless := step.hopeless_plants():
            self._deployment.broker.send(queue_of("aggregation", "bulk"), *hopeless)
        release(self._deployment)
        return True

    def _fail(self, batch: Row, held: sa.Update, error: LeafsetError) -> None:
        with self._database.transaction() as connection:
            lock_for_writing(connection, batch.client_id)
            if connection.execute(held.values(lease=None)).rowcount:
                end_batch(connection, batch.id, "failed", error)
        wake_senders(self._deployment)


def _read_steps(deployment: Deployment, batch: Row) -> Iterator[tuple[Step, Description]]:
    """Each comes with what the batch's own row says of its contents."""
    blobs, settings = deployment.blobs, deployment.settings
    stored = StoredArchive(batch.id, batch.part_bytes)
    archive = stored.open(blobs, batch.size)
    manifest = None
    if batch.manifest_name:
        manifest = ManifestFile(batch.manifest_name, read_blob(blobs, stored.manifest))
    collection, found = read_contents(
        archive, batch.filename, manifest, batch.field_headers, settings
    )
    described = {
        "warnings": [asdict(notice) for notice in collection.notices],
        "passthrough": list(collection.columns),
        "field_headers_read": dict(collection.field_headers),
    }
    taxonomy = taxonomy_of(deployment.database, batch.client_id)
    for step in steps(batch, found, settings.unpack_step, taxonomy):
        yield step, described


def _read_steps_apart(
    reopen: Callable[[], Deployment], batch: Row
) -> Iterator[tuple[Step, Description]]:
    return _read_steps(reopen(), batch)


def _crashed() -> DatasetError:
    return DatasetError("unpacking_crashed", "the archive could not be unpacked; see the log")
