"""Batches as read from SQL. Their counts come from their plants' rows."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict

from leafset.options import Options
from leafset.results import Notice
from leafset.serialising import Json
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import batches, plants
from leafset_platform.errors import NotFound
from leafset_platform.plants.records import Status
from leafset_platform.plants.review import DETERMINED, NEEDS_REVIEW, REASONS


class Review(BaseModel):
    """Counts of plants. The reasons may overlap, and leave out determined plants."""

    needs_review: int
    several_species: int
    unfamiliar: int
    failed: int
    label_disagrees: int
    determined: int


class Batch(Options):
    """`total`, `done`, `failed` and `cancelled` count plants. `total` is null until unpacked."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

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
    external_id: str | None
    metadata: Json | None
    created_at: datetime
    updated_at: datetime


_COUNTED = {
    **{status: plants.c.status == status for status in ("done", "cancelled")},
    **{str(reason): holds & ~DETERMINED for reason, holds in REASONS.items()},
    "all_failed": plants.c.status == "failed",
    "needs_review": NEEDS_REVIEW,
    "determined": DETERMINED,
}
_COUNTS = sa.select(
    sa.func.count().label("total"),
    *(sa.func.count().filter(holds).label(name) for name, holds in _COUNTED.items()),
).where(plants.c.batch_id == sa.bindparam("batch_id"), ~plants.c.deleted)


def find_batch(database: Database, client_id: str, batch_id: str) -> Batch:
    for row in database.read(
        sa.select(batches).where(batches.c.id == batch_id, owned_by(client_id))
    ):
        with database.connection() as connection:
            return count_batch(connection, row)
    raise batch_not_found()


def list_batches(
    database: Database, client_id: str, external_id: str | None, before: str | None, limit: int
) -> list[Batch]:
    """Newest first, starting after the batch whose id is `before`."""
    query = sa.select(batches).where(owned_by(client_id)).order_by(batches.c.id.desc())
    if external_id is not None:
        query = query.where(batches.c.external_id == external_id)
    if before:
        query = query.where(batches.c.id < before)
    rows = database.read(query.limit(limit))
    with database.connection() as connection:
        return [count_batch(connection, row) for row in rows]


def count_batch(connection: sa.Connection, row: Row) -> Batch:
    # Counted after the row was read, so the counts of a batch that is done are complete.
    counts = connection.execute(_COUNTS, {"batch_id": row.id}).one()
    derived = {
        "total": counts.total if row.sealed else None,
        "done": counts.done,
        "failed": counts.all_failed,
        "cancelled": counts.cancelled,
        "review": counts._asdict(),
        "warnings": row.warnings or [],
        "columns": row.passthrough or [],
        "model": row.model_id,
    }
    return Batch.model_validate(row._asdict() | row.options | derived)


def owned_by(client_id: str) -> sa.ColumnElement[bool]:
    return (batches.c.client_id == client_id) & ~batches.c.deleted


def batch_not_found() -> NotFound:
    return NotFound("batch_not_found", "there is no such batch")
