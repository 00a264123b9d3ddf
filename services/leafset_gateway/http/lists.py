"""A taxonomy or a checklist as a request's body: a file of any size, in JSON or a table."""

import asyncio
import time
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TypeVar

from fastapi import Request

from leafset_gateway.context import Gateway
from leafset_gateway.http.contents import ListFile
from leafset_gateway.http.spool import check_temporary_room, spool_failures
from leafset_gateway.http.uploads import FileLimit, allow_body, is_form, receive_one_file
from leafset_platform.pacing import paced, traffic
from leafset_platform.settings import MEGABYTE
from leafset_platform.storage.blobs import pieces
from leafset_platform.storage.scratch import scratch_folder

_Result = TypeVar("_Result")

_LIMIT = FileLimit(1, 1000)
_LARGE_BYTES = 2 * MEGABYTE


async def take_list(
    request: Request, gateway: Gateway, field: str, work: Callable[[ListFile], _Result]
) -> _Result:
    """Gives `work` the whole body, or the file in a form's `file` or `field`.

    A client's large lists are received and read one at a time, and hold up no small one.
    """
    length = int(request.headers.get("content-length", _LARGE_BYTES))
    if not is_form(request):
        allow_body(request, _LIMIT)
    async with gateway.large_lists.own if length >= _LARGE_BYTES else nullcontext():
        check_temporary_room(min(length, round(_LIMIT.megabytes * MEGABYTE)))
        scratch = ExitStack()
        with spool_failures():
            path = scratch.enter_context(scratch_folder()) / "list"
        try:
            name = await _receive(request, gateway, field, path)
            is_large = path.stat().st_size >= _LARGE_BYTES
            run = gateway.large_list_threads.run_paced if is_large else gateway.parse
            # The slot bounds the files that wait their turn.
            with gateway.upload_slot(request.state.client_id):
                return await run(work, ListFile(name or f"the {field}", path))
        finally:
            await asyncio.to_thread(scratch.close)


async def _receive(request: Request, gateway: Gateway, field: str, path: Path) -> str | None:
    """Gives the file's name, if it has one."""
    client_id = request.state.client_id
    with spool_failures(), path.open("wb") as file:
        if is_form(request):
            async with receive_one_file(request, gateway, field, _LIMIT) as upload:
                await gateway.at_length(file.writelines, paced(pieces(upload.open(), upload.size)))
                return upload.filename
        with gateway.upload_slot(client_id):
            async for piece in request.stream():
                started = time.monotonic()
                file.write(piece)
                if file.tell() > _LARGE_BYTES:
                    # Receiving a piece took about as long as writing it.
                    await asyncio.sleep(
                        traffic.rest_after(2 * (time.monotonic() - started), client_id)
                    )
    return None
