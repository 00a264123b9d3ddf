"""The index of a client's likenesses: cells of a few hundred, and a graph of their centres.

Only the centres are in the index. The likenesses stay in SQL under their cell's number, so a plant
leaves with its row, and nothing of a client stays in the gateway's memory.
"""

import numpy as np
import sqlalchemy as sa

from leafset.arrays import Floats, Ints, unit_length
from leafset_platform.db.database import Database
from leafset_platform.db.tables.likeness_tables import UNFILED_CELL, likeness_indexes

FULL_CELL = 800
_NEW_CELL = 200
# A centre of fewer would describe single plants, and outlast their deletion.
_SMALLEST_CELL = 20
_ROUNDS = 10
# When filing. A search reads several cells, so the second nearest is nearly as good.
_CENTRES_TRIED = 12


class Cells:
    def __init__(self, dimensions: int, saved: bytes | None = None) -> None:
        # Most clients have too few plants to need it.
        from usearch.index import Index

        self._centres = Index(ndim=dimensions, metric="cos", dtype="f16")
        if saved:
            self._centres.load(saved)

    def __len__(self) -> int:
        return len(self._centres)

    def to_bytes(self) -> bytes:
        return bytes(self._centres.save() or b"")

    def around(self, vector: Floats, count: int) -> list[int]:
        """The nearest cells, nearest first."""
        found = self._centres.search(vector.astype(np.float32), count, threads=1)
        return [int(cell) for cell in found.keys]

    def nearest(self, vectors: Floats) -> Ints:
        """Each vector's cell."""
        self._centres.expansion_search = _CENTRES_TRIED  # type: ignore[misc]
        return self._centres.search(vectors.astype(np.float32), 1, threads=1).keys.reshape(-1)

    def split(self, cell: int, vectors: Floats) -> Ints:
        """Replaces the cell that holds these by smaller ones. Gives each vector's new cell."""
        from usearch.index import kmeans

        points, count = vectors.astype(np.float32), -(-len(vectors) // _NEW_CELL)
        parts, _, centres = kmeans(points, count, dtype="f32", max_iterations=_ROUNDS, seed=0)
        centres = unit_length(
            centres[np.bincount(parts.astype(int), None, count) >= _SMALLEST_CELL]
        )
        parts = (points @ centres.T).argmax(axis=1)
        if len(centres) == 1:
            # Copies of one image cannot be told apart.
            centres, parts = centres.repeat(count, axis=0), np.arange(len(points)) % count
        numbers = 1 + int(max(self._centres.keys, default=UNFILED_CELL)) + np.arange(len(centres))
        self._centres.remove(cell)
        self._centres.add(numbers, centres, threads=1)
        moved_to: Ints = numbers[parts]
        return moved_to


def read_cells(
    database: Database, client_id: str, extractor: str, dimensions: int
) -> tuple[Cells, int | None]:
    """Also gives the revision of the index, if it is stored."""
    query = sa.select(*likeness_indexes.c["centres", "revision"])
    found = database.read(query.filter_by(client_id=client_id, extractor=extractor))
    centres, revision = found[0] if found else (None, None)
    return Cells(dimensions, centres), revision
