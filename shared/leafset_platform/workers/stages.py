"""What ingestion, features and inference have in common: claim, work, commit, pass on."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from leafset.errors import EncoderError, ImageError
from leafset_platform.db.database import Row
from leafset_platform.db.locks import in_lock_order
from leafset_platform.db.tables import leaves
from leafset_platform.errors import NotFound, Unavailable
from leafset_platform.logs import log, log_exception
from leafset_platform.plants.lifecycle import SETTLED
from leafset_platform.queue.backlog import release
from leafset_platform.queue.names import NEXT_STAGE, Lane, Stage, queue_of
from leafset_platform.waypoints import waypoint
from leafset_platform.workers.leases import MAX_CRASHES, Changes, Lease, claiming
from leafset_platform.workers.tallies import ERRORS, STAGE_SECONDS
from leafset_platform.workers.worker import Worker

Work = Callable[[Row], Changes]
"""Takes a row of `leaves`, and gives the columns to set. `ImageError` fails that leaf alone."""
Columns = Sequence[sa.ColumnElement[Any]]

TO_THE_BULK_LANE: Changes = {"lane": "bulk", "chunk": None}
"""What `Work` gives for a leaf that would hold up the interactive lane."""

_UNDECODABLE = {
    *("empty_file", "not_an_image", "truncated_image", "image_too_small", "image_too_large"),
    *("unreadable_file", "image_lost", "processing_crashed"),
}


def add_stage_slot(worker: Worker, stage: Stage, lane: Lane, work: Work, needed: Columns) -> None:
    """`needed` is what `work` reads of a leaf."""
    task = _StageTask(worker, stage, lane, work, claim_for(stage, needed))
    worker.add_slot(queue_of(stage, lane), task.run)


def claim_for(stage: Stage, needed: Columns = ()) -> sa.Update:
    """The statement that takes a chunk's leaves for a stage, and returns what it needs of them."""
    free = (leaves.c.stage == stage) & leaves.c.lease.is_(None)
    chunk = leaves.update().where(
        in_lock_order(leaves, leaves.c.chunk == sa.bindparam("chunk_id"), free)
    )
    always = leaves.c["id", "plant_id", "request_id", "filename", "stage", "crashes"]
    return claiming(chunk.returning(*always, *needed))


def after_failure(leaf: Row, error: ImageError) -> Changes:
    named = error.naming(leaf.filename)
    reason = {"code": named.code, "message": named.message}
    # Ingestion reads only a small file's header, so the features stage may be first to find damage.
    decoded = leaf.stage != "ingestion" and error.code not in _UNDECODABLE
    return {**SETTLED, "error": reason, "decoded": decoded}


def after_crash(leaf: Row) -> Changes:
    """Back to the backlog as a suspect, to be retried alone; or failed, after the last try."""
    if leaf.crashes + 1 < MAX_CRASHES:
        return {"chunk": None, "lease": None, "crashes": leaf.crashes + 1}
    cause = f"processing it crashed or hung {MAX_CRASHES} times; save it again as JPEG or PNG"
    return after_failure(leaf, ImageError("processing_crashed", cause))


@dataclass(frozen=True)
class _StageTask:
    worker: Worker
    stage: Stage
    lane: Lane
    work: Work
    claim: sa.Update

    def run(self, chunk_id: str) -> None:
        with self.worker.leases.claim(self.claim, chunk_id=chunk_id) as lease:
            # A leaf that is not reached is handed back as it was, and spends no try.
            changes: dict[str, Changes] = {leaf.id: {} for leaf in lease.rows}
            for leaf in lease.rows:
                if self.worker.stopping.is_set():
                    break
                try:
                    changes[leaf.id] = self._process(leaf)
                except (Unavailable, EncoderError) as outage:
                    self.worker.report_outage(outage)
                    break
            self.worker.persist(lambda: self.worker.leases.commit(lease, changes))
        self._pass_on(chunk_id, lease, changes)
        self._log(lease, changes)

    def _process(self, leaf: Row) -> Changes:
        waypoint(self.stage, leaf.filename)
        tallies = self.worker.deployment.tallies
        started = time.perf_counter()
        try:
            self.worker.deployment.require_room()
            output = self.work(leaf)
        except ImageError as error:
            tallies.observe(ERRORS, error.code)
            return after_failure(leaf, error)
        except NotFound:
            tallies.observe(ERRORS, "image_lost")
            return after_failure(leaf, ImageError("image_lost", "the stored file is missing"))
        except (Unavailable, EncoderError):
            raise
        except Exception:
            tallies.observe(ERRORS, "processing_crashed")
            log_exception("crash", stage=self.stage, leaf=leaf.id, request_id=leaf.request_id)
            # The signal that stops a worker may also end its child, which is not the leaf's fault.
            return {} if self.worker.stopping.is_set() else after_crash(leaf)
        if output is TO_THE_BULK_LANE:
            return output
        tallies.observe(STAGE_SECONDS, self.stage, time.perf_counter() - started)
        following = NEXT_STAGE[self.stage]
        return {**output, **({"stage": following, "crashes": 0} if following else SETTLED)}

    def _pass_on(self, chunk_id: str, lease: Lease, changes: Mapping[str, Changes]) -> None:
        broker = self.worker.deployment.broker
        following = NEXT_STAGE[self.stage]
        if following and any(values.get("stage") for values in changes.values()):
            broker.send(queue_of(following, self.lane), chunk_id)
        settled = {
            leaf.plant_id for leaf in lease.rows if changes[leaf.id].items() >= SETTLED.items()
        }
        if settled:
            broker.send(queue_of("aggregation", self.lane), *sorted(settled))
        has_suspect = any(leaf.crashes or changes[leaf.id].get("crashes") for leaf in lease.rows)
        if has_suspect or TO_THE_BULK_LANE in changes.values():
            release(self.worker.deployment)

    def _log(self, lease: Lease, changes: Mapping[str, Changes]) -> None:
        for request_id in {leaf.request_id for leaf in lease.rows}:
            outcomes = [changes[leaf.id] for leaf in lease.rows if leaf.request_id == request_id]
            errors = [outcome["error"] for outcome in outcomes if "error" in outcome]
            log(
                "leaves processed",
                logging.WARNING if errors else logging.INFO,
                stage=self.stage,
                request_id=request_id,
                leaves=sum("stage" in outcome for outcome in outcomes),
                errors=errors,
            )
