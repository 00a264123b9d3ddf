"""A client's taxonomy as read from SQL. Each process unpacks its index into a temporary file."""

import zlib
from contextvars import Context
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from leafset.names.index import Index
from leafset.names.taxonomy import NO_TAXONOMY, Taxonomy
from leafset_platform.caching import FairCache
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables.taxonomy_tables import taxonomies, taxonomy_pieces
from leafset_platform.errors import NotFound, Outage
from leafset_platform.storage.scratch import scratch_folder

_OF_CLIENT = taxonomies.c.client_id == sa.bindparam("client_id")
_FILE = sa.select(*taxonomies.c["client_id", "version", "file_id", "piece_count"]).where(_OF_CLIENT)
_PIECE = sa.select(taxonomy_pieces.c.data).filter_by(
    file_id=sa.bindparam("file_id"), number=sa.bindparam("number")
)

OPEN_TAXONOMIES: FairCache[Taxonomy] = FairCache(128, each=1)
"""By the id of the file. A client's new one takes the place of its last."""


@dataclass(frozen=True)
class TaxonomyState:
    updated_at: datetime | None = None
    rechecking: bool = False


def taxonomy_of(database: Database, client_id: str) -> Taxonomy:
    """An empty one if the client has none. It stays whole, even if it is replaced meanwhile."""
    found = database.read(_FILE, {"client_id": client_id})
    if not found:
        return NO_TAXONOMY
    if (row := found[0]).file_id is None:
        OPEN_TAXONOMIES.forget(client_id)
        return NO_TAXONOMY
    try:
        # In a context with no pace, as single plants may be waiting for the same file.
        return OPEN_TAXONOMIES.get(
            row.file_id, lambda: (client_id, Context().run(_unpacked, database, row))
        )
    except NotFound:
        if database.read(_FILE, {"client_id": client_id}) == found:
            raise Outage("database", "the stored taxonomy is damaged; upload it again") from None
        return taxonomy_of(database, client_id)


def taxonomy_state(database: Database, client_id: str) -> TaxonomyState:
    query = sa.select(*taxonomies.c["updated_at", "rechecked_to"]).where(_OF_CLIENT)
    for row in database.read(query, {"client_id": client_id}):
        return TaxonomyState(row.updated_at, row.rechecked_to is not None)
    return TaxonomyState()


def _unpacked(database: Database, row: Row) -> Taxonomy:
    """Once the file is open it needs no name, and its room is freed with the taxonomy."""
    try:
        with scratch_folder() as folder:
            with (path := folder / "index").open("wb") as file:
                for number in range(row.piece_count):
                    found = database.read(_PIECE, {"file_id": row.file_id, "number": number})
                    if not found:
                        raise NotFound("taxonomy_replaced", "the taxonomy has been replaced")
                    file.write(zlib.decompress(found[0].data))
            return Taxonomy(Index.open(path), row.version)
    except OSError as error:
        cause = f"a taxonomy cannot be unpacked into TMPDIR ({error.strerror})"
        raise Outage("storage", cause) from error
