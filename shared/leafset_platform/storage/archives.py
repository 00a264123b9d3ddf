"""Where a batch's zip is kept: in parts, so that wiping one image rewrites few bytes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import BinaryIO, NamedTuple

from leafset_platform.ids import made_before
from leafset_platform.storage.blobs import BlobStore
from leafset_platform.storage.streams import seekable_file

BATCH_FOLDER = "batches"
PART_BYTES = 8_000_000

_BLOB = re.compile(BATCH_FOLDER + r"/([0-9a-f]{32})\.(?:manifest|zip(?:\.\d+)?)")
# An id begins with its time, which tells it from a UUID or a hash in another program's file name.
_BEFORE_ANY_RELEASE = datetime(2025, 1, 1, tzinfo=UTC)


class Span(NamedTuple):
    """The bytes from `start` up to `end` of one part."""

    blob: str
    start: int
    end: int


@dataclass(frozen=True)
class StoredArchive:
    """With no `part_bytes`, the zip is one blob of any size."""

    batch_id: str
    part_bytes: int | None = None

    @classmethod
    def of_blob(cls, name: str) -> "StoredArchive | None":
        """None for a file that is not Leafset's."""
        found = _BLOB.fullmatch(name)
        return cls(found[1]) if found and not made_before(found[1], _BEFORE_ANY_RELEASE) else None

    @property
    def manifest(self) -> str:
        """The blob of a manifest that was sent beside the zip."""
        return f"{BATCH_FOLDER}/{self.batch_id}.manifest"

    def spans(self, start: int, end: int) -> Iterator[Span]:
        """Where a range of the zip lies."""
        size = self.part_bytes or end
        while start < end:
            part, offset = divmod(start, size)
            length = min(size - offset, end - start)
            suffix = f"zip.{part}" if part else "zip"
            yield Span(f"{BATCH_FOLDER}/{self.batch_id}.{suffix}", offset, offset + length)
            start += length

    def store(self, blobs: BlobStore, file: BinaryIO, size: int) -> None:
        for part in self.spans(0, size):
            blobs.put(part.blob, file, part.end)

    def stream(self, blobs: BlobStore, start: int, length: int) -> Iterator[bytes]:
        for span in self.spans(start, start + length):
            yield from blobs.stream(span.blob, span.start, span.end - span.start)

    def open(self, blobs: BlobStore, size: int) -> BinaryIO:
        return seekable_file(lambda *place: b"".join(self.stream(blobs, *place)), size)

    def remove(self, blobs: BlobStore, size: int) -> None:
        blobs.remove(self.manifest, *(part.blob for part in self.spans(0, size)))
