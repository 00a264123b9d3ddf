"""A client's identifications, by the page or as one CSV file."""

from typing import Annotated, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from leafset.exports.formats import MEDIA_TYPES
from leafset.exports.spreadsheet import csv_chunks
from leafset_gateway.access import ClientCaller
from leafset_gateway.context import GatewayContext
from leafset_gateway.identifications.forms import Text
from leafset_gateway.identifications.pages import Conditions, Order, read_outcomes, read_page
from leafset_gateway.identifications.views import PREFIX, IdentificationSummary, summarise
from leafset_gateway.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from leafset_platform.db.database import Database
from leafset_platform.db.tables import plants
from leafset_platform.plants.records import Status, has_status
from leafset_platform.plants.review import DETERMINED, NEEDS_REVIEW, REASONS, Reason

router = APIRouter(prefix=PREFIX, tags=["identifications"])


@router.get(
    "",
    response_model=Page[IdentificationSummary],
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def list_identifications(
    gateway: GatewayContext,
    caller: ClientCaller,
    external_id: Annotated[Text | None, Query()] = None,
    batch_id: Annotated[Text | None, Query()] = None,
    in_batch: bool | None = None,
    status: Status | None = None,
    needs_review: bool | None = None,
    reason: Reason | None = None,
    determined: bool | None = None,
    order: Order = "newest",
    format: Literal["json", "csv"] = "json",
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Page[IdentificationSummary] | StreamingResponse:
    """List identifications. `format=csv` exports all that match, with no paging."""
    database = gateway.deployment.database
    conditions = [plants.c.client_id == caller.client_id, ~plants.c.deleted]
    if external_id is not None:
        conditions.append(plants.c.external_id == external_id)
    if batch_id is not None:
        conditions.append(plants.c.batch_id == batch_id)
    if in_batch is not None:
        conditions.append(
            plants.c.batch_id.is_not(None) if in_batch else plants.c.batch_id.is_(None)
        )
    if status is not None:
        conditions.append(has_status(status))
    if needs_review is not None:
        conditions.append(NEEDS_REVIEW if needs_review else ~NEEDS_REVIEW)
    if reason is not None:
        conditions.append(REASONS[reason])
    if determined is not None:
        conditions.append(DETERMINED if determined else ~DETERMINED)
    if format == "csv":
        return _export(database, conditions, order)
    found, next_cursor = read_page(database, conditions, order, cursor, limit)
    return Page(items=[summarise(plant) for plant in found], next_cursor=next_cursor)


def _export(database: Database, conditions: Conditions, order: Order) -> StreamingResponse:
    # Plants of one batch share their columns, so one plant of each gives the header.
    samples = sa.select(sa.func.min(plants.c.id)).where(*conditions).group_by(plants.c.batch_id)
    rows = database.read(
        sa.select(plants.c.passthrough).where(plants.c.id.in_(samples.correlate(None)))
    )
    columns = list(dict.fromkeys(name for row in rows for name in row.passthrough or ()))
    return StreamingResponse(
        csv_chunks(read_outcomes(database, conditions, order), columns),
        media_type=MEDIA_TYPES["csv"],
        headers={"Content-Disposition": 'attachment; filename="identifications.csv"'},
    )
