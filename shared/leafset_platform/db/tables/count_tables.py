"""Counts that would take too long to make on reading. The triggers of migration 0005 keep them.

A null key is stored as "". In PostgreSQL, a key may have several rows, even negative ones, so that
writers never wait for each other: read them with `totals`.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from leafset_platform.db.tables.base import metadata, written_index

VOTE_UNIT = 1e-9
"""Votes are summed as whole numbers, so that taking one back leaves nothing behind."""


def _counts(
    name: str, *texts: str, numbers: Sequence[str] = (), sums: Sequence[str] = ()
) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        *(sa.Column(each, sa.Text, nullable=False) for each in ("client_id", *texts)),
        *(sa.Column(each, sa.Integer, nullable=False) for each in numbers),
        *(sa.Column(each, sa.BigInteger, nullable=False) for each in ("plants", *sums)),
        # Unique in SQLite.
        written_index(f"ix_{name}", "client_id", *texts, *numbers),
    )


plant_counts = _counts(
    "plant_counts",
    *("batch_id", "model_id", "checklist_id", "options"),
    numbers=["state"],
    sums=["votes", "vote_total", "vote_squares"],
)
# By the first species of the answer.
answer_counts = _counts("answer_counts", "species", "family")
# Of determined plants. `shown_model_id` gave the set that the person saw.
name_counts = _counts(
    "name_counts",
    *("species", "shown_model_id"),
    numbers=["in_set", "first_choice", "answered", "with_group"],
)
upload_counts = _counts("upload_counts", "upload_id", "upload_name")
# Of drawn plants: those that wait, and those that had their group's name when named blind.
waiting_counts = _counts("waiting_counts", "month", "model_id")
group_name_counts = _counts("group_name_counts", "group_name", "species")


def total(column: sa.ColumnElement[int], *only: sa.ColumnElement[bool]) -> sa.ColumnElement[int]:
    summed = sa.func.sum(column)
    return sa.cast(sa.func.coalesce(summed.filter(*only) if only else summed, 0), sa.BigInteger)


def totals(counts: sa.Table, *keys: str) -> sa.Select[*tuple[Any, ...]]:
    """The values of these keys that occur, each with its number of `plants`."""
    columns, plants = counts.c[keys], total(counts.c.plants)
    return sa.select(*columns, plants.label("plants")).group_by(*columns).having(plants > 0)
