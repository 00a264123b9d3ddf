"""The index of a client's likenesses: cells of a few hundred, and their centres.

Only the centres are in the index. The likenesses stay in SQL under their cell's number, so a plant
leaves with its row, and nothing of a client stays in the gateway's memory.
"""

import numpy as np
import sqlalchemy as sa

from leafset.arrays import Floats, Ints, unit_length
from leafset.likeness.space import k_means
from leafset_platform.db.database import Database
from leafset_platform.db.tables.likeness_tables import UNFILED_CELL, likeness_indexes

FULL_CELL = 400
_NEW_CELL = 130
# A centre of fewer would describe single plants, and outlast their deletion.
_SMALLEST_CELL = 20


class Cells:
    def __init__(self, dimensions: int, saved: bytes | None = None) -> None:
        # Only a centre's direction counts, and eight bits keep that.
        self._stored = np.frombuffer(saved or b"", [("cell", "<i4"), ("centre", "i1", dimensions)])
        self._centres = _directions(self._stored["centre"])

    def __len__(self) -> int:
        return len(self._stored)

    def to_bytes(self) -> bytes:
        return self._stored.tobytes()

    def around(self, vector: Floats) -> list[int]:
        """All cells, the nearest first."""
        order = np.argsort(-(self._centres @ vector.astype(np.float32)))
        return list(map(int, self._stored["cell"][order]))

    def nearest(self, vectors: Floats) -> Ints:
        """Each vector's cell."""
        cells: Ints = self._stored["cell"][(vectors.astype(np.float32) @ self._centres.T).argmax(1)]
        return cells

    def split(self, cell: int, vectors: Floats) -> Ints:
        """Replaces the cell that holds these by smaller ones. Gives each vector's new cell."""
        points, count = vectors.astype(np.float32), -(-len(vectors) // _NEW_CELL)
        parts, sums = k_means(points, count, np.random.default_rng(0))
        centres = unit_length(sums[np.bincount(parts, None, count) >= _SMALLEST_CELL])
        parts = (points @ centres.T).argmax(axis=1)
        if len(centres) == 1:
            # Copies of one image cannot be told apart.
            centres, parts = centres.repeat(count, axis=0), np.arange(len(points)) % count
        new = np.empty(len(centres), self._stored.dtype)
        new["cell"] = 1 + self._stored["cell"].max(initial=UNFILED_CELL) + np.arange(len(new))
        new["centre"] = np.round(127 * centres / np.abs(centres).max(axis=1, keepdims=True))
        kept = self._stored["cell"] != cell
        self._stored = np.concatenate([self._stored[kept], new])
        self._centres = np.concatenate([self._centres[kept], _directions(new["centre"])])
        moved_to: Ints = new["cell"][parts]
        return moved_to


def _directions(stored: Ints) -> Floats:
    """As `unit_length`, with no second copy: a search makes these each time."""
    centres = stored.astype(np.float32)
    centres /= np.sqrt(np.einsum("ij,ij->i", centres, centres))[:, None]
    return centres


def read_cells(
    database: Database, client_id: str, extractor: str, dimensions: int
) -> tuple[Cells, int | None]:
    """Also gives the revision of the index, if it is stored."""
    query = sa.select(*likeness_indexes.c["centres", "revision"])
    found = database.read(query.filter_by(client_id=client_id, extractor=extractor))
    centres, revision = found[0] if found else (None, None)
    return Cells(dimensions, centres), revision
