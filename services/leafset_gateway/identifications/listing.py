"""A client's identifications, newest first, by the page or as one CSV file."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Annotated, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from leafset.exports.formats import MEDIA_TYPES
from leafset.exports.spreadsheet import csv_chunks
from leafset_gateway.access import ClientCaller
from leafset_gateway.context import GatewayContext
from leafset_gateway.identifications.forms import Text
from leafset_gateway.identifications.views import PREFIX, IdentificationSummary, summarise
from leafset_gateway.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from leafset_platform.database import Database
from leafset_platform.records import NEEDS_REVIEW, Plant, Status, has_status, load_plants
from leafset_platform.tables import plants

router = APIRouter(prefix=PREFIX, tags=["identifications"])

Conditions = Sequence[sa.ColumnElement[bool]]

_EXPORT_PAGE = 100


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
    status: Status | None = None,
    needs_review: bool | None = None,
    format: Literal["json", "csv"] = "json",
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Page[IdentificationSummary] | StreamingResponse:
    """List identifications, newest first. `format=csv` exports all that match, with no paging."""
    database = gateway.deployment.database
    conditions = [plants.c.client_id == caller.client_id, ~plants.c.deleted]
    if external_id is not None:
        conditions.append(plants.c.external_id == external_id)
    if batch_id is not None:
        conditions.append(plants.c.batch_id == batch_id)
    if status is not None:
        conditions.append(has_status(status))
    if needs_review is not None:
        conditions.append(NEEDS_REVIEW if needs_review else ~NEEDS_REVIEW)
    if format == "csv":
        return _export(database, conditions)
    found, next_cursor = _page(database, conditions, cursor, limit)
    return Page(items=[summarise(plant) for plant in found], next_cursor=next_cursor)


def _page(
    database: Database, conditions: Conditions, cursor: str | None, limit: int
) -> tuple[list[Plant], str | None]:
    query = sa.select(plants.c.id).where(*conditions).order_by(plants.c.id.desc()).limit(limit + 1)
    ids = [row.id for row in database.read(query.where(plants.c.id < cursor) if cursor else query)]
    return load_plants(database, ids[:limit]), ids[limit - 1] if len(ids) > limit else None


def _pages(database: Database, conditions: Conditions) -> Iterator[list[Plant]]:
    found, cursor = _page(database, conditions, None, _EXPORT_PAGE)
    yield found
    while cursor:
        found, cursor = _page(database, conditions, cursor, _EXPORT_PAGE)
        yield found


def _export(database: Database, conditions: Conditions) -> StreamingResponse:
    # Plants of one batch share their columns, so one plant of each gives the header.
    samples = sa.select(sa.func.min(plants.c.id)).where(*conditions).group_by(plants.c.batch_id)
    rows = database.read(
        sa.select(plants.c.passthrough).where(plants.c.id.in_(samples.correlate(None)))
    )
    columns = list(dict.fromkeys(name for row in rows for name in row.passthrough or ()))
    outcomes = (plant.outcome() for plant in chain.from_iterable(_pages(database, conditions)))
    return StreamingResponse(
        csv_chunks(outcomes, columns),
        media_type=MEDIA_TYPES["csv"],
        headers={"Content-Disposition": 'attachment; filename="identifications.csv"'},
    )
