"""Object storage: what a store offers, and the folder that embedded mode uses as one."""

import io
import os
import tempfile
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol

from leafset_platform.errors import DiskFull, NotFound, Outage
from leafset_platform.storage.space import Reserve, is_disk_full

PIECE = 256 * 1024
_ABANDONED_SECONDS = 3600
_PARTIAL_PREFIX = "leafset-"

Ranges = Sequence[tuple[int, int]]
"""Each has a start and an end. They ascend, and do not overlap."""


class BlobStore(Protocol):
    """Every method raises `Outage` when the store does not answer."""

    def create(self) -> None:
        """Makes the bucket or folder unless it is there."""

    def check(self) -> None: ...

    def check_room(self) -> None:
        """Raises `DiskFull` if the store takes no more."""

    def put(self, name: str, stream: BinaryIO, size: int) -> None:
        """Stores the next `size` bytes, whole or not at all, and durably."""

    def stream(self, name: str, start: int = 0, length: int = 0) -> Generator[bytes, None, None]:
        """A `length` of 0 reads to the end. The first step raises `NotFound` if there is none."""

    def wipe(self, name: str, ranges: Ranges) -> None:
        """Overwrites parts of a blob with zeros. A missing blob is no error."""

    def remove(self, *names: str) -> None:
        """A missing blob is no error."""

    def names(self, folder: str) -> Iterator[str]: ...


def read_blob(store: BlobStore, name: str) -> bytes:
    return b"".join(store.stream(name))


def write_blob(store: BlobStore, name: str, data: bytes) -> None:
    store.put(name, io.BytesIO(data), len(data))


class FolderStore:
    def __init__(self, root: Path, reserve: Reserve) -> None:
        self._reserve = reserve
        self._root = root
        self._partial = root / "partial"

    def create(self) -> None:
        with self._failures():
            self._partial.mkdir(parents=True, exist_ok=True)
            for leftover in self._partial.glob(f"{_PARTIAL_PREFIX}*"):
                with suppress(FileNotFoundError):
                    if leftover.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                        leftover.unlink()

    def check(self) -> None:
        if not os.access(self._partial, os.W_OK):
            raise Outage("storage", "the folder `blobs` is missing or cannot be written to")

    def check_room(self) -> None:
        with self._failures():
            self._reserve.require_room("storage", self._root)

    def put(self, name: str, stream: BinaryIO, size: int) -> None:
        path = self._root / name
        with self._failures():
            self._reserve.require_room("storage", self._root, size)
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor, partial = tempfile.mkstemp(prefix=_PARTIAL_PREFIX, dir=self._partial)
            try:
                with os.fdopen(descriptor, "wb") as file:
                    file.writelines(pieces(stream, size))
                    file.flush()
                    os.fsync(descriptor)
                Path(partial).replace(path)
            except PermissionError:
                # Windows cannot replace a file that is being read. The name stands for the content.
                if not path.is_file() or path.stat().st_size != size:
                    raise
            finally:
                Path(partial).unlink(missing_ok=True)

    def stream(self, name: str, start: int = 0, length: int = 0) -> Generator[bytes, None, None]:
        with self._failures():
            try:
                file = (self._root / name).open("rb")
            except FileNotFoundError:
                self.check()
                raise blob_missing() from None
            with file:
                end = start + length if length else file.seek(0, os.SEEK_END)
                for position in range(file.seek(start), end, PIECE):
                    yield file.read(min(PIECE, end - position))

    def wipe(self, name: str, ranges: Ranges) -> None:
        """In place, which takes no free space."""
        with self._failures(), suppress(FileNotFoundError), (self._root / name).open("r+b") as file:
            for start, end in ranges:
                for position in range(file.seek(start), end, PIECE):
                    file.write(bytes(min(PIECE, end - position)))
            file.flush()
            os.fsync(file.fileno())

    def remove(self, *names: str) -> None:
        with self._failures():
            for name in names:
                (self._root / name).unlink(missing_ok=True)

    def names(self, folder: str) -> Iterator[str]:
        for parent, _, files in os.walk(self._root / folder):
            for file in files:
                yield Path(parent, file).relative_to(self._root).as_posix()

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if is_disk_full(error):
                raise DiskFull("storage") from error
            raise Outage("storage", error.strerror or "try again shortly") from error


def pieces(stream: BinaryIO, size: int) -> Iterator[bytes]:
    for start in range(0, size, PIECE):
        yield stream.read(min(PIECE, size - start))


def blob_missing() -> NotFound:
    return NotFound("blob_missing", "the stored file is missing")
