"""A client's identifications, by the page or as one CSV file."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends
from fastapi.responses import StreamingResponse

from leafset.exports.formats import MEDIA_TYPES
from leafset.exports.spreadsheet import csv_chunks
from leafset_gateway.access import ClientCaller
from leafset_gateway.context import GatewayContext
from leafset_gateway.identifications.views import PREFIX, IdentificationSummary, summarise
from leafset_gateway.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from leafset_platform.plants.listing import (
    Filters,
    Order,
    Selection,
    own_columns,
    read_page,
    read_plants,
)
from leafset_platform.plants.records import PlantRecord

router = APIRouter(prefix=PREFIX, tags=["identifications"])


@router.get(
    "",
    response_model=Page[IdentificationSummary],
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def list_identifications(
    gateway: GatewayContext,
    caller: ClientCaller,
    filters: Annotated[Filters, Depends()],
    order: Order = "newest",
    format: Literal["json", "csv"] = "json",
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Page[IdentificationSummary] | StreamingResponse:
    """List identifications. `format=csv` exports all that match, with no paging."""
    database = gateway.deployment.database
    selection = Selection(client_id=caller.client_id, order=order, **vars(filters))
    if format == "csv":
        outcomes = map(PlantRecord.outcome, read_plants(database, selection))
        return StreamingResponse(
            csv_chunks(outcomes, own_columns(database, selection)),
            media_type=MEDIA_TYPES["csv"],
            headers={"Content-Disposition": 'attachment; filename="identifications.csv"'},
        )
    found, next_cursor = read_page(database, selection, cursor, limit)
    return Page(items=[summarise(plant) for plant in found], next_cursor=next_cursor)
