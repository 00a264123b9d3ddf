"""Files in a zip. Entries are read into memory one at a time, and never written to disk."""

import os
import posixpath
import re
import struct
import zipfile
import zlib
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, BinaryIO

from leafset.errors import DatasetError, ImageError
from leafset.files.entries import composed, is_litter
from leafset.files.limits import DEFAULT_LIMITS, Limits, over_limit
from leafset.files.packed import MAX_HEADER_BYTES, PackedEntry, damaged

_ENCRYPTED = 0x1
_UTF8_NAME = 0x800
_UNICODE_PATH = 0x7075
_END_RECORDS_BYTES = 66_000
_DIRECTORY_BYTES_PER_ENTRY = 512
# What zipfile raises on bytes that are not what the directory says.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError)


class Archive:
    """A zip in any seekable file, which the caller keeps open. Only its directory is loaded."""

    def __init__(
        self, file: BinaryIO, name: str = "archive", limits: Limits = DEFAULT_LIMITS
    ) -> None:
        self.name = name
        self.limits = limits
        check_declared_sizes(file, name, limits)
        self._size = file.seek(0, os.SEEK_END)
        try:
            self._zip = zipfile.ZipFile(file)
        except ZIP_ERRORS as error:
            raise self._refusal(
                "invalid_archive", "is not a zip, or was cut short; make, copy or download it again"
            ) from error
        members = self._zip.infolist()
        self._check_members(members)
        self._members: dict[str, zipfile.ZipInfo] = {}
        self.guessed_names: set[str] = set()
        """The entries whose names are in an encoding that the zip does not state."""
        for member in members:
            written, is_guess = _entry_name(member)
            path = composed(written).replace("\\", "/")
            if not path.endswith("/") and not any(map(is_litter, path.split("/"))):
                entry = self._unused_name(posixpath.normpath(path))
                self._members[entry] = member
                if is_guess:
                    self.guessed_names.add(entry)
        self.entries = sorted(self._members)

    def locate(self, path: str) -> str | None:
        entry = posixpath.normpath(composed(path))
        return entry if entry in self._members else None

    def shown(self, entry: str) -> str:
        return entry

    def size(self, entry: str) -> int:
        return self._members[entry].file_size

    @contextmanager
    def open(self, entry: str) -> Iterator[IO[bytes]]:
        try:
            with self._zip.open(self._safe_member(entry)) as file:
                yield file
        except ZIP_ERRORS as error:
            raise damaged() from error

    def read(self, entry: str) -> bytes:
        with self.open(entry) as file:
            # Asking for the declared size keeps a false declaration from filling memory.
            return file.read(self.size(entry))

    def packed(self, entry: str) -> PackedEntry:
        """Where an entry lies, so that it can be read later without this directory."""
        member = self._safe_member(entry)
        start = member.header_offset
        room = self._starts[bisect_right(self._starts, start)] - start
        length = min(room, MAX_HEADER_BYTES + member.compress_size)
        deflated = member.compress_type == zipfile.ZIP_DEFLATED
        return PackedEntry(start, length, member.file_size, deflated, member.CRC)

    @cached_property
    def _starts(self) -> "array[int]":
        # With the directory's, so that the last entry's range holds no other file's name.
        offsets = [self._zip.start_dir, *(member.header_offset for member in self._zip.infolist())]
        return array("q", [*sorted(at for at in offsets if 0 <= at < self._size), self._size])

    def _safe_member(self, entry: str) -> zipfile.ZipInfo:
        if leads_outside(entry):
            raise ImageError("unsafe_path", "its name leads outside the archive")
        member = self._members[entry]
        if not 0 <= member.header_offset < self._size:
            raise damaged()
        return member

    def _unused_name(self, entry: str) -> str:
        """A zip may hold one name twice, and both files are inputs."""
        if entry not in self._members:
            return entry
        stem, suffix = posixpath.splitext(entry)
        return self._unused_name(f"{stem} (entry {len(self._members) + 1}){suffix}")

    def _check_members(self, members: list[zipfile.ZipInfo]) -> None:
        if len(members) > self.limits.max_entries:
            raise _too_many_entries(self.name, self.limits)
        unpacked = sum(member.file_size for member in members)
        if unpacked > self.limits.max_unpacked_bytes:
            excess = over_limit(unpacked, self.limits.max_unpacked_bytes)
            raise self._refusal("unpacked_too_large", f"unpacks to {excess}; split it")
        if any(member.flag_bits & _ENCRYPTED for member in members):
            raise self._refusal("invalid_archive", "has a password; zip it again without one")
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise self._refusal(
                "invalid_archive", "uses a compression other than Deflate; zip it again with that"
            )

    def _refusal(self, code: str, reason: str) -> DatasetError:
        return DatasetError(code, f"{self.name} {reason}")


