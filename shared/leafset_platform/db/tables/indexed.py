"""Expressions that have an index. It serves only queries that spell them alike, with no values."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

LONGEST_KEY = 255
"""In characters. PostgreSQL would refuse a row whose entry in an index is too long."""
GROUP_SPAN = 999_999_999
"""The room for each group in the order of groups."""


def opaque(conditions: Iterable[sa.ColumnElement[bool]]) -> sa.ColumnElement[bool]:
    """They are tested in their order, and no index is chosen for them."""
    return sa.case((sa.and_(*conditions), sa.true()), else_=sa.false())


def owned_by(owner: sa.ColumnElement[str], owner_id: str) -> sa.ColumnElement[bool]:
    """For queries that order by the owner first, which then only its indexes can serve.

    After `=`, PostgreSQL would drop the owner from the order, and might walk through all ids.
    """
    return owner.in_([owner_id, owner_id])


class _ByDialect(FunctionElement[Any]):
    inherit_cache = True


@compiles(_ByDialect)
def _spelled(element: _ByDialect, compiler: SQLCompiler, **_: object) -> str:
    for_sqlite, for_postgresql = element.clauses
    return str(for_sqlite if compiler.dialect.name == "sqlite" else for_postgresql)


def _json_text(column: str, *path: str | int) -> sa.ColumnElement[Any]:
    steps = "".join(f"[{x}]" if isinstance(x, int) else f".{x}" for x in path)
    # PostgreSQL reads no part of a document that has a NUL anywhere.
    readable = rf"CAST(replace(CAST({column} AS TEXT), '\u0000', '\u0020') AS JSON)"
    found = (
        f"json_extract({column}, '${steps}')",
        f"{readable} #>> '{{{','.join(map(str, path))}}}'",
    )
    return _ByDialect(*(sa.literal_column(f"substr({x}, 1, {LONGEST_KEY})") for x in found))


def _is_false(column: str, *path: str) -> sa.ColumnElement[bool]:
    return _json_text(column, *path).in_([sa.literal_column("'0'"), sa.literal_column("'false'")])


def _rank(value: str) -> sa.ColumnElement[float]:
    """Plants that have none come last."""
    return sa.literal_column(f"coalesce({value}, 1e30)", sa.Double)


_FACTS = (
    *("status = 'queued'", "status = 'done'", "status = 'failed'", "deleted"),
    *("accepted", "accepted_rank = 'species'", "accepted_rank = 'genus'"),
    *("accepted_rank = 'family'", "several_species", "unfamiliar", "label_disagrees"),
    *("other_species", "conflicting_labels", "leaf_failed", "leaves_disagree"),
    *("unlisted_species", "name_check IS NULL", "label_probability IS NULL"),
    *("label_probability > 0.5", "label_fits_group", "determined_at IS NULL", "reopened"),
    *("audit_pending", "batch_id IS NULL"),
)
_BITS = " + ".join(f"CASE WHEN {x} THEN {1 << bit} ELSE 0 END" for bit, x in enumerate(_FACTS))
STATE = sa.literal_column(f"({_BITS})", sa.Integer)
"""All that a review asks of a plant. Few states occur, and one plant can answer for each."""

FIRST_SPECIES = _json_text("result", "confidence_set", 0, "species")
OBSERVER = _json_text("observation", "observer")
RANKS = {
    "label_probability": _rank("label_probability"),
    "label_rank": _rank("CAST(label_rank AS DOUBLE PRECISION)"),
    "group": _rank(f"CAST(group_number AS DOUBLE PRECISION) * {GROUP_SPAN} + group_rank"),
}
# Trimming every character but the slash leaves the folders.
_AFTER_FOLDERS = "length(rtrim(filename, replace(filename, '/', ''))) + 1"
FILE_NAME = sa.literal_column(f"substr(filename, {_AFTER_FOLDERS}, {LONGEST_KEY})", sa.Text)
MISSED = sa.case(
    (
        _is_false("naming", "score", "covered") | _is_false("naming", "score", "taxon_right"),
        sa.literal_column("1"),
    ),
    else_=sa.literal_column("0"),
)
"""1 for an audit whose set lacked the name, or whose accepted taxon was wrong."""
