"""The temporary file that holds a request's uploads."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, cast

from leafset_platform.errors import DiskFull, Outage
from leafset_platform.storage.space import is_disk_full

_IN_MEMORY_BYTES = 500_000
_FOLDER = "the gateway's folder for temporary files (TMPDIR)"


@contextmanager
def open_spool(expected_bytes: int) -> Iterator[BinaryIO]:
    if expected_bytes > _IN_MEMORY_BYTES:
        check_temporary_room(expected_bytes)
    spool = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
    try:
        yield cast(BinaryIO, spool)
    finally:
        # Closing tries once more to write what did not fit, which would hide the first error.
        with suppress(OSError):
            spool.close()


def check_temporary_room(size: int = _IN_MEMORY_BYTES) -> None:
    with spool_failures():
        if shutil.disk_usage(tempfile.gettempdir()).free < size:
            raise temporary_folder_full()


def temporary_folder_full() -> DiskFull:
    return DiskFull("storage", _FOLDER)


@contextmanager
def spool_failures() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_disk_full(error):
            raise temporary_folder_full() from error
        raise Outage("storage", f"{_FOLDER} is full or cannot be written to") from error
