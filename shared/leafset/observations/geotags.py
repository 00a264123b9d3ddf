"""Takes the position that a camera wrote out of an image's file, and leaves its pixels alone.

Every format keeps Exif as a TIFF structure and XMP as text. Both are overwritten where they lie,
so that no offset in the file has to move, and nothing is decoded.
"""

import re
import struct
import zlib
from contextlib import suppress
from itertools import chain, islice

_PNG = b"\x89PNG\r\n\x1a\n"
# Text chunks that hold Exif or XMP compressed or in hexadecimal, where no search would see it.
_ENCODED_METADATA = re.compile(
    rb"(tEXt|zTXt|iTXt)Raw profile type (exif|xmp|APP1)|zTXtXML:com|iTXtXML:com\.adobe\.xmp\0\x01"
)
_TIFF_HEADER = re.compile(rb"II[*+]\0|MM\0[*+]")
_IN_XMP = re.compile(rb""":(?i:gps)\w{1,40}(?:="([^"<]*)|='([^'<]*)|>([^<]{1,200})</)""")
_IN_MOTION_PHOTO = re.compile(rb"\xa9xyz.{4}([-+\d.]{5,60})", re.DOTALL)
_GPS_DIRECTORY_TAG = 0x8825
_BYTES_OF_TYPE = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 16: 8}
# Far beyond any camera's files. They bound the work on a damaged one.
_MOST_HEADERS, _MOST_PAGES, _MOST_TAGS, _LONGEST_VALUE = 20, 200, 256, 1024


def remove_geotags(file: bytearray) -> None:
    """In place, as an image may have hundreds of megabytes."""
    if file.startswith(_PNG):
        del file[_clean_png(memoryview(file)) :]
    else:
        _blank(file)


def _clean_png(file: memoryview) -> int:
    """Moves the chunks that stay to the front, and gives where they end."""
    kept = start = len(_PNG)
    while start < len(file):
        chunk = file[start : start + 12 + int.from_bytes(file[start : start + 4])]
        start += len(chunk)
        if bytes(chunk[4:8]) in (b"eXIf", b"tEXt", b"zTXt", b"iTXt"):
            if _ENCODED_METADATA.match(content := bytearray(chunk[4:-4])):
                continue
            _blank(content)
            chunk[4:] = content + zlib.crc32(content).to_bytes(4)
        file[kept : kept + len(chunk)] = chunk
        kept += len(chunk)
    return kept


def _blank(file: bytearray) -> None:
    for found in chain(_IN_XMP.finditer(file), _IN_MOTION_PHOTO.finditer(file)):
        start, end = found.span(found.lastindex or 0)
        file[start:end] = b" " * (end - start)
    for header in list(islice(_TIFF_HEADER.finditer(file), _MOST_HEADERS)):
        # Compressed pixels may look like a header by chance, and its offsets then lead nowhere.
        with suppress(struct.error, OverflowError):
            _Tiff(memoryview(file)[header.start() :]).blank_gps()


class _Tiff:
    """A directory is a count, its entries of (tag, type, count, value or offset), and a link."""

    def __init__(self, view: memoryview) -> None:
        self._view = view
        self._order = "<" if view[0] == ord("I") else ">"
        is_big = b"+" in bytes(view[2:4])
        self._offset = struct.Struct(self._order + ("Q" if is_big else "I"))
        self._count = struct.Struct(self._order + ("Q" if is_big else "H"))
        self._entry = struct.Struct(self._order + ("HHQQ" if is_big else "HHII"))

    def blank_gps(self) -> None:
        link = self._offset.size
        pointer = struct.pack(self._order + "H", _GPS_DIRECTORY_TAG)
        for _ in range(_MOST_PAGES):
            if not (page := self._offset.unpack_from(self._view, link)[0]):
                return
            entries = self._entries(page)
            for at in entries[:_MOST_TAGS]:
                if self._view[at : at + 2] == pointer:
                    self._blank_directory(*self._entry.unpack_from(self._view, at)[2:])
            link = entries.stop

    def _entries(self, directory: int) -> range:
        [count] = self._count.unpack_from(self._view, directory)
        first = directory + self._count.size
        return range(first, first + count * self._entry.size, self._entry.size)

    def _blank_directory(self, pointers: int, directory: int) -> None:
        if pointers != 1:
            return
        entries = self._entries(directory)[:_MOST_TAGS]
        for at in entries:
            _, kind, count, offset = self._entry.unpack_from(self._view, at)
            if (size := count * _BYTES_OF_TYPE.get(kind, 1)) > self._offset.size:
                self._zero(offset, offset + min(size, _LONGEST_VALUE))
        self._zero(directory, entries.stop)

    def _zero(self, start: int, end: int) -> None:
        part = self._view[start:end]
        part[:] = bytes(len(part))
