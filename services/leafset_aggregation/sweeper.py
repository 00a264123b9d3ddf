"""Restarts whatever has stalled: after a crash, a lost message or a lost broker."""

import logging
import time
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta

import sqlalchemy as sa

from leafset_platform.batches.lifecycle import finish_batches
from leafset_platform.batches.shares import SETTLING_BATCH
from leafset_platform.db.database import Clock
from leafset_platform.db.tables import (
    QUEUED,
    RELEASED,
    RUNNING_BATCH,
    UNSEALED,
    batches,
    leaves,
    now,
    plants,
    workers,
)
from leafset_platform.db.tables.likeness_tables import STALE_GROUPING, groupings
from leafset_platform.db.tables.training_tables import UNFINISHED_TRAINING, trainings
from leafset_platform.deployment import Deployment
from leafset_platform.errors import DiskFull, Outage
from leafset_platform.logs import log
from leafset_platform.plants.records import ALL_SETTLED
from leafset_platform.queue.backlog import Chunk, release
from leafset_platform.queue.names import SETTLING, TRAININGS, UNPACKING, queue_of
from leafset_platform.workers.stages import after_crash
from leafset_platform.workers.tallies import ERRORS

_PLANTS_PER_SWEEP = 200


def _batches_at_work() -> sa.Executable:
    """The batches that have a queued plant. DISTINCT would read every such plant, whereas this
    jumps through the index from one batch to the next.
    """
    first = sa.select(plants.c.batch_id).where(QUEUED).order_by(plants.c.batch_id).limit(1)
    found = sa.select(first.where(plants.c.batch_id > "").scalar_subquery().label("id")).cte(
        recursive=True
    )
    following = first.where(plants.c.batch_id > found.c.id).scalar_subquery()
    found = found.union_all(sa.select(following).where(found.c.id.is_not(None)))
    return sa.select(found.c.id).where(found.c.id.is_not(None))


_BATCHES_AT_WORK = _batches_at_work()


class Sweeper:
    """Every step is safe to repeat, so each aggregation worker runs one."""

    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._settings = deployment.settings
        self._database = deployment.database
        self._last_sweep = self._in_contact_since = time.monotonic()

    def sweep(self) -> None:
        try:
            self._database.write(workers.delete().where(workers.c.alive_until < Clock()))
        except Outage:
            self._last_sweep = -float("inf")
            raise
        if self._heartbeats_had_their_chance():
            self.expire_leases()
        release(self._deployment)
        self.resend_chunks()
        self.resend_plants()
        self.resend_batches()
        self.resend_trainings()
        finish_batches(self._deployment)

    def expire_leases(self) -> None:
        with self._database.transaction() as connection:
            abandoned = connection.execute(
                sa.select(*leaves.c["id", "filename", "crashes", "stage", "request_id"])
                .where(RELEASED, leaves.c.lease.is_not(None), leaves.c.due < Clock())
                .with_for_update(skip_locked=True, key_share=True)
            ).all()
            for leaf in abandoned:
                connection.execute(leaves.update().where(leaves.c.id == leaf.id), after_crash(leaf))
        for leaf in abandoned:
            self._deployment.tallies.observe(ERRORS, "lease_expired")
            log(
                "lease expired",
                logging.WARNING,
                stage=leaf.stage,
                leaf=leaf.id,
                request_id=leaf.request_id,
            )

    def resend_chunks(self) -> None:
        place = leaves.c["chunk", "stage", "lane"]
        overdue = sa.func.min(leaves.c.due) < Clock() - self._settings.sweep_seconds
        unclaimed: dict[str, list[tuple[str, bool]]] = defaultdict(list)
        for *chunk, is_overdue in self._database.read(
            sa.select(*place, overdue).where(RELEASED, leaves.c.lease.is_(None)).group_by(*place)
        ):
            unclaimed[Chunk(*chunk).queue].append((chunk[0], is_overdue))
        broker = self._deployment.broker
        for queue, chunks in unclaimed.items():
            late = sorted(chunk_id for chunk_id, is_overdue in chunks if is_overdue)
            # If the queue has a message for every chunk, none was lost. It is only slow.
            if late and broker.depth(queue) < len(chunks):
                for chunk_id in late:
                    broker.send(queue, chunk_id)

    def resend_plants(self) -> None:
        changed_before = now() - timedelta(seconds=self._settings.sweep_seconds)
        waiting = sa.select(plants.c.id).where(QUEUED, plants.c.updated_at < changed_before)
        first = waiting.order_by(plants.c.batch_id, plants.c.id).limit(_PLANTS_PER_SWEEP)
        # A batch is worked through in order, so any stalled plants are among its first queued ones.
        heads = [
            first.where(plants.c.batch_id == batch.id).correlate(None)
            for batch in self._database.read(_BATCHES_AT_WORK)
        ]
        for query in (
            first.where(plants.c.batch_id.is_(None), ALL_SETTLED),
            *(sa.select(plants.c.id).where(plants.c.id.in_(head), ALL_SETTLED) for head in heads),
        ):
            if ready := [plant.id for plant in self._database.read(query)]:
                self._deployment.broker.send(queue_of("aggregation", "bulk"), *ready)

    def resend_batches(self) -> None:
        self._resend_jobs(batches, UNPACKING, UNSEALED & batches.c.error.is_(None))
        self._resend_jobs(batches, SETTLING, RUNNING_BATCH & SETTLING_BATCH)

    def resend_trainings(self) -> None:
        self._resend_jobs(trainings, TRAININGS, UNFINISHED_TRAINING)

    def _resend_jobs(self, jobs: sa.Table, queue: str, unfinished: sa.ColumnElement[bool]) -> None:
        grace = sa.case((jobs.c.lease.is_(None), self._settings.sweep_seconds), else_=0)
        stalled = self._database.read(
            sa.select(jobs.c.id).where(unfinished, jobs.c.due < Clock() - grace).order_by(jobs.c.id)
        )
        if stalled and self._deployment.broker.depth(queue) < len(stalled):
            for job in stalled:
                self._deployment.broker.send(queue, job.id)

    def _heartbeats_had_their_chance(self) -> bool:
        """False for one lease after a gap in sweeps: nobody could renew during an outage."""
        moment = time.monotonic()
        lease = self._settings.lease_seconds
        if moment - self._last_sweep > self._settings.sweep_seconds + lease / 2:
            self._in_contact_since = moment
        self._last_sweep = moment
        return moment - self._in_contact_since > lease


def reclaim_all(deployment: Deployment) -> None:
    """Makes released work due at once. Only while no worker is running."""
    database = deployment.database
    # The service must start on a full disk too. The sweeper finds the same work, only later.
    with suppress(DiskFull):
        database.write(leaves.update().where(RELEASED).values(due=0))
        database.write(batches.update().where(UNSEALED).values(due=0))
        database.write(trainings.update().where(UNFINISHED_TRAINING).values(due=0))
        database.write(groupings.update().where(STALE_GROUPING).values(due=0))
        database.write(workers.delete())
        # A lease that is left was held when the process died, and its leaf may be the cause.
        Sweeper(deployment).expire_leases()
