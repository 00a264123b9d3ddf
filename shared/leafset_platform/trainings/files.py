"""A client's stored images in the form that the library reads a folder in."""

from leafset.errors import ImageError
from leafset.files.limits import Limits
from leafset_platform.db.database import Row
from leafset_platform.errors import NotFound
from leafset_platform.storage.blobs import BlobStore
from leafset_platform.storage.images import read_original


class StoredFiles:
    """An entry is a leaf's id."""

    limits = Limits()

    def __init__(self, blobs: BlobStore) -> None:
        self._blobs = blobs
        self._leaves: dict[str, Row] = {}

    def add(self, leaf: Row) -> None:
        """The row has an `id`, a `filename` and the `FILE_COLUMNS`."""
        self._leaves[leaf.id] = leaf

    def shown(self, entry: str) -> str:
        return str(self._leaves[entry].filename)

    def size(self, entry: str) -> int:
        return int(self._leaves[entry].size)

    def read(self, entry: str) -> bytes:
        try:
            return read_original(self._blobs, self._leaves[entry])
        except NotFound:
            raise ImageError("image_lost", "the stored file is missing") from None
