"""Batches as read from SQL. Their counts come from their plants' rows."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field, create_model

from leafset.calibration.unknown_share import Votes
from leafset.options import Options
from leafset.results.result import Notice
from leafset.results.review import PUBLIC_NAMES
from leafset.serialising import Json
from leafset_platform.checklists.records import ChecklistReport, missing_warning, report_on
from leafset_platform.checklists.shortlists import Shortlists
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import batches, plants
from leafset_platform.db.tables.count_tables import VOTE_UNIT, plant_counts, total
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound, Outage
from leafset_platform.plants.counts import counted_in, states_with
from leafset_platform.plants.provisional import ShareBasis, as_read, basis_shown
from leafset_platform.plants.records import Status
from leafset_platform.plants.review import (
    DETERMINED,
    Condition,
    Standing,
    read_cohorts,
    standing_with,
)

_REVIEW_COUNTS: dict[str, Any] = dict.fromkeys(
    ("needs_review", *PUBLIC_NAMES, "labels_to_confirm", "determined", "audit_pending"), int
)
_KEPT_BY_RESTART = ("total", "determined", "audit_pending")
Review = create_model(
    "Review",
    __doc__="Counts of plants. The reasons may overlap, and leave out determined plants.",
    **_REVIEW_COUNTS,
)


class ShareEstimated(BaseModel):
    estimated_unknown_share: float | None = Field(
        description="From the images. Null if the plants are few or the model cannot tell."
    )
    unknown_share_interval: tuple[float, float] | None = Field(description="At 95%.")


class Batch(ShareEstimated, ChecklistReport, Options):
    """`total`, `done`, `failed` and `cancelled` count plants. `total` is null until unpacked."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    id: str
    status: Status
    total: int | None
    done: int
    failed: int
    cancelled: int
    accepted: int = Field(description="Plants whose decision is accept.")
    accepted_genus: int = Field(description="Other plants, whose accepted taxon is a genus.")
    accepted_family: int
    review: Review  # type: ignore[valid-type]
    unknown_share: float = Field(description="The share that its answers assume.")
    unknown_share_basis: ShareBasis = Field(description="While `provisional`, none is accepted.")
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


def find_batch(
    deployment: Deployment, client_id: str, batch_id: str, *, blind: bool = False, **changes: object
) -> Batch:
    """With changes to its options, the counts are those that its plants would then give.

    If `blind`, the counts that tell of answers leave out the plants that wait for the audit.
    """
    row = find_batch_row(deployment.database, client_id, batch_id)
    with deployment.database.connection() as connection:
        return count_batch(connection, deployment.shortlists, row, blind=blind, **changes)


def find_batch_row(database: Database, client_id: str, batch_id: str) -> Row:
    for row in database.read(
        sa.select(batches).where(batches.c.id == batch_id, owned_by(client_id))
    ):
        return row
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
        counts = _stored_counts(connection, client_id, [row.id for row in rows])
    return [_described(deployment.shortlists, row, counts[row.id], {}) for row in rows]


def count_batch(
    connection: sa.Connection,
    shortlists: Shortlists | None,
    row: Row,
    *,
    blind: bool = False,
    **changes: object,
) -> Batch:
    """Without `shortlists`, what only the model can tell is left out."""
    # Counted after the row was read, so the counts of a batch that is done are complete.
    counts = _stored_counts(connection, row.client_id, [row.id], blind)[row.id]
    if shortlists and changes:
        members = (plants.c.batch_id == row.id, ~plants.c.deleted)
        cohorts = read_cohorts(
            connection, shortlists.model_of, counted_in(row.client_id, row.id), *members
        )
        if (standing := standing_with(changes, cohorts)).is_recut:
            recut = (sa.func.count().filter(its).label(x) for x, its in _counted(standing).items())
            found = connection.execute(sa.select(*recut).where(*members), {"blind": blind})
            counts |= found.one()._asdict()
    return _described(shortlists, row, counts, changes)


