"""Storing and deleting a client's taxonomy. Either has its plants checked again."""

import hashlib
import zlib
from datetime import timedelta
from functools import partial
from pathlib import Path

import sqlalchemy as sa
from pydantic import TypeAdapter

from leafset.names.index import Index
from leafset.names.taxonomy import Taxon, Taxonomy, write_taxonomy
from leafset.serialising import Json
from leafset_platform.db.database import Database
from leafset_platform.db.tables import now
from leafset_platform.db.tables.taxonomy_tables import taxonomies, taxonomy_pieces
from leafset_platform.deployment import Deployment
from leafset_platform.ids import made_before, new_id
from leafset_platform.pacing import paced
from leafset_platform.storage.scratch import scratch_folder
from leafset_platform.taxonomy.records import OPEN_TAXONOMIES

_PIECE_BYTES = 1 << 20
# A file's pieces are written before its taxonomy's row refers to them.
_PIECE_GRACE = timedelta(hours=1)


def store_taxonomy(deployment: Deployment, client_id: str, index: Path) -> None:
    """`index` is from `write_taxonomy`, and is kept open. The old one holds until this is whole."""
    database, digest = deployment.database, hashlib.sha256()
    with index.open("rb") as file:
        for piece in paced(iter(partial(file.read, _PIECE_BYTES), b"")):
            digest.update(piece)
    version = digest.hexdigest()[:16]
    if database.read(
        sa.select(taxonomies.c.version).filter_by(client_id=client_id, version=version)
    ):
        return
    # Compressed, it takes less than half.
    deployment.require_room(index.stat().st_size // 2)
    stored = _write_pieces(database, index)
    taxonomy = Taxonomy(Index.open(index), version)
    replaced = _change(database, client_id, version=version, **stored)
    OPEN_TAXONOMIES.get(stored["file_id"], lambda: (client_id, taxonomy))
    _delete_pieces(database, replaced)


def delete_taxonomy(deployment: Deployment, client_id: str) -> None:
    database = deployment.database
    deployment.make_room()
    stored = taxonomies.c.client_id == client_id, taxonomies.c.version.is_not(None)
    if database.read(sa.select(taxonomies.c.version).where(*stored)):
        replaced = _change(database, client_id, version=None, file_id=None, piece_count=None)
        OPEN_TAXONOMIES.forget(client_id)
        _delete_pieces(database, replaced)


def collect_unused_pieces(database: Database) -> None:
    """Those of uploads and deletions that were cut short."""
    file_id = taxonomy_pieces.c.file_id
    unused = (
        sa.select(file_id).distinct().where(~sa.exists().where(taxonomies.c.file_id == file_id))
    )
    for row in database.read(unused):
        if made_before(row.file_id, now() - _PIECE_GRACE):
            _delete_pieces(database, row.file_id)


def index_earlier_taxonomies(database: Database) -> None:
    """They keep their versions, so no plant is checked again."""
    earlier = taxonomies.c.taxa.is_not(None)
    while rows := database.read(
        sa.select(*taxonomies.c["client_id", "taxa"]).where(earlier).limit(1)
    ):
        with scratch_folder() as folder:
            index = folder / "index"
            write_taxonomy(index, TypeAdapter(list[Taxon]).validate_json(rows[0].taxa))
            stored = _write_pieces(database, index)
        its_row = taxonomies.update().where(earlier).filter_by(client_id=rows[0].client_id)
        database.write(its_row.values(taxa=None, **stored))


def _write_pieces(database: Database, index: Path) -> Json:
    file_id, count = new_id(), 0
    with index.open("rb") as file:
        while piece := file.read(_PIECE_BYTES):
            row = {"file_id": file_id, "number": count, "data": zlib.compress(piece, 1)}
            database.write(taxonomy_pieces.insert(), row)
            count += 1
    return {"file_id": file_id, "piece_count": count}


def _change(database: Database, client_id: str, **values: object) -> str | None:
    """Gives the id of the file that the client had."""
    values |= {"updated_at": now(), "rechecked_to": ""}
    with database.transaction(exclusive=f"taxonomy {client_id}") as connection:
        replaced = connection.scalar(sa.select(taxonomies.c.file_id).filter_by(client_id=client_id))
        connection.execute(
            database.upsert(taxonomies)
            .values(client_id=client_id, **values)
            .on_conflict_do_update(index_elements=[taxonomies.c.client_id], set_=values)
        )
    return replaced and str(replaced)


def _delete_pieces(database: Database, file_id: str | None) -> None:
    for row in database.read(sa.select(taxonomy_pieces.c.number).filter_by(file_id=file_id)):
        database.write(taxonomy_pieces.delete().filter_by(file_id=file_id, number=row.number))
