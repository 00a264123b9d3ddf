"""One entry of a zip, read from its own range of bytes without the zip's directory."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from leafset.errors import ImageError

# The fixed part of an entry's header ends with the lengths of its name and its extra field.
_HEADER = struct.Struct("<4s22xHH")
MAX_HEADER_BYTES = _HEADER.size + 2 * 0xFFFF
_PIECE = 1 << 20


@dataclass(frozen=True)
class PackedEntry:
    """`length` bytes from `start` hold the entry's header and its packed content."""

    start: int
    length: int
    size: int
    deflated: bool
    crc: int

    def unpack(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """The content, from the pieces of that range. Never more than the declared size."""
        content = _after_header(iter(pieces))
        missing, crc = self.size, 0
        for piece in _inflated(content) if self.deflated else content:
            piece = piece[:missing]
            missing, crc = missing - len(piece), zlib.crc32(piece, crc)
            if not missing and crc != self.crc:
                break
            yield piece
            if not missing:
                return
        if self.size:
            raise damaged()


def damaged() -> ImageError:
    return ImageError("unreadable_file", "is damaged inside the archive")


def _after_header(pieces: Iterator[bytes]) -> Iterator[bytes]:
    head = b""
    for piece in pieces:
        head += piece
        if len(head) >= _HEADER.size:
            signature, name_length, extra_length = _HEADER.unpack_from(head)
            if signature != b"PK\x03\x04":
                break
            if len(head) >= (end := _HEADER.size + name_length + extra_length):
                return chain([head[end:]], pieces)
    raise damaged()


def _inflated(pieces: Iterator[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        for piece in pieces:
            while not inflater.eof and (content := inflater.decompress(piece, _PIECE)):
                yield content
                piece = inflater.unconsumed_tail
    except zlib.error as error:
        raise damaged() from error
