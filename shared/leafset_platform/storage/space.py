"""Room on a local disk. Deleting records needs some too, so uploads may not take the last of it."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from leafset_platform.errors import DiskFull

RESERVE_FILE = "reserve"

_LARGEST_RESERVE = 32_000_000
_BLOCK = 250_000


def is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


class Reserve:
    """A file that only takes up room, and gives way when another program has filled the disk."""

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir
        self._file = data_dir / RESERVE_FILE
        self._size = min(_LARGEST_RESERVE, shutil.disk_usage(data_dir).total // 16)

    def require_room(self, part: str, folder: Path | None = None, size: int = 0) -> None:
        """Raises `DiskFull` unless `size` more bytes leave the reserve, and as much again."""
        if shutil.disk_usage(folder or self._folder).free + self._held() < size + 2 * self._size:
            raise DiskFull(part)

    def refill(self) -> None:
        missing = min(self._size - self._held(), self._free() - 2 * self._size)
        if missing >= _BLOCK:
            with suppress(OSError), self._file.open("ab") as file:
                # Zeros would take no room on a file system that compresses.
                file.writelines(os.urandom(_BLOCK) for _ in range(missing // _BLOCK))

    def give_way(self, *, urgently: bool = False) -> None:
        """Half of it, if the disk is nearly full.

        A program that is still writing takes that too, so the rest is kept for deleting and for
        starting, which ask `urgently` and get half of what is left.
        """
        with suppress(OSError):
            if self._free() < self._size and self._held() > self._size // 2:
                os.truncate(self._file, self._size // 2)
            if urgently and self._free() < (part := self._held() // 2):
                os.truncate(self._file, part)

    def _free(self) -> int:
        return shutil.disk_usage(self._folder).free

    def _held(self) -> int:
        try:
            return self._file.stat().st_size
        except FileNotFoundError:
            return 0
