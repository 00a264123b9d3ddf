"""The training service: one job at a time, under a lease. Any worker can start a job again."""

import time
from collections.abc import Callable
from functools import partial

import sqlalchemy as sa

from leafset.errors import LeafsetError
from leafset.workflows.progress import Progress
from leafset_platform.db.database import Clock
from leafset_platform.db.tables import now
from leafset_platform.db.tables.training_tables import UNFINISHED_TRAINING, trainings
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Outage, Unavailable
from leafset_platform.logs import log, log_exception
from leafset_platform.models.copies import remove_unused_copies
from leafset_platform.queue.names import TRAININGS
from leafset_platform.settings import MEGABYTE
from leafset_platform.trainings.lifecycle import Product, complete_training, fail_training
from leafset_platform.trainings.records import Order
from leafset_platform.workers.leases import MAX_CRASHES, Lease, claiming
from leafset_platform.workers.tallies import ERRORS
from leafset_platform.workers.worker import Worker
from leafset_training.process import JobProcess, OutOfMemory, Step

_REPORT_SECONDS = 1
_ABANDONED = trainings.c.lease.is_not(None)
_CLAIM = claiming(
    trainings.update()
    .where(trainings.c.id == sa.bindparam("training_id"), UNFINISHED_TRAINING)
    .where(~_ABANDONED | (trainings.c.due < Clock()))
    .values(
        crashes=trainings.c.crashes + sa.case((_ABANDONED, 1), else_=0),
        status="running",
        progress=None,
    )
    .returning(trainings)
)


def create_worker(deployment: Deployment) -> Worker:
    worker = Worker(deployment, "training")
    worker.add_slot(TRAININGS, Trainer(worker).train)
    worker.add_chore(
        deployment.settings.sweep_seconds, partial(remove_unused_copies, deployment.database)
    )
    return worker


class Trainer:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._deployment = worker.deployment

    def train(self, training_id: str) -> None:
        leases = self._worker.leases
        with leases.claim(_CLAIM, training_id=training_id) as lease:
            if not lease.rows:
                return
            crashes = lease.rows[0].crashes + self._attempt(lease)
            # A job that has ended has no lease, so this hands back only one that has not.
            waiting = {"status": "queued", "progress": None, "crashes": crashes}
            self._worker.persist(lambda: leases.commit(lease, {training_id: waiting}))

    def _attempt(self, lease: Lease) -> bool:
        """True if the job crashed."""
        [training] = lease.rows
        try:
            if training.crashes >= MAX_CRASHES:
                raise _crashed()
            log("training started", request_id=training.request_id, training=training.id)
            if product := self._run(lease):
                self._worker.persist(partial(complete_training, self._deployment, lease, product))
        except Unavailable as outage:
            self._worker.report_outage(outage)
        except LeafsetError as error:
            self._deployment.tallies.observe(ERRORS, error.code)
            self._worker.persist(partial(fail_training, self._deployment, lease, error))
        except Exception:
            # The signal that stops a worker may also end its child, which is not the job's fault.
            if self._worker.stopping.wait(_REPORT_SECONDS):
                return False
            log_exception("crash", training=training.id, request_id=training.request_id)
            return True
        return False

    def _run(self, lease: Lease) -> Product | None:
        """None if the job was cancelled or taken over, or the worker is stopping."""
        settings = self._deployment.settings
        job = partial(_in_child, self._deployment.reopen, Order.of(lease.rows[0]))
        limit, reported_at = settings.training_memory_mb, 0.0
        with JobProcess(job, settings.training_threads, limit * MEGABYTE) as process:
            while not self._worker.stopping.is_set():
                try:
                    if product := process.poll():
                        return product
                except OutOfMemory:
                    raise _out_of_memory(limit) from None
                if time.monotonic() - reported_at > _REPORT_SECONDS:
                    if not self._report(lease, process.step):
                        break
                    reported_at = time.monotonic()
        return None

    def _report(self, lease: Lease, step: Step | None) -> bool:
        """False if the job is no longer this worker's."""
        progress = {"progress": step and step._asdict(), "updated_at": now()}
        held = trainings.update().where(lease.held).values(progress).returning(trainings.c.id)
        try:
            return bool(self._deployment.database.write(held))
        except Outage:
            # The fit needs no database, so it goes on.
            return True


def _in_child(reopen: Callable[[], Deployment], order: Order, progress: Progress) -> Product:
    # Imported here, so that the worker itself never loads what fitting needs.
    from leafset_training.job import run_job

    return run_job(reopen(), order, progress)


def _crashed() -> LeafsetError:
    return LeafsetError(
        "training_crashed",
        f"the training or its worker died {MAX_CRASHES} times; see the worker's log, and check "
        "that its machine has the memory that LEAFSET_TRAINING_MEMORY_MB allows",
    )


def _out_of_memory(limit: float) -> LeafsetError:
    return LeafsetError(
        "training_out_of_memory",
        f"the training ran out of memory, with a limit of {limit:g} MB; raise "
        "LEAFSET_TRAINING_MEMORY_MB, or export the training set and train on a larger machine",
    )
