"""A worker owns leaves, a batch or a webhook for as long as it renews their lease.

Each of these tables has two columns for it. `lease` holds the owner's token, and `due` the time at
which the lease runs out or, without one, from which the row waits for a worker.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import cast

import sqlalchemy as sa

from leafset_platform.db.database import Clock, Database, Parameters, Row
from leafset_platform.db.locks import in_lock_order

MAX_CRASHES = 3

Changes = Mapping[str, object]

_LATER = Clock() + sa.bindparam("seconds", type_=sa.Double)


def claiming(rows: sa.Update) -> sa.Update:
    """The statement for `Leases.claim`. `rows` chooses them, and returns at least their `id`."""
    return rows.values(lease=sa.bindparam("token"), due=_LATER)


@dataclass(frozen=True)
class Lease:
    table: sa.Table
    token: str
    rows: Sequence[Row]

    @property
    def held(self) -> sa.ColumnElement[bool]:
        """Matches the rows that are still held, so a worker that lost them changes nothing."""
        columns = self.table.c
        return columns.id.in_([row.id for row in self.rows]) & (columns.lease == self.token)


class Leases:
    """The leases that one process holds."""

    def __init__(self, database: Database, seconds: float) -> None:
        self._database = database
        self._seconds = seconds
        self._held: dict[str, Lease] = {}

    @contextmanager
    def claim(self, statement: sa.Update, **parameters: object) -> Iterator[Lease]:
        """The lease has no rows if another worker was first. It is renewed while the block runs."""
        token = secrets.token_hex(12)
        terms = {**parameters, "token": token, "seconds": self._seconds}
        rows = sorted(self._database.write(statement, terms), key=lambda row: row.id)
        self._held[token] = lease = Lease(cast(sa.Table, statement.table), token, rows)
        try:
            yield lease
        finally:
            del self._held[token]

    def held_in(self, table: sa.Table) -> list[Row]:
        return [
            row for each in list(self._held.values()) if each.table is table for row in each.rows
        ]

    def renew(self) -> None:
        for lease in list(self._held.values()):
            ids = [row.id for row in lease.rows]
            terms = {"ids": ids, "token": lease.token, "seconds": self._seconds}
            self._database.write(_renewing(lease.table), terms)

    def commit(self, lease: Lease, changes: Mapping[str, Changes], due_in: float = 0) -> None:
        """Changes the rows with these ids if they are still held, and lets go. Safe to repeat."""
        terms = {"lease": None, "token": lease.token, "seconds": due_in}
        alike: dict[frozenset[str], list[Parameters]] = defaultdict(list)
        for row_id, values in sorted(changes.items()):
            alike[frozenset(values)].append({**values, **terms, "row_id": row_id})
        for rows in alike.values():
            self._database.write(_committing(lease.table), rows)


@cache
def _renewing(table: sa.Table) -> sa.Update:
    held = table.c.id.in_(sa.bindparam("ids")) & (table.c.lease == sa.bindparam("token"))
    # A locked row is left for the next heartbeat, so that it holds up no other lease.
    return table.update().where(in_lock_order(table, held, skip_locked=True)).values(due=_LATER)


@cache
def _committing(table: sa.Table) -> sa.Update:
    held = (table.c.id == sa.bindparam("row_id")) & (table.c.lease == sa.bindparam("token"))
    return table.update().where(held).values(due=_LATER)
