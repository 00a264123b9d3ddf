"""Long work gives way to short work, and ends when nobody waits for it.

A process's threads share one interpreter, and under `leafset serve` one write lock too. So while
others are being served, all of its long work together gets only a share of the time. It rests
between database calls, where it holds no lock, and wherever it calls `give_way`.
"""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from leafset.system import available_cores

_Item = TypeVar("_Item")

# Callers come in runs, and the next one should find the long work resting already.
_LINGER_SECONDS = 2
_SHORTEST_STEP, _LONGEST_STEP = 0.004, 0.1
_NEVER = -float("inf")


class Abandoned(Exception):
    """The work's caller has gone, or the process is stopping."""


class Traffic:
    """Who has been served lately, and the time that long work shares meanwhile."""

    def __init__(self) -> None:
        self._share = 1 / 4 if available_cores() < 4 else 1 / 2
        self.is_closing = False
        """The gateway is stopping. Short calls are finished, and long ones are cut off."""
        self._lock = threading.Lock()
        self._began = self._free_at = time.monotonic()
        self._last_plant = _NEVER
        self._last_calls: dict[str, float] = {}

    def note_plant(self) -> None:
        """Somebody waits for a single plant. All long work gives way to that."""
        self._last_plant = time.monotonic()

    def note_call(self, client_id: str) -> None:
        """Other clients' long calls give way to it."""
        with self._lock:
            self._last_calls[client_id] = time.monotonic()

    def others_came(self, client_id: str, seconds: float) -> bool:
        """Whether another client was served within so long."""
        with self._lock:
            return time.monotonic() - self._last_call_but(client_id) <= seconds

    def quiet_seconds(self) -> float:
        with self._lock:
            last = max(self._began, self._last_plant, *self._last_calls.values())
        return time.monotonic() - last

    def rest_after(self, seconds: float, client_id: str | None) -> float:
        """How long to rest after so much work for a client's call, or with None for a worker."""
        now = time.monotonic()
        with self._lock:
            last = max(self._last_plant, self._last_call_but(client_id) if client_id else _NEVER)
            if now - last > _LINGER_SECONDS:
                return 0
            self._free_at = max(self._free_at, now - seconds) + seconds / self._share
            return self._free_at - now

    def _last_call_but(self, client_id: str) -> float:
        return max((at for x, at in self._last_calls.items() if x != client_id), default=_NEVER)


traffic = Traffic()


class Pace:
    """That of one piece of work, whose first `allowance` seconds are not long work yet."""

    def __init__(self, client_id: str | None = None, allowance: float = 0) -> None:
        self._client_id = client_id
        self._unpaid = -allowance
        self._stopped = threading.Event()
        self._thread, self._thread_time = 0, 0.0
        self._in_database = False

    def stop(self) -> None:
        """The work raises `Abandoned` when it next gives way."""
        self._stopped.set()

    @contextmanager
    def applied(self) -> Iterator[None]:
        """To this thread or task, and to the threads that take over its context."""
        self._thread = 0
        token = _pace.set(self)
        try:
            yield
        finally:
            _pace.reset(token)

    def give_way(self) -> None:
        if self._in_database:
            return
        thread, thread_time = threading.get_ident(), time.thread_time()
        if thread == self._thread:
            self._unpaid += thread_time - self._thread_time
        self._thread, self._thread_time = thread, thread_time
        if self._unpaid >= _SHORTEST_STEP:
            if self._client_id and traffic.is_closing:
                self.stop()
            # One slow statement must not hold up everybody's long work for several times as long.
            worked, self._unpaid = min(self._unpaid, _LONGEST_STEP), 0
            self._stopped.wait(traffic.rest_after(worked, self._client_id))
        if self._stopped.is_set():
            raise Abandoned

    @contextmanager
    def in_database(self) -> Iterator[None]:
        """Waiting for the database counts as work, since it keeps a lock or a server busy."""
        self.give_way()
        if self._in_database:
            yield
            return
        self._in_database, idle = True, time.monotonic() - time.thread_time()
        try:
            yield
        finally:
            self._in_database = False
            self._unpaid += time.monotonic() - time.thread_time() - idle


_pace: ContextVar[Pace | None] = ContextVar("pace", default=None)


def give_way() -> None:
    """Call it between steps of long work. It may rest, or raise `Abandoned`."""
    if pace := _pace.get():
        pace.give_way()


def paced(items: Iterable[_Item]) -> Iterator[_Item]:
    for item in items:
        give_way()
        yield item


@contextmanager
def database_step() -> Iterator[None]:
    if pace := _pace.get():
        with pace.in_database():
            yield
    else:
        yield
