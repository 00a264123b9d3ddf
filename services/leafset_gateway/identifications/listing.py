"""A client's identifications, by the page or as one CSV file."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from leafset.exports.formats import MEDIA_TYPES
from leafset.exports.spreadsheet import csv_chunks
from leafset_gateway.access import ClientCaller
from leafset_gateway.context import GatewayContext
from leafset_gateway.identifications.forms import Text
from leafset_gateway.identifications.views import PREFIX, IdentificationSummary, summarise
from leafset_gateway.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from leafset_platform.plants.listing import Order, Selection, own_columns, read_page, read_plants
from leafset_platform.plants.records import PlantRecord, Status
from leafset_platform.plants.review import Reason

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
    selection = Selection(
        caller.client_id,
        order,
        external_id=external_id,
        batch_id=batch_id,
        in_batch=in_batch,
        status=status,
        needs_review=needs_review,
        reason=reason,
        determined=determined,
    )
    if format == "csv":
        outcomes = map(PlantRecord.outcome, read_plants(database, selection))
        return StreamingResponse(
            csv_chunks(outcomes, own_columns(database, selection)),
            media_type=MEDIA_TYPES["csv"],
            headers={"Content-Disposition": 'attachment; filename="identifications.csv"'},
        )
    found, next_cursor = read_page(database, selection, cursor, limit)
    return Page(items=[summarise(plant) for plant in found], next_cursor=next_cursor)
