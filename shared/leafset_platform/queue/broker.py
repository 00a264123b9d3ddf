"""Tells workers that there is work. Messages carry ids, and may be lost or repeated."""

from collections.abc import Callable
from itertools import count
from queue import PriorityQueue
from typing import Protocol

FIRST, IN_TURN = 0, 1


class Broker(Protocol):
    def send(self, queue: str, *ids: str, first: bool = False) -> None:
        """Call after the commit. It never fails: the work is in SQL, where the sweeper finds it."""

    def depth(self, queue: str) -> int: ...

    def consume(self, queue: str, task: Callable[..., None]) -> None:
        """Calls `task` with the ids of one message after another, in this thread."""


class LocalBroker:
    """For one process. Celery's `memory://` would poll its queues, and knows no priorities."""

    def __init__(self) -> None:
        self._queues: dict[str, PriorityQueue[tuple[int, int, tuple[str, ...]]]] = {}
        self._numbers = count()

    def send(self, queue: str, *ids: str, first: bool = False) -> None:
        self.messages(queue).put((FIRST if first else IN_TURN, next(self._numbers), ids))

    def depth(self, queue: str) -> int:
        return self.messages(queue).qsize()

    def consume(self, queue: str, task: Callable[..., None]) -> None:
        while True:
            *_, ids = self.messages(queue).get()
            task(*ids)

    def messages(self, queue: str) -> PriorityQueue[tuple[int, int, tuple[str, ...]]]:
        return self._queues.setdefault(queue, PriorityQueue())
