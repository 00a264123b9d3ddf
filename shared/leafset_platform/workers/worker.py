"""One service's process: a Celery worker per slot, each in a thread, and timed chores."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

from leafset.errors import LeafsetError
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Outage, Unavailable
from leafset_platform.ids import new_id
from leafset_platform.logs import log, log_exception
from leafset_platform.pacing import Pace, traffic
from leafset_platform.queue.names import Service, queue_of
from leafset_platform.workers.leases import Leases
from leafset_platform.workers.presence import report_alive, report_gone
from leafset_platform.workers.tallies import ERRORS

_HEARTBEAT_SECONDS = 1
_STOP_SECONDS = 10


class Worker:
    """A slot takes one message at a time from one queue, so a lane's slot is reserved for it."""

    def __init__(self, deployment: Deployment, service: Service) -> None:
        self.deployment = deployment
        self.leases = Leases(deployment.database, deployment.settings.lease_seconds)
        self.stopping = threading.Event()
        self._id = new_id()
        self._service = service
        self._warm_ups: list[Callable[[], None]] = []
        self._threads: list[threading.Thread] = []
        self._busy: list[threading.Lock] = []

    def add_slot(self, queue: str, task: Callable[..., None], *, urgent: bool = False) -> None:
        """`task` takes the ids in a message. If it fails, the sweeper sends the message again."""
        busy = threading.Lock()
        is_interactive = queue == queue_of(self._service, "interactive")

        def run(*ids: str) -> None:
            if is_interactive:
                traffic.note_plant()
            with busy:
                self._guard(task, *ids)

        self._busy.append(busy)
        # As a chore, so that a consumer which ends is started again a second later.
        consume = partial(self.deployment.broker.consume, queue, run)
        self.add_chore(1, consume, urgent=urgent or is_interactive)

    def add_chore(
        self, seconds: float, chore: Callable[[], object], *, urgent: bool = False
    ) -> None:
        """Unless it is `urgent`, it gives way to single plants."""

        def repeat() -> None:
            with nullcontext() if urgent else Pace().applied():
                while not self.stopping.is_set():
                    self._guard(chore)
                    self.stopping.wait(seconds)

        self._threads.append(threading.Thread(target=repeat, daemon=True))

    def add_warm_up(self, warm_up: Callable[[], None]) -> None:
        self._warm_ups.append(warm_up)

    def warm_up(self) -> None:
        """Loads what the first leaf would otherwise wait for. Call before `start`."""
        for warm_up in self._warm_ups:
            warm_up()

    def start(self, heartbeat_file: Path | None = None) -> None:
        self.add_chore(_HEARTBEAT_SECONDS, lambda: self._beat(heartbeat_file), urgent=True)
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Lets each slot finish its leaf and hand back the rest. The process must then exit."""
        self.stopping.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for busy in self._busy:
            busy.acquire(timeout=max(0, deadline - time.monotonic()))
        with suppress(Outage):
            self.deployment.tallies.save()
            report_gone(self.deployment.database, self._id)

    def persist(self, write: Callable[[], object]) -> None:
        """Waits out an outage. Giving up would let a lease lapse, which looks like a crash."""
        while True:
            try:
                write()
                return
            except Outage as outage:
                self.report_outage(outage)
                if self.stopping.wait(1):
                    raise

    def report_outage(self, outage: LeafsetError) -> None:
        self.deployment.tallies.observe(ERRORS, outage.code)
        log(outage.message, logging.WARNING, code=outage.code, cause=outage.__cause__)

    def _guard(self, function: Callable[..., object], *ids: str) -> None:
        try:
            function(*ids)
        except Unavailable as outage:
            self.report_outage(outage)
        except Exception:
            self.deployment.tallies.observe(ERRORS, "internal_error")
            log_exception("task failed", ids=ids)

    def _beat(self, heartbeat_file: Path | None) -> None:
        deployment = self.deployment
        self.leases.renew()
        report_alive(
            deployment.database, self._id, self._service, deployment.settings.lease_seconds
        )
        deployment.tallies.save()
        if heartbeat_file:
            heartbeat_file.touch()
