"""Each client gets only some of the gateway's threads. Its further calls wait, and hold none."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar, TypeVarTuple

from fastapi import Request

from leafset.errors import LeafsetError
from leafset_platform.pacing import Pace

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")

current_request: ContextVar[Request] = ContextVar("current_request")
"""Set once its caller is known."""


class Turns:
    """For each client, a semaphore of `each`."""

    def __init__(self, each: int) -> None:
        self._own: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(each))

    @property
    def own(self) -> asyncio.Semaphore:
        return self._own[current_request.get().state.client_id]


class Threads:
    def __init__(self, total: int, each: int) -> None:
        self.pool = ThreadPoolExecutor(total)
        self._turns = Turns(each)

    async def run(self, work: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
        async with self._turns.own:
            return await asyncio.get_running_loop().run_in_executor(self.pool, work, *arguments)

    async def run_paced(
        self, work: Callable[[*_Arguments], _Result], *arguments: *_Arguments
    ) -> _Result:
        """Only once the request's body has been read."""
        async with request_pace() as pace:
            return await self.run(at_pace, pace, lambda: work(*arguments))


def at_pace(pace: Pace, work: Callable[[], _Result]) -> _Result:
    with pace.applied():
        pace.give_way()
        return work()


@asynccontextmanager
async def request_pace(allowance: float = 0, *, to_the_end: bool = False) -> AsyncIterator[Pace]:
    """It stops with the block, as at shutdown, and unless `to_the_end` when the caller hangs up."""
    request = current_request.get()
    pace = Pace(request.state.client_id, allowance)

    async def stop_at_hang_up() -> None:
        # A body that the route does not read may be too large, or may stall.
        with suppress(LeafsetError):
            while (await request.receive())["type"] != "http.disconnect":
                pass
            pace.stop()

    watcher = None if to_the_end else asyncio.create_task(stop_at_hang_up())
    try:
        yield pace
    finally:
        pace.stop()
        if watcher:
            watcher.cancel()
