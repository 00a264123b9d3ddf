"""Where a client's images are kept, and the lock that keeps the collector off new ones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from leafset.files.packed import PackedEntry
from leafset.serialising import Json, from_json
from leafset_platform.db.database import Row
from leafset_platform.db.tables import clients, leaves
from leafset_platform.deployment import Deployment
from leafset_platform.storage.archives import StoredArchive
from leafset_platform.storage.blobs import BlobStore, write_blob

FOLDER = "images"
_BLOB = re.compile(FOLDER + r"/([0-9a-f]{32})/([0-9a-f]{64})(?:\.tiff|\.jpg)?")

# Decoding a larger file costs more than passing its pixels on through storage.
_WORKING_COPY_BYTES = 1_000_000

FILE_COLUMNS = tuple(leaves.c["client_id", "digest", "size", "entry"])
"""What `read_original` needs of a row."""


@dataclass(frozen=True)
class StoredImage:
    """An upload, named by its content within its client, and the blobs made from it.

    An archive's entry is named by the archive's content and its place there.
    """

    client_id: str
    digest: str

    @classmethod
    def of_blob(cls, name: str) -> "StoredImage | None":
        """None for a file that is not Leafset's."""
        found = _BLOB.fullmatch(name)
        return cls(*found.groups()) if found else None

    @property
    def original(self) -> str:
        return f"{FOLDER}/{self.client_id}/{self.digest}"

    @property
    def working_copy(self) -> str:
        return f"{self.original}.tiff"

    @property
    def thumbnail(self) -> str:
        return f"{self.original}.jpg"

    @property
    def blobs(self) -> tuple[str, ...]:
        return self.working_copy, self.thumbnail, self.original


def stream_original(
    blobs: BlobStore, client_id: str, digest: str | None, entry: Json | None
) -> Iterator[bytes]:
    """A leaf's file. Raises `NotFound`, or `ImageError` if it is damaged inside its archive."""
    if not entry:
        yield from blobs.stream(StoredImage(client_id, str(digest)).original)
        return
    place = from_json(PackedEntry, entry["place"])
    archive = from_json(StoredArchive, entry)
    pieces = archive.stream(blobs, place.start, place.length)
    yield from place.unpack(pieces)
    # A connection can be used again only once its answer has been read to the end.
    for _ in pieces:
        pass


def read_original(blobs: BlobStore, leaf: Row) -> bytes:
    return b"".join(stream_original(blobs, leaf.client_id, leaf.digest, leaf.entry))


def needs_working_copy(size: int) -> bool:
    return size > _WORKING_COPY_BYTES


_CLIENT = sa.select(clients.c.id).where(clients.c.id == sa.bindparam("client_id"))
_SHARED_LOCK = _CLIENT.with_for_update(read=True, key_share=True)
_SOLE_LOCK = _CLIENT.with_for_update(skip_locked=True)
_ROWS_PER_LOOK = 500
_IN_USE = (
    sa.select(leaves.c.digest)
    .where(leaves.c.client_id == sa.bindparam("client_id"), ~leaves.c.deleted)
    .where(leaves.c.digest.in_(sa.bindparam("digests", expanding=True)))
    .limit(_ROWS_PER_LOOK)
)


def lock_for_writing(connection: sa.Connection, client_id: str) -> None:
    """Until the transaction ends, none of the client's blobs is removed. Writers share the lock."""
    connection.execute(_SHARED_LOCK, {"client_id": client_id})


def try_lock_for_removal(connection: sa.Connection, client_id: str) -> bool:
    return connection.scalar(_SOLE_LOCK, {"client_id": client_id}) is not None


def digests_in_use(connection: sa.Connection, client_id: str, digests: set[str]) -> set[str]:
    found: set[str] = set()
    # Any number of leaves may share one image, so those that are found are not asked for again.
    while rest := digests - found:
        some = connection.scalars(_IN_USE, {"client_id": client_id, "digests": [*rest]}).all()
        found.update(some)
        if len(some) < _ROWS_PER_LOOK:
            break
    return found


def store_derived(deployment: Deployment, image: StoredImage, name: str, data: bytes) -> None:
    """Stores a blob made from `image`, unless the image was deleted in the meantime."""
    with deployment.database.transaction() as connection:
        lock_for_writing(connection, image.client_id)
        if digests_in_use(connection, image.client_id, {image.digest}):
            write_blob(deployment.blobs, name, data)
