"""Finds the next plants of a list in steps of bounded work, whatever its filters and its order.

A step follows the index of the list's order. Where matches are scarce, steps follow a narrower
index in its place. No query leaves the planner a choice, as its statistics lag behind a batch and
say little of a small client.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import sqlalchemy as sa

from leafset_platform.db.database import Database
from leafset_platform.db.tables import batches, plants
from leafset_platform.db.tables.indexed import opaque, owned_by
from leafset_platform.plants.review import Condition

Column = sa.ColumnElement[Any]
_Places = sa.Select[Any, Any]

FIRST_STEP = 1000
"""In plants. Each further step is up to four times as long, if that fits `_STEP_SECONDS`."""
SECONDS = 0.08
"""No step begins later than this, except the second."""
_STEP_SECONDS = 0.025
_MOST_CANDIDATES = 2000
_MOST_VALUES = 300
_NO_SORTING = "SET LOCAL enable_sort = off; SET LOCAL enable_incremental_sort = off"


class Place(NamedTuple):
    """Of a plant in a list. In the order of age, every rank is 0."""

    rank: float
    id: str


BEFORE_ALL, AFTER_ALL = "", "z" * 8


class Narrowing(NamedTuple):
    """Every match has one of the `values`. An index has the client, the column and the id."""

    column: Column
    values: Sequence[object]
    plants: int = 0
    """How many have them, if that is known."""


class Found(NamedTuple):
    places: list[Place]
    resume: Place | None
    """Where to go on, unless the list has ended."""


_Step = Callable[[Place, int, int], Found]


@dataclass(frozen=True)
class Route:
    client_id: str
    batch_id: str | None
    conditions: Sequence[Condition]
    narrowings: Callable[[sa.Connection], Iterable[Narrowing]]
    rank: Column | None = None
    is_indexed: bool = True
    """If not, every call sorts all that match."""
    rank_range: tuple[float, float] = (-1, 1e31)
    backwards: bool = False
    is_search: bool = False
    """The index of its order can test its plants faster than a narrower one can fetch them."""

    def find(self, database: Database, after: Place | None, wanted: int) -> Found:
        """Fewer than are wanted, or none, do not mean that the list has ended."""
        deadline = time.monotonic() + SECONDS
        with _snapshot(database) as connection:
            if self.batch_id is not None and not connection.scalar(self._own_batch):
                return Found([], None)
            walk = _Walk(self, connection)
            start = walk.start(after)
            if not self.is_indexed:
                return _cut(walk.by_sorting(walk.scope, start, wanted), None, wanted)
            size, began = max(FIRST_STEP, wanted), time.monotonic()
            places, resume = walk.in_order(start, size, wanted)
            step = None
            while resume and len(places) < wanted and (not step or time.monotonic() < deadline):
                growth = _STEP_SECONDS / max(time.monotonic() - began, _STEP_SECONDS / 4)
                step = step or walk.best_step()
                size, began = max(FIRST_STEP, round(size * growth)), time.monotonic()
                more, resume = step(resume, size, wanted - len(places))
                places += more
        return Found(places, resume)

    def all_ids(self, database: Database, at_once: int) -> Iterator[list[str]]:
        found = Found([], None)
        while True:
            found = self.find(database, found.resume, at_once)
            yield [place.id for place in found.places]
            if not found.resume:
                return

    @property
    def _own_batch(self) -> sa.Select[str]:
        """Walking through another client's would give away its ids as cursors."""
        found = sa.select(batches.c.id)
        return found.filter_by(id=self.batch_id, client_id=self.client_id, deleted=False)

    def among(self, database: Database, ids: list[str]) -> list[str]:
        """Those that still match."""
        query = sa.select(plants.c.id).where(plants.c.id.in_(ids), opaque(self.conditions))
        matching = {row.id for row in database.read(query)}
        return [each for each in ids if each in matching]


