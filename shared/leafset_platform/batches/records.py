"""Batches as read from SQL. Their counts come from their plants' rows."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from leafset.options import Background, Method
from leafset.results import Notice
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import batches, plants
from leafset_platform.errors import NotFound
from leafset_platform.plants.records import Status
from leafset_platform.plants.review import DETERMINED, NEEDS_REVIEW, REASONS


@dataclass(frozen=True)
class Review:
    """Counts of plants. The four reasons may overlap, and leave out determined plants."""

    needs_review: int
    several_species: int
    unfamiliar: int
    failed: int
    label_disagrees: int
    determined: int


@dataclass(frozen=True)
class Batch:
    """`total`, `done`, `failed` and `cancelled` count plants. `total` is null until unpacked."""

    id: str
    status: Status
    total: int | None
    done: int
    failed: int
    cancelled: int
    review: Review
    error: Notice | None
    warnings: list[Notice]
    filename: str
    columns: list[str]
    model: str
    confidence: float
    method: Method
    background: Background
    external_id: str | None
    metadata: dict[str, Any] | None
    created_at: datetime
    updated_at: datetime


_REVIEW = {
    "needs_review": NEEDS_REVIEW,
    **{str(reason): holds & ~DETERMINED for reason, holds in REASONS.items()},
    "determined": DETERMINED,
}
_COUNTS = sa.select(
    sa.func.count(),
    *(sa.func.count().filter(plants.c.status == each) for each in ("done", "failed", "cancelled")),
    *(sa.func.count().filter(_REVIEW[field.name]) for field in fields(Review)),
).where(plants.c.batch_id == sa.bindparam("batch_id"), ~plants.c.deleted)


def load_batches(database: Database, query: sa.Executable) -> list[Batch]:
    """`query` selects rows of `batches`."""
    rows = database.read(query)
    with database.connection() as connection:
        return [count_batch(connection, row) for row in rows]


def count_batch(connection: sa.Connection, row: Row) -> Batch:
    # Counted after the row was read, so the counts of a batch that is done are complete.
    total, done, failed, cancelled, *review = connection.execute(
        _COUNTS, {"batch_id": row.id}
    ).one()
    return Batch(
        id=row.id,
        status=row.status,
        total=total if row.sealed else None,
        done=done,
        failed=failed,
        cancelled=cancelled,
        review=Review(*review),
        error=Notice(**row.error) if row.error else None,
        warnings=[Notice(**notice) for notice in row.warnings or ()],
        filename=row.filename,
        columns=row.passthrough or [],
        model=row.model_id,
        confidence=row.confidence,
        method=row.method,
        background=row.background,
        external_id=row.external_id,
        metadata=row.metadata,
        created_at=row.created_at,
        updated_at=row.updated_at,
    )


def owned_by(client_id: str) -> sa.ColumnElement[bool]:
    return (batches.c.client_id == client_id) & ~batches.c.deleted


def batch_not_found() -> NotFound:
    return NotFound("batch_not_found", "there is no such batch")
