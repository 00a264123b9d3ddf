"""Grows a client's plants to any number, by copying their rows inside the database."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from leafset_platform.db.database import Database
from leafset_platform.db.tables import batches, leaves, plants
from leafset_platform.db.tables.audit_tables import audits
from leafset_platform.db.tables.likeness_tables import groupings, likenesses

_PLANTS_PER_STEP = 5000
# A real id begins with its time. A clone's begins with zeros and the number of its copy.
_ZEROS, _FIRST_COPY, _FIRST_REAL_ID = "0000", 10**6, "0001"

Values = Mapping[str, Any]


def clone_plants(
    database: Database,
    client_id: str,
    count: int,
    batch_size: int = 100_000,
    *,
    lean: bool = False,
    alike: bool = True,
) -> list[str]:
    """Adds about `count` copies of the client's finished plants. Gives the new batches' ids.

    The clones share the originals' images, and are older. Those of a batch's plants fill copies of
    that batch, with about `batch_size` in each. If `lean`, only the first and last 5,000 have
    features and evidence, which are three quarters of the bytes. Unless `alike`, none has a
    likeness.
    """
    is_seed = (plants.c.client_id == client_id) & (plants.c.id > _FIRST_REAL_ID) & ~plants.c.deleted
    seeds = database.read(sa.select(*plants.c["id", "batch_id"]).where(is_seed))
    [(latest,)] = database.read(
        sa.select(sa.func.max(plants.c.id)).where(plants.c.id < _FIRST_REAL_ID)
    )
    first = int(latest[len(_ZEROS) :][:7]) + 1 if latest else _FIRST_COPY
    end = first + round(count / len(seeds))
    per_batch, per_step = (max(1, size // len(seeds)) for size in (batch_size, _PLANTS_PER_STEP))
    with database.connection() as connection:
        connection.detach()
        if database.is_sqlite:
            for pragma in ("synchronous=OFF", "cache_size=-300000", "secure_delete=OFF"):
                connection.exec_driver_sql(f"PRAGMA {pragma}")
        made = []
        for opening in range(first, end, per_batch):
            closing = min(opening + per_batch, end)
            for batch_id in {seed.batch_id for seed in seeds} - {None}:
                members = sum(seed.batch_id == batch_id for seed in seeds) * (closing - opening)
                made.append(_clone_batch(connection, batch_id, opening, members))
            for start in range(opening, closing, per_step):
                copies = range(start, min(start + per_step, closing))
                is_lean = lean and first + per_step <= start < end - per_step
                ids = [seed.id for seed in seeds]
                _clone(connection, ids, copies, opening, per_batch, is_lean, alike)
    return made


def _clone_batch(connection: sa.Connection, batch_id: str, copy: int, members: int) -> str:
    new_id = f"{_ZEROS}{copy}{batch_id[len(_ZEROS) :]}"
    own: Values = {"id": sa.literal(new_id), "idempotency_key": sa.null()}
    _insert(connection, batches, {**own, "unpacked": sa.literal(members)}, batches.c.id == batch_id)
    _insert(connection, groupings, own, groupings.c.id == batch_id)
    return new_id


def _clone(
    connection: sa.Connection,
    seeds: list[str],
    copies: range,
    opening: int,
    of: int,
    lean: bool,
    alike: bool,
) -> None:
    """`opening` is the first of the `of` copies that share a batch."""
    numbers = sa.select(sa.literal(copies[0]).label("n")).cte("numbers", recursive=True)
    numbers = numbers.union_all(sa.select(numbers.c.n + 1).where(numbers.c.n < copies[-1]))
    number = sa.cast(numbers.c.n, sa.Text)

    def renamed(
        column: sa.ColumnElement[str], copy: sa.ColumnElement[str] | str = number
    ) -> sa.ColumnElement[str]:
        return sa.literal(_ZEROS).concat(copy).concat(sa.func.substr(column, len(_ZEROS) + 1))

    def spread(rank: sa.ColumnElement[int]) -> sa.ColumnElement[int]:
        return (rank - 1) * of + numbers.c.n - opening + 1

    def insert(table: sa.Table, plant_id: str, own: Values) -> None:
        own = {plant_id: renamed(table.c[plant_id]), "idempotency_key": sa.null(), **own}
        _insert(connection, table, own, table.c[plant_id].in_(seeds), numbers)

    used = sa.func.replace(
        sa.cast(plants.c.used_leaves, sa.Text), f'"{seeds[0][: len(_ZEROS)]}', f'"{_ZEROS}' + number
    )
    of_plants = {
        "batch_id": renamed(plants.c.batch_id, str(opening)),
        "external_id": number + "-" + plants.c.external_id,
        "keywords": number + "-" + plants.c.keywords,
        "used_leaves": used if connection.dialect.name == "sqlite" else sa.cast(used, sa.JSON),
        **{name: spread(plants.c[name]) for name in ("group_rank", "label_rank")},
    }
    file_name = sa.func.replace(leaves.c.filename, ".", "-" + number + ".")
    unread = dict.fromkeys(("features", "evidence") if lean else (), sa.null())
    insert(plants, "id", of_plants)
    insert(leaves, "plant_id", {"id": renamed(leaves.c.id), "filename": file_name, **unread})
    if alike:
        # In cells of their own, as a worker would otherwise spend minutes on filing them.
        insert(likenesses, "id", {"cell": -numbers.c.n})
    insert(audits, "plant_id", {"place": audits.c.place + number})


def _insert(
    connection: sa.Connection,
    table: sa.Table,
    own: Values,
    originals: sa.ColumnElement[bool],
    numbers: sa.CTE | None = None,
) -> None:
    rows = sa.select(*(own.get(column.name, column) for column in table.c)).where(originals)
    if numbers is not None:
        rows = rows.join_from(numbers, table, sa.true()).order_by(numbers.c.n, *table.primary_key)
    connection.execute(table.insert().from_select(list(table.c), rows))