class _Walk:
    def __init__(self, route: Route, connection: sa.Connection) -> None:
        self._route, self._connection = route, connection
        self._owner = plants.c.batch_id if route.batch_id else plants.c.client_id
        self._owner_id = route.batch_id or route.client_id
        self.scope = owned_by(self._owner, self._owner_id)
        self._key = [plants.c.id] if route.rank is None else [route.rank, plants.c.id]
        rank = sa.literal_column("0") if route.rank is None else route.rank
        self._places = sa.select(rank, plants.c.id)
        self._is_sqlite = connection.dialect.name == "sqlite"
        low, high = (0, 0) if route.rank is None else route.rank_range
        ends = Place(low, BEFORE_ALL), Place(high, AFTER_ALL)
        self._beginning, self.end = reversed(ends) if route.backwards else ends
        self._earliest = max if route.backwards else min

    def start(self, after: Place | None) -> Place:
        is_within = after and self._earliest(after, self._beginning) == self._beginning
        return after if after and is_within else self._beginning

    def best_step(self) -> _Step:
        for narrowing in self._route.narrowings(self._connection):
            if len(narrowing.values) > _MOST_VALUES:
                continue
            if self._route.rank is None and not self._route.is_search:
                return partial(self._narrowly, narrowing)
            if narrowing.plants >= _MOST_CANDIDATES:
                continue
            having = self._reader_of(narrowing.column)
            ids: list[str] = []
            for value in narrowing.values:
                ids += having(value, self._id_range[0], _MOST_CANDIDATES - len(ids))
                if len(ids) >= _MOST_CANDIDATES:
                    break
            else:
                return lambda after, _, wanted: self._among(ids, after, None, wanted)
        return self.in_order

    def in_order(self, after: Place, size: int, wanted: int) -> Found:
        rank, plant_id = self._route.rank, plants.c.id
        along = self._places.where(self.scope).order_by(*self._ordered(self._owner, *self._key))
        if rank is None or not self._is_sqlite:
            horizon = self._place_at(size, along.where(*self._between(after, self.end)))
            places = self._matches(wanted, along.where(*self._between(after, horizon or self.end)))
            return _cut(places, horizon, wanted)
        # SQLite cannot seek a pair that begins with an expression. So first the rest of this rank.
        tied = self._places.where(self._owner == self._owner_id, rank == after.rank)
        tied = tied.where(plant_id > after.id).order_by(plant_id)
        horizon = self._place_at(size, tied)
        places = self._matches(wanted, tied.where(plant_id <= (horizon or self.end).id))
        if horizon or len(places) == wanted:
            return _cut(places, horizon, wanted)
        later, to_the_end = along.where(rank > after.rank), rank <= self.end.rank
        horizon = self._place_at(size, later.where(to_the_end))
        below = later.where(rank < horizon.rank if horizon else to_the_end)
        places += self._matches(wanted - len(places), below)
        return _cut(places, horizon and Place(horizon.rank, BEFORE_ALL), wanted)

    def by_sorting(self, among: Condition, after: Place, wanted: int) -> list[Place]:
        sought = opaque([*self._between(after, self.end), *self._route.conditions])
        order = self._ordered(*(sa.func.coalesce(each, each) for each in self._key))
        return self._read(self._places.where(among, sought).order_by(*order).limit(wanted))

    def _place_at(self, count: int, stretch: _Places) -> Place | None:
        return next(iter(self._read(stretch.offset(count - 1).limit(1))), None)

    def _matches(self, wanted: int, stretch: _Places) -> list[Place]:
        return self._read(stretch.where(opaque(self._route.conditions)).limit(wanted))

    def _narrowly(self, narrowing: Narrowing, after: Place, size: int, wanted: int) -> Found:
        """In the order of age. Up to the horizon, no value has a plant that was not fetched."""
        # Most candidates match, and each is fetched by its id, which is slower than walking.
        each = max(wanted, min(size // 10, _MOST_CANDIDATES) // max(1, len(narrowing.values)))
        first, having = self._id_range[0], self._reader_of(narrowing.column)
        start = first if self._earliest(first, after.id) == after.id else after.id
        runs = [having(value, start, each) for value in narrowing.values]
        horizon = self._earliest((run[-1] for run in runs if len(run) == each), default=None)
        ids = [x for run in runs for x in run if not horizon or self._earliest(x, horizon) == x]
        return self._among(ids, after, Place(0, horizon) if horizon else None, wanted)

    def _among(self, ids: list[str], after: Place, horizon: Place | None, wanted: int) -> Found:
        places = self.by_sorting(plants.c.id.in_(ids), after, wanted) if ids else []
        return _cut(places, horizon, wanted)

    def _reader_of(self, column: Column) -> Callable[[object, str, int], list[str]]:
        """It gives the ids of the plants that have a value, after an id, and up to a limit."""
        value, after = (
            sa.bindparam("value", type_=column.type),
            sa.bindparam("after", type_=sa.Text),
        )
        # SQLite seeks an id only after `=`, which would leave PostgreSQL a choice of indexes.
        order: list[Column]
        if self._is_sqlite:
            order, within = [plants.c.id], [column == value, self._follows(plants.c.id, after)]
        else:
            order = [column, plants.c.id]
            within = [
                self._follows(sa.tuple_(*order), sa.tuple_(value, after)),
                ~self._follows(column, value),
            ]
        query = sa.select(plants.c.id).where(
            plants.c.client_id == self._route.client_id,
            ~self._follows(plants.c.id, self._id_range[1]),
            *within,
        )
        query = query.order_by(*self._ordered(*order)).limit(sa.bindparam("most"))
        return lambda value, after, most: list(
            self._connection.scalars(query, {"value": value, "after": after, "most": most})
        )

    @cached_property
    def _id_range(self) -> tuple[str, str]:
        """Just before and after the plants in scope. Those of a batch have neighbouring ids."""
        ids, order = sa.select(plants.c.id).where(self.scope).limit(1), (self._owner, plants.c.id)
        low = str(self._connection.scalar(ids.order_by(*order)))[:-1]
        high = f"{self._connection.scalar(ids.order_by(*map(sa.desc, order)))}0"
        return (high, low) if self._route.backwards else (low, high)

    def _follows(self, key: Column, other: object) -> Condition:
        return key < other if self._route.backwards else key > other

    def _between(self, after: Place, last: Place) -> list[Condition]:
        if self._route.rank is None:
            return [self._follows(plants.c.id, after.id), ~self._follows(plants.c.id, last.id)]
        key = sa.tuple_(*self._key)
        return [self._follows(key, tuple(after)), ~self._follows(key, tuple(last))]

    def _ordered(self, *columns: Column) -> list[Column]:
        return [each.desc() if self._route.backwards else each for each in columns]

    def _read(self, query: sa.Executable) -> list[Place]:
        return [Place(*row) for row in self._connection.execute(query)]


def _cut(places: list[Place], horizon: Place | None, wanted: int) -> Found:
    return Found(places, places[-1] if len(places) == wanted else horizon)


@contextmanager
def _snapshot(database: Database) -> Iterator[sa.Connection]:
    """A plant that moved from one value of a narrowing to another might else be missed."""
    with database.connection() as connection:
        if database.is_sqlite:
            connection.exec_driver_sql("BEGIN")
        else:
            connection.exec_driver_sql(f"BEGIN ISOLATION LEVEL REPEATABLE READ; {_NO_SORTING}")
        yield connection
        connection.commit()
