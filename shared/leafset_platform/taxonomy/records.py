"""A client's taxonomy as read from SQL. Each process parses a version once."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import sqlalchemy as sa
from pydantic import TypeAdapter

from leafset.names.taxonomy import NO_TAXONOMY, Taxon, Taxonomy
from leafset_platform.db.database import Database
from leafset_platform.db.tables.taxonomy_tables import taxonomies

STORED_TAXA = TypeAdapter(list[Taxon])

_CACHED_TAXONOMIES = 32
_OF_CLIENT = taxonomies.c.client_id == sa.bindparam("client_id")
_VERSION = sa.select(taxonomies.c.version).where(_OF_CLIENT)


@dataclass(frozen=True)
class TaxonomyState:
    updated_at: datetime | None = None
    rechecking: bool = False


def taxonomy_of(database: Database, client_id: str) -> Taxonomy:
    """An empty one if the client has none."""
    found = database.read(_VERSION, {"client_id": client_id})
    return _load(database, client_id, found[0].version) if found else NO_TAXONOMY


def taxonomy_state(database: Database, client_id: str) -> TaxonomyState:
    query = sa.select(*taxonomies.c["updated_at", "rechecked_to"]).where(_OF_CLIENT)
    for row in database.read(query, {"client_id": client_id}):
        return TaxonomyState(row.updated_at, row.rechecked_to is not None)
    return TaxonomyState()


def _load(database: Database, client_id: str, version: str | None) -> Taxonomy:
    try:
        return _parsed(database, client_id, version) if version else NO_TAXONOMY
    except LookupError:
        # It was replaced between the two queries.
        return taxonomy_of(database, client_id)


@lru_cache(_CACHED_TAXONOMIES)
def _parsed(database: Database, client_id: str, version: str) -> Taxonomy:
    query = sa.select(taxonomies.c.taxa).where(_OF_CLIENT, taxonomies.c.version == version)
    stored = database.read(query, {"client_id": client_id})[0].taxa
    return Taxonomy(STORED_TAXA.validate_json(stored), version)
