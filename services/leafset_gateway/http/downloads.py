"""A file that is made as it is sent, and only for as long as its caller stays."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from functools import partial

from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from leafset_gateway.context import DOWNLOADS_PER_CLIENT, Gateway
from leafset_gateway.turns import at_pace, current_request
from leafset_platform.errors import TooManyRequests
from leafset_platform.pacing import Abandoned, Pace, paced, traffic

_BLOCK_BYTES = 64 * 1024
_BLOCK_SECONDS = 1
_PATIENCE_SECONDS = 10


class Download(StreamingResponse):
    def __init__(
        self, gateway: Gateway, chunks: Iterator[bytes], filename: str, media_type: str
    ) -> None:
        self._gateway = gateway
        self._pace = Pace(current_request.get().state.client_id)
        disposition = {"Content-Disposition": f'attachment; filename="{filename}"'}
        super().__init__(self._made(_in_blocks(chunks)), headers=disposition, media_type=media_type)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        turn = self._gateway.downloads.own
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await turn.acquire()
        except TimeoutError:
            raise TooManyRequests(
                "too_many_downloads",
                f"a client may have {DOWNLOADS_PER_CLIENT} downloads in progress; "
                "ask again when one has ended",
            ) from None
        try:
            if traffic.is_closing:
                raise Abandoned
            # It returns as soon as the caller hangs up. Left unfinished, its connection is cut.
            with suppress(Abandoned):
                await super().__call__(scope, receive, send)
        finally:
            self._pace.stop()
            turn.release()

    async def _made(self, blocks: Iterator[bytes]) -> AsyncIterator[bytes]:
        """A thread is held for one block, and never while the caller is slow to read."""
        step = partial(next, blocks, b"")
        while block := await self._gateway.long_threads.run(at_pace, self._pace, step):
            yield block


def _in_blocks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Small chunks are joined, unless that keeps the caller waiting. The first goes at once."""
    block, due = bytearray(), 0.0
    for chunk in paced(chunks):
        block += chunk
        if len(block) >= _BLOCK_BYTES or (block and time.monotonic() >= due):
            yield bytes(block)
            block, due = bytearray(), time.monotonic() + _BLOCK_SECONDS
    yield bytes(block)
