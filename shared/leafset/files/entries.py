"""What a folder and an archive have in common, and which of their files matter."""

import posixpath
import unicodedata
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import IO, Protocol

from leafset.files.limits import Limits

TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xls", ".ods", ".numbers"}

# Only names that are surely not pictures are set aside: any other file gets a result or a reason.
_DOCUMENT_SUFFIXES = TABLE_SUFFIXES | {
    *(".md", ".rst", ".rtf", ".doc", ".docx", ".odt", ".html", ".log", ".json", ".jsonl"),
    *(".xml", ".xmp", ".aae", ".yaml", ".yml", ".toml", ".gpx", ".kml", ".leafset"),
}
_DOCUMENT_NAMES = {"readme", "license", "licence"}
_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin", "icon\r"}


class Readable(Protocol):
    """Files by name. A name is relative, with `/` between its parts."""

    @property
    def limits(self) -> Limits: ...

    def shown(self, entry: str) -> str:
        """The path that the user knows an entry by."""

    def size(self, entry: str) -> int: ...

    def read(self, entry: str) -> bytes:
        """Raises ImageError."""


class Files(Readable, Protocol):
    """Those of a folder or an archive, which can also be listed and streamed."""

    @property
    def name(self) -> str: ...

    @property
    def entries(self) -> Sequence[str]:
        """Every file but the litter of operating systems, in a stable order."""

    def locate(self, path: str) -> str | None:
        """The entry at exactly this path, if there is one."""

    def open(self, entry: str) -> AbstractContextManager[IO[bytes]]:
        """Raises ImageError."""


def is_litter(part: str) -> bool:
    """Whether one part of a path is hidden, a lock file or a file manager's own."""
    return part.casefold() in _LITTER or (part.startswith((".", "~$")) and part not in (".", ".."))


def is_table(name: str) -> bool:
    return posixpath.splitext(name)[1].lower() in TABLE_SUFFIXES


def is_document(name: str) -> bool:
    name = posixpath.basename(name).lower()
    return posixpath.splitext(name)[1] in _DOCUMENT_SUFFIXES or name in _DOCUMENT_NAMES


def composed(text: str) -> str:
    """Text with its accents composed (macOS takes them apart), and safe to write as UTF-8."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def tidy_cell(text: str) -> str:
    return composed(text).strip().strip("\ufeff\u200b\x1a")


def folded(text: str) -> str:
    return composed(text).casefold()
