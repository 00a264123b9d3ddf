"""Simulated likenesses for cloned plants, and the true neighbours of some of them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from leafset.arrays import Floats, Ints, unit_length
from leafset.features.leaf import LeafFeatures
from leafset_platform.db.database import Database
from leafset_platform.db.tables import leaves, plants
from leafset_platform.db.tables.likeness_tables import UNFILED_CELL, likeness_indexes, likenesses
from leafset_platform.similar.cells import FULL_CELL, Cells

_SPECIES, _TRAITS, _DIMENSIONS = 2000, 64, 768
_ASKED = 30
_STEP = 5000


class LookAlikes:
    """A species' share falls with its rank, and its plants vary 0.6 times as much as species do."""

    def __init__(self, count: int) -> None:
        random = np.random.default_rng(0)
        centres = random.standard_normal((_SPECIES, _TRAITS), np.float32) + 0.5
        axes = random.standard_normal((_TRAITS, _DIMENSIONS), np.float32)
        shares = 1 / (np.arange(_SPECIES) + 20)
        self._vectors = np.empty((count, _DIMENSIONS), np.float16)
        steps = [slice(start, start + _STEP) for start in range(0, count, _STEP)]
        for step in steps:
            species = random.choice(_SPECIES, len(self._vectors[step]), p=shares / shares.sum())
            noise = random.standard_normal((len(species), _TRAITS), np.float32)
            self._vectors[step] = unit_length((centres[species] + 0.6 * noise) @ axes)
        self._cells, self._filed = _file_in_memory(self._vectors)
        asked = random.choice(count, _ASKED, replace=False)
        theirs = self._vectors[asked].astype(np.float32)
        cosines = np.hstack([theirs @ self._vectors[x].astype(np.float32).T for x in steps])
        cosines[np.arange(_ASKED), asked] = -1
        self._nearest = dict(zip(asked, np.argpartition(-cosines, 10)[:, :10], strict=True))

    def store(self, database: Database, client_id: str) -> dict[str, set[str]]:
        """For the client's first plants. Gives some of them, each with its ten nearest."""
        query = sa.select(plants.c.id, plants.c.determined_at.is_not(None)).order_by(plants.c.id)
        found = database.read(query.filter_by(client_id=client_id).limit(len(self._vectors)))
        [(extractor,)] = database.read(sa.select(likenesses.c.extractor).distinct())
        index = {"revision": 1, "centres": self._cells.to_bytes()}
        database.write(
            likeness_indexes.insert(), {"client_id": client_id, "extractor": extractor, **index}
        )
        # In the order of their ids, so that a cell's rows lie far apart, as they would in use.
        parts = zip(found, self._filed.tolist(), self._vectors, strict=True)
        rows = (
            (x, client_id, extractor, named, cell, its.tobytes()) for (x, named), cell, its in parts
        )
        _load(database, rows)
        for row in self._nearest:
            features = LeafFeatures(self._vectors[row].astype(np.float32), "plain").to_bytes()
            database.write(
                leaves.update().filter_by(plant_id=found[row].id), {"features": features}
            )
        return {found[row].id: {found[x].id for x in ten} for row, ten in self._nearest.items()}


def _file_in_memory(vectors: Floats) -> tuple[Cells, Ints]:
    """As the worker would, without the SQL."""
    cells, filed = Cells(_DIMENSIONS), np.full(len(vectors), UNFILED_CELL)
    filed[:FULL_CELL] = cells.split(UNFILED_CELL, vectors[:FULL_CELL])
    for start in range(FULL_CELL, len(vectors), _STEP):
        step = slice(start, start + _STEP)
        filed[step] = cells.nearest(vectors[step])
        for cell in np.flatnonzero(np.bincount(filed[: step.stop]) > FULL_CELL).tolist():
            rows = np.flatnonzero(filed == cell)
            filed[rows] = cells.split(cell, vectors[rows])
    return cells, filed


def _load(database: Database, rows: Iterable[Sequence[object]]) -> None:
    table = "likenesses (id, client_id, extractor, named, cell, vector)"
    with database.connection() as connection:
        connection.detach()
        cursor: Any = connection.connection.cursor()
        if database.is_sqlite:
            cursor.executescript("PRAGMA synchronous=OFF; PRAGMA cache_size=-300000; BEGIN")
            cursor.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?, ?)", rows)
            cursor.executescript("PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            with cursor.copy(f"COPY {table} FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["text", "text", "text", "bool", "int4", "bytea"])
                for row in rows:
                    copy.write_row(row)