def check_declared_sizes(file: BinaryIO, name: str, limits: Limits) -> tuple[int, int]:
    """Refuse from the end record alone, as zipfile would load the whole directory first.

    Gives the number of entries and the directory's size in bytes, or zeros if there is none.
    """
    size = file.seek(0, os.SEEK_END)
    if size > limits.max_archive_bytes:
        excess = over_limit(size, limits.max_archive_bytes)
        raise DatasetError("archive_too_large", f"{name} is {excess}; split it")
    file.seek(max(0, size - _END_RECORDS_BYTES))
    entries, directory_bytes = _declared_directory(file.read(_END_RECORDS_BYTES))
    room = limits.max_entries * _DIRECTORY_BYTES_PER_ENTRY + _END_RECORDS_BYTES
    if entries > limits.max_entries:
        raise _too_many_entries(name, limits)
    if room < directory_bytes < size:
        message = f"the list of entries in {name} is {over_limit(directory_bytes, room)}; split it"
        raise DatasetError("too_many_entries", message)
    return (entries, directory_bytes) if directory_bytes < size else (0, 0)


def _too_many_entries(name: str, limits: Limits) -> DatasetError:
    message = f"{name} has over {limits.max_entries:,} entries, the limit; split it"
    return DatasetError("too_many_entries", message)


def is_absolute(path: str) -> bool:
    return bool(re.match(r"/|[A-Za-z]:/", path))


def leads_outside(path: str) -> bool:
    return is_absolute(path) or posixpath.normpath(path).partition("/")[0] == ".."


def _declared_directory(tail: bytes) -> tuple[int, int]:
    """The number of entries and the directory's size, from the Zip64 or the plain end record."""
    end = tail.rfind(b"PK\x05\x06")
    entries, size = 0, 0
    if end >= 76 and tail.startswith(b"PK\x06\x06", end - 76):
        entries, size = struct.unpack_from("<QQ", tail, end - 76 + 32)
    elif 0 <= end <= len(tail) - 22:
        entries, size = struct.unpack_from("<HL", tail, end + 10)
    return entries, size


def _entry_name(member: zipfile.ZipInfo) -> tuple[str, bool]:
    """The name, and whether it is a guess. Names that state no encoding are UTF-8 from macOS, and
    from Windows in its language's code page, which is read as that of the zip standard."""
    # `filename` differs between systems and between versions of Python.
    name = member.orig_filename.partition("\0")[0]
    if member.flag_bits & _UTF8_NAME or name.isascii():
        return name, False
    from bs4.dammit import UnicodeDammit

    raw = name.encode("cp437")
    decoded = UnicodeDammit(_unicode_path(member, raw) or raw, user_encodings=["utf-8", "cp437"])
    return decoded.unicode_markup or name, decoded.original_encoding != "utf-8"


def _unicode_path(member: zipfile.ZipInfo, raw_name: bytes) -> bytes | None:
    """The UTF-8 name that 7-Zip, WinRAR and Info-ZIP add, in an extra field, to a local one."""
    at = 0
    while at + 4 <= len(member.extra):
        kind, length = struct.unpack_from("<HH", member.extra, at)
        field = member.extra[at + 4 : at + 4 + length]
        if kind == _UNICODE_PATH and field[:5] == struct.pack("<BL", 1, zlib.crc32(raw_name)):
            return field[5:]
        at += 4 + length
    return None