def _described(
    shortlists: Shortlists | None, row: Row, counts: Mapping[str, int], changes: Json
) -> Batch:
    if is_restarting(row):
        # The answers and votes that are left are the old model's.
        counts = {name: its if name in _KEPT_BY_RESTART else 0 for name, its in counts.items()}
    stored, votes = Options(**row.options), _votes(counts)
    options = as_read(stored, changes)
    kept = row.share_basis if options.unknown_share == stored.unknown_share else None
    basis = basis_shown(options, kept)
    model = estimate = None
    if shortlists and (votes.plants or row.checklist_id):
        # A batch can be read, and can end, while its model's file is out of reach.
        with suppress(Outage):
            model = shortlists.model_of(row.model_id, row.checklist_id)
    if model and votes.plants:
        estimate = model.estimate_unknown_share(votes)
    too_low = estimate.warning(options.assumed_share) if estimate and basis == "given" else None
    cautions = (too_low, missing_warning(model))
    derived = {
        "unknown_share": options.assumed_share,
        "unknown_share_basis": basis,
        "total": counts["total"] if row.sealed else None,
        "failed": counts["all_failed"],
        **{name: counts[name] for name in ("done", "cancelled")},
        **{name: counts[name] for name in ("accepted", "accepted_genus", "accepted_family")},
        "review": counts,
        "estimated_unknown_share": estimate and estimate.share,
        "unknown_share_interval": estimate and estimate.interval,
        "warnings": [*(row.warnings or ()), *filter(None, cautions)],
        "columns": row.passthrough or [],
        "field_headers": row.field_headers_read,
        "model": row.model_id,
        **report_on(model),
    }
    return Batch.model_validate(row._asdict() | options.model_dump() | derived)


def count_votes(connection: sa.Connection, row: Row) -> Votes:
    return _votes(_stored_counts(connection, row.client_id, [row.id])[row.id])


def _votes(counts: Mapping[str, int]) -> Votes:
    total, squares = (counts[name] * VOTE_UNIT for name in ("vote_total", "vote_squares"))
    return Votes(counts["votes"], total, squares)


def _stored_counts(
    connection: sa.Connection, client_id: str, ids: Sequence[str], blind: bool = False
) -> dict[str, dict[str, int]]:
    terms = {"client_id": client_id, "ids": ids, "blind": blind}
    found = connection.execute(_STORED_COUNTS, terms)
    names = list(found.keys())[1:]
    counted = {batch_id: dict(zip(names, its, strict=True)) for batch_id, *its in found}
    return {batch_id: counted.get(batch_id) or dict.fromkeys(names, 0) for batch_id in ids}


def _counted(standing: Standing) -> dict[str, Condition]:
    shown = ~(plants.c.audit_pending & sa.bindparam("blind", type_=sa.Boolean))
    telling = {
        "accepted": standing.accepted,
        "accepted_genus": (standing.accepted_rank == "genus") & ~standing.accepted,
        "accepted_family": (standing.accepted_rank == "family") & ~standing.accepted,
        **{name: standing.reasons[name] & ~DETERMINED for name in PUBLIC_NAMES},
        "needs_review": standing.needs_review,
        "labels_to_confirm": standing.label_to_confirm,
        "determined": DETERMINED,
    }
    return {
        **{status: plants.c.status == status for status in ("done", "cancelled")},
        "all_failed": plants.c.status == "failed",
        "audit_pending": plants.c.audit_pending,
        **{name: holds & shown for name, holds in telling.items()},
    }


def _summing_states() -> sa.Executable:
    counts, asked = plant_counts.c, _counted(Standing())
    scope = (counts.client_id == sa.bindparam("client_id")) & counts.batch_id.in_(
        sa.bindparam("ids", expanding=True)
    )
    states = states_with(scope, asked)
    # Under another checklist, a vote means something else.
    its_list = sa.select(sa.func.coalesce(batches.c.checklist_id, ""))
    its_list = its_list.where(batches.c.id == counts.batch_id)
    same_list = counts.checklist_id == its_list.scalar_subquery()
    query = sa.select(
        counts.batch_id,
        total(counts.plants).label("total"),
        *(total(counts.plants, states.c[name]).label(name) for name in asked),
        *(total(counts[x], same_list).label(x) for x in ("votes", "vote_total", "vote_squares")),
    )
    query = query.outerjoin_from(plant_counts, states, states.c.state == counts.state)
    return query.where(scope).group_by(counts.batch_id)


# Built once, as clients poll it.
_STORED_COUNTS = _summing_states()


def is_restarting(batch: Row) -> bool:
    """It is being identified again, and some of its plants still have their old results."""
    return bool(batch.change) and batch.change["kind"] == "reidentify"


def owned_by(client_id: str) -> sa.ColumnElement[bool]:
    return (batches.c.client_id == client_id) & ~batches.c.deleted


def batch_not_found() -> NotFound:
    return NotFound("batch_not_found", "there is no such batch")
