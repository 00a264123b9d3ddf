"""What the routes share for the life of the process."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, TypeVar, TypeVarTuple

from fastapi import Depends, Request

from leafset_gateway.turns import Threads, Turns
from leafset_platform.clients.roles import Caller
from leafset_platform.deployment import Deployment
from leafset_platform.errors import TooManyRequests, Unavailable

DOWNLOADS_PER_CLIENT = 4

# In case a signal is lost.
_POLL_SECONDS = 1
_OWN_SLOTS_PER_FREE_ONE = 3

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")


class Watch:
    """Lets one request sleep until a record is announced."""

    def __init__(self) -> None:
        self._announced = asyncio.Event()

    def wake(self) -> None:
        self._announced.set()

    async def chances(self, seconds: float) -> AsyncIterator[bool]:
        """Yields whenever the record is worth reading, and at the end: True if it was announced."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(min(deadline, clock() + _POLL_SECONDS)):
                    await self._announced.wait()
            announced = self._announced.is_set()
            self._announced.clear()
            yield announced
            if clock() >= deadline:
                return


class Gateway:
    """`keyless_caller` stands for requests with no key. With none, keys are required."""

    def __init__(self, deployment: Deployment, keyless_caller: Caller | None) -> None:
        self.deployment = deployment
        self.keyless_caller = keyless_caller
        self._watches: dict[str, set[Watch]] = defaultdict(set)
        self._uploads: Counter[str] = Counter()
        # Together, one client's threads take about half of the database's connections.
        self.plain_routes = Turns(4)
        self.plain_calls: Counter[str] = Counter()
        """For each client, those that are running or waiting."""
        self.downloads = Turns(DOWNLOADS_PER_CLIENT)
        self.storing_threads = Threads(16, each=8)
        self.long_threads = Threads(8, each=2)
        self.large_lists = Turns(1)
        # Each has a child process, which takes up to 1 GB.
        self.large_list_threads = Threads(2, each=1)
        self._parsing_threads = Threads(4, each=1)

    def listen(self) -> None:
        loop = asyncio.get_running_loop()

        def relay(record_id: str) -> None:
            if record_id in self._watches:
                with suppress(RuntimeError):  # The loop closes at shutdown.
                    loop.call_soon_threadsafe(self._wake, record_id)

        self.deployment.signals.listen(relay)

    @contextmanager
    def watch(self, record_id: str) -> Iterator[Watch]:
        """Enter before starting the work or reading the record, and no signal is missed."""
        watch = Watch()
        self._watches[record_id].add(watch)
        try:
            yield watch
        finally:
            self._watches[record_id].remove(watch)
            if not self._watches[record_id]:
                del self._watches[record_id]

    @contextmanager
    def upload_slot(self, client_id: str) -> Iterator[None]:
        """Bounds the memory and temporary files that uploads take.

        A client gets three quarters of the slots that the others leave, so a few clients together
        cannot hold them all either. The last slot goes only to a client that has none.
        """
        limit = self.deployment.settings.max_concurrent_uploads
        free, own = limit - self._uploads.total(), self._uploads[client_id]
        if not free:
            raise Unavailable("too_many_uploads", f"the gateway takes {limit} uploads at a time")
        if own > _OWN_SLOTS_PER_FREE_ONE * (free - 1):
            raise TooManyRequests(
                "too_many_uploads",
                f"this client has its share of the uploads in progress ({own}); "
                "send more when some have ended",
            )
        self._uploads += Counter([client_id])
        try:
            yield
        finally:
            self._uploads -= Counter([client_id])

    async def store(
        self, work: Callable[[*_Arguments], _Result], *arguments: *_Arguments
    ) -> _Result:
        """Uploads have threads of their own, so that keys, reads and probes never wait for one."""
        return await self.storing_threads.run(work, *arguments)

    async def parse(
        self, work: Callable[[*_Arguments], _Result], *arguments: *_Arguments
    ) -> _Result:
        """A client's take turns: side by side they would be no faster, and take more memory."""
        return await self._parsing_threads.run_paced(work, *arguments)

    async def at_length(
        self, work: Callable[[*_Arguments], _Result], *arguments: *_Arguments
    ) -> _Result:
        """For work in many steps. It gives way to others, and stops if the caller hangs up."""
        return await self.long_threads.run_paced(work, *arguments)

    def _wake(self, record_id: str) -> None:
        for watch in self._watches.get(record_id, ()):
            watch.wake()


async def _gateway(request: Request) -> Gateway:
    gateway: Gateway = request.app.state.gateway
    return gateway


GatewayContext = Annotated[Gateway, Depends(_gateway)]
