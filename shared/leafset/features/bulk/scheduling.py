"""Work on several threads, with its outcomes as an ordered stream."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")


def map_ahead(
    work: Callable[[_Item], _Outcome], items: Iterable[_Item], threads: int, ahead: int
) -> Iterator[_Outcome]:
    """As `Executor.map`, but never more than `ahead` items in front of the reader."""
    pool = ThreadPoolExecutor(threads, "leafset-features")
    pending: deque[Future[_Outcome]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
