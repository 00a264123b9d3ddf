"""Plants that match some conditions, a page at a time, in one of three orders."""

import struct
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import Literal

import sqlalchemy as sa

from leafset.errors import OptionError
from leafset.outcome import PlantOutcome
from leafset_platform.db.database import Database
from leafset_platform.db.tables import leaves, plants
from leafset_platform.plants.records import Plant, load_plants

Conditions = Sequence[sa.ColumnElement[bool]]
Order = Literal["newest", "oldest", "label_probability"]

_EXPORT_PAGE = 50
# A plant may have a thousand leaves, so a page's memory is bounded by those too.
_LIST_LEAVES = 2000
_EXPORT_LEAVES = 250
_LEAF_COUNTS = (
    sa.select(leaves.c.plant_id, sa.func.count().label("leaves"))
    .where(leaves.c.plant_id.in_(sa.bindparam("ids", expanding=True)))
    .group_by(leaves.c.plant_id)
)
# Plants with no probability for a label come last.
_LABEL_RANK = sa.func.coalesce(plants.c.label_probability, 2.0, type_=sa.Double)
_RANK_DIGITS = 16


def read_page(
    database: Database,
    conditions: Conditions,
    order: Order,
    cursor: str | None,
    limit: int,
    max_leaves: int = _LIST_LEAVES,
) -> tuple[list[Plant], str | None]:
    """A cursor is the last plant's id, after its rank where that decides the order."""
    query = sa.select(plants.c.id, _LABEL_RANK.label("rank")).where(*conditions).limit(limit + 1)
    if cursor:
        query = query.where(_after(order, cursor))
    if order == "label_probability":
        query = query.order_by(_LABEL_RANK)
    rows = database.read(query.order_by(plants.c.id.desc() if order == "newest" else plants.c.id))
    ids = _within(database, [row.id for row in rows[:limit]], max_leaves)
    found = load_plants(database, ids)
    if len(ids) == len(rows):
        return found, None
    last = rows[len(ids) - 1]
    rank = struct.pack(">d", last.rank).hex() if order == "label_probability" else ""
    return found, rank + last.id


def read_outcomes(
    database: Database, conditions: Conditions, order: Order
) -> Iterator[PlantOutcome]:
    return map(Plant.outcome, read_plants(database, conditions, order))


def read_plants(database: Database, conditions: Conditions, order: Order) -> Iterator[Plant]:
    """Reads the first page at once, so that an outage is an error and not an empty file."""
    pages = _pages(database, conditions, order)
    return chain(next(pages), chain.from_iterable(pages))


def _pages(database: Database, conditions: Conditions, order: Order) -> Iterator[list[Plant]]:
    cursor = None
    while True:
        found, cursor = read_page(database, conditions, order, cursor, _EXPORT_PAGE, _EXPORT_LEAVES)
        yield found
        if cursor is None:
            return


def _within(database: Database, ids: list[str], max_leaves: int) -> list[str]:
    """The first plants that have so many leaves between them, and at least one."""
    counts = {row.plant_id: row.leaves for row in database.read(_LEAF_COUNTS, {"ids": ids})}
    totals = accumulate(counts.get(plant_id, 0) for plant_id in ids)
    return ids[: max(1, sum(total <= max_leaves for total in totals))]


def _after(order: Order, cursor: str) -> sa.ColumnElement[bool]:
    if order != "label_probability":
        return plants.c.id < cursor if order == "newest" else plants.c.id > cursor
    try:
        [rank] = struct.unpack(">d", bytes.fromhex(cursor[:_RANK_DIGITS]))
    except (ValueError, struct.error):
        raise OptionError("invalid_request", "cursor: it is not from this list") from None
    return sa.tuple_(_LABEL_RANK, plants.c.id) > (rank, cursor[_RANK_DIGITS:])
