"""Files over what is not a file of its own: a range of another, a blob, a series of pieces."""

import io
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

ReadRange = Callable[[int, int], bytes]
"""Takes a start and a length."""

_BUFFER_BYTES = 64 * 1024


def seekable_file(read_range: ReadRange, size: int) -> BinaryIO:
    return io.BufferedReader(_Ranges(read_range, size), _BUFFER_BYTES)


def sequential_file(pieces: Iterator[bytes]) -> BinaryIO:
    return io.BufferedReader(_Pieces(pieces), _BUFFER_BYTES)


class _Ranges(io.RawIOBase):
    def __init__(self, read_range: ReadRange, size: int) -> None:
        self._read_range = read_range
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("the position is before the start")
        self._position = position
        return position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer)
        length = min(len(target), self._size - self._position)
        data = self._read_range(self._position, length) if length > 0 else b""
        target[: len(data)] = data
        self._position += len(data)
        return len(data)


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = filter(None, pieces)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer)
        rest = self._rest or memoryview(next(self._pieces, b""))
        length = min(len(target), len(rest))
        target[:length], self._rest = rest[:length], rest[length:]
        return length
