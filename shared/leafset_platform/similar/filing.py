"""Keeps each client's index up to date, in short steps that any worker can take."""

from collections.abc import Sequence

import sqlalchemy as sa

from leafset.arrays import Ints
from leafset_platform.db.database import Database, Row
from leafset_platform.db.locks import locking
from leafset_platform.db.tables.likeness_tables import (
    MISSING,
    UNFILED,
    UNFILED_CELL,
    likeness_indexes,
    likenesses,
)
from leafset_platform.deployment import Deployment
from leafset_platform.plants.likenesses import as_matrix, likeness_of, supply_likeness
from leafset_platform.plants.listing import read_in_steps
from leafset_platform.similar.cells import FULL_CELL, Cells, read_cells

# A search reads all that are unfiled, which is cheap while they are this few.
_FILED_AT_ONCE = 500
_SUPPLIED_AT_ONCE = 100
_OWNER = likenesses.c["client_id", "extractor"]


def missing(client_id: str | None) -> sa.Select[str]:
    """The plants whose likenesses an earlier release did not store."""
    own = (likenesses.c.client_id == client_id) & likenesses.c.extractor.is_(None)
    return sa.select(likenesses.c.id).where(own if client_id else MISSING)


def supply_some(deployment: Deployment, client_id: str | None = None) -> bool:
    """Works out some of the missing likenesses. False if there is none."""
    found = deployment.database.read(missing(client_id).limit(_SUPPLIED_AT_ONCE))
    supply(deployment, sorted(row.id for row in found))
    return bool(found)


def supply(deployment: Deployment, ids: list[str]) -> None:
    database, spec_of = deployment.database, deployment.models.spec_of
    found = {
        plant.id: likeness_of(plant, spec_of(plant.model_id))
        for some in read_in_steps(database, ids)
        for plant in some
    }
    if ids:
        with database.transaction() as connection:
            for plant_id in ids:
                supply_likeness(connection, plant_id, found.get(plant_id))


def file_some(database: Database) -> bool:
    """One step for each index that has many new likenesses. False once none has."""
    waiting = sa.select(*_OWNER).where(UNFILED).group_by(*_OWNER)
    owners = database.read(waiting.having(sa.func.count() >= _FILED_AT_ONCE))
    for client_id, extractor in owners:
        _Step(database, client_id, extractor).take()
    return bool(owners)


def drop_unused_indexes(database: Database) -> None:
    in_use = sa.exists().where(*(column == likeness_indexes.c[column.name] for column in _OWNER))
    database.write(likeness_indexes.delete().where(~in_use))


class _Step:
    def __init__(self, database: Database, client_id: str, extractor: str) -> None:
        self._database = database
        self._owner = {"client_id": client_id, "extractor": extractor}
        self._own = (likenesses.c.client_id == client_id) & (likenesses.c.extractor == extractor)
        self._revision: int | None = None

    def take(self) -> None:
        if not (new := self._read(UNFILED, _FILED_AT_ONCE)):
            return
        vectors = as_matrix(row.vector for row in new)
        cells, self._revision = read_cells(
            self._database, **self._owner, dimensions=vectors.shape[1]
        )
        if not len(cells):
            self._move(new, cells.split(UNFILED_CELL, vectors), cells)
            return
        nearest = cells.nearest(vectors)
        if not self._move(new, nearest):
            return
        grown = sa.select(likenesses.c.cell).where(likenesses.c.cell.in_(set(nearest.tolist())))
        full = (
            grown.where(self._own).group_by(likenesses.c.cell).having(sa.func.count() > FULL_CELL)
        )
        for (cell,) in self._database.read(full):
            members = self._read(likenesses.c.cell == cell)
            if not members or not self._move(
                members, cells.split(cell, as_matrix(row.vector for row in members)), cells
            ):
                return

    def _read(self, condition: sa.ColumnElement[bool], limit: int | None = None) -> Sequence[Row]:
        query = sa.select(*likenesses.c["id", "vector"]).where(self._own, condition)
        return self._database.read(query.limit(limit))

    def _move(self, rows: Sequence[Row], targets: Ints, changed: Cells | None = None) -> bool:
        """False if another worker has changed the index, as its cells may then be others."""
        following = (self._revision or 0) + 1
        index = {"revision": following} | ({"centres": changed.to_bytes()} if changed else {})
        insert = self._database.upsert(likeness_indexes).values(self._owner | index)
        advance = insert.on_conflict_do_update(
            index_elements=list(self._owner),
            set_={name: insert.excluded[name] for name in index},
            where=likeness_indexes.c.revision == self._revision,
        )
        ids = [row.id for row in rows]
        with self._database.transaction() as connection:
            if not connection.execute(advance.returning(likeness_indexes.c.revision)).first():
                return False
            connection.execute(locking(likenesses, likenesses.c.id.in_(ids)))
            connection.execute(
                _MOVE,
                [
                    {"plant_id": row.id, "read_as": self._owner["extractor"], "cell": cell}
                    for row, cell in zip(rows, targets.tolist(), strict=True)
                ],
            )
        self._revision = following
        return True


_MOVE = likenesses.update().where(
    likenesses.c.id == sa.bindparam("plant_id"), likenesses.c.extractor == sa.bindparam("read_as")
)
