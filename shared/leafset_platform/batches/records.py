"""Batches as read from SQL. Their counts come from their plants' rows."""

from contextlib import suppress
from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from leafset.model.unknown_share import Votes
from leafset.options import Options
from leafset.results import Notice
from leafset.serialising import Json
from leafset_platform.db.database import Row
from leafset_platform.db.tables import batches, plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound, Outage
from leafset_platform.models.lifecycle import ModelRegistry
from leafset_platform.plants.records import Status
from leafset_platform.plants.review import DETERMINED, Cohort, Standing, standing_with


class Review(BaseModel):
    """Counts of plants. The reasons may overlap, and leave out determined plants."""

    needs_review: int
    several_species: int
    unfamiliar: int
    failed: int
    label_disagrees: int
    not_accepted: int
    other_species: int
    conflicting_labels: int
    leaf_failed: int
    reopened: int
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
    accepted: int = Field(description="Plants whose decision is accept.")
    review: Review
    estimated_unknown_share: float | None = Field(
        description="From its images. Null if the plants are few or the model cannot tell."
    )
    unknown_share_interval: tuple[float, float] | None = Field(description="At 95%.")
    error: Notice | None
    warnings: list[Notice]
    filename: str
    columns: list[str]
    field_headers: dict[str, str] | None = Field(
        description="Which header was read as which field. Null until unpacking has begun."
    )
    model: str
    external_id: str | None
    metadata: Json | None
    created_at: datetime
    updated_at: datetime


def find_batch(deployment: Deployment, client_id: str, batch_id: str, **changes: object) -> Batch:
    """With changes to its options, the counts are those that its plants would then give."""
    query = sa.select(batches).where(batches.c.id == batch_id, owned_by(client_id))
    for row in deployment.database.read(query):
        with deployment.database.connection() as connection:
            return count_batch(connection, deployment.models, row, **changes)
    raise batch_not_found()


def list_batches(
    deployment: Deployment, client_id: str, external_id: str | None, before: str | None, limit: int
) -> list[Batch]:
    """Newest first, starting after the batch whose id is `before`."""
    query = sa.select(batches).where(owned_by(client_id)).order_by(batches.c.id.desc())
    if external_id is not None:
        query = query.where(batches.c.external_id == external_id)
    if before:
        query = query.where(batches.c.id < before)
    rows = deployment.database.read(query.limit(limit))
    with deployment.database.connection() as connection:
        return [count_batch(connection, deployment.models, row) for row in rows]


def count_batch(
    connection: sa.Connection, models: ModelRegistry | None, row: Row, **changes: object
) -> Batch:
    """Without `models`, the unknown share is not estimated."""
    stored = Options(**row.options)
    options, query = stored.changed(**changes), _STORED_COUNTS
    if models and changes:
        cohort = Cohort(sa.true(), models.load(row.model_id), stored)
        query = _counts(standing_with(changes, [cohort]))
    # Counted after the row was read, so the counts of a batch that is done are complete.
    counts = connection.execute(query, {"batch_id": row.id}).one()
    estimate = None
    if models and counts.votes:
        # A batch can be read, and can end, while its model's file is out of reach.
        with suppress(Outage):
            votes = Votes(counts.votes, counts.vote_total, counts.vote_squares)
            estimate = models.load(row.model_id).estimate_unknown_share(votes)
    too_low = estimate and estimate.warning(options.unknown_share)
    derived = {
        "total": counts.total if row.sealed else None,
        "done": counts.done,
        "failed": counts.all_failed,
        "cancelled": counts.cancelled,
        "accepted": counts.accepted,
        "review": counts._asdict(),
        "estimated_unknown_share": estimate and estimate.share,
        "unknown_share_interval": estimate and estimate.interval,
        "warnings": [*(row.warnings or ()), *filter(None, [too_low])],
        "columns": row.passthrough or [],
        "field_headers": row.field_headers_read,
        "model": row.model_id,
    }
    return Batch.model_validate(row._asdict() | options.model_dump() | derived)


def _counts(standing: Standing) -> sa.Executable:
    counted = {
        **{status: plants.c.status == status for status in ("done", "cancelled")},
        "all_failed": plants.c.status == "failed",
        "accepted": standing.accepted,
        **{str(name): holds & ~DETERMINED for name, holds in standing.reasons.items()},
        "needs_review": standing.needs_review,
        "determined": DETERMINED,
    }
    vote = plants.c.margin_vote
    return sa.select(
        sa.func.count().label("total"),
        *(sa.func.count().filter(holds).label(name) for name, holds in counted.items()),
        sa.func.count(vote).label("votes"),
        sa.func.sum(vote).label("vote_total"),
        sa.func.sum(vote * vote).label("vote_squares"),
    ).where(plants.c.batch_id == sa.bindparam("batch_id"), ~plants.c.deleted)


# Built once, as clients poll it.
_STORED_COUNTS = _counts(Standing())


def owned_by(client_id: str) -> sa.ColumnElement[bool]:
    return (batches.c.client_id == client_id) & ~batches.c.deleted


def batch_not_found() -> NotFound:
    return NotFound("batch_not_found", "there is no such batch")
