"""Choosing the determined plants to export."""

from datetime import UTC, date, datetime, time
from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Query, Response

from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.downloads import Download
from leafset_gateway.training_set.archive import is_trainable, training_zip
from leafset_platform.clients.submissions import Text
from leafset_platform.errors import NotFound
from leafset_platform.plants.listing import Selection, own_columns, read_plants
from leafset_platform.taxonomy.records import taxonomy_of

router = APIRouter(prefix="/v1/training-set", tags=["models"])


@router.get("", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
def get_training_set(
    gateway: GatewayContext,
    caller: ClientCaller,
    batch_id: Annotated[Text | None, Query()] = None,
    since: Annotated[date | None, Query(description="Determined on this day or later.")] = None,
    before: Annotated[date | None, Query(description="Determined before this day.")] = None,
) -> Response:
    """This client's determined plants, as a zip that `leafset train` reads. Days are in UTC."""
    selection = Selection(
        client_id=caller.client_id,
        batch_id=batch_id,
        determined=True,
        without_audit_pending=True,
        determined_since=datetime.combine(since, time(), UTC) if since else None,
        determined_before=datetime.combine(before, time(), UTC) if before else None,
    )
    determined = (
        plant
        for plant in read_plants(gateway.deployment.database, selection)
        if plant.determined_species and any(map(is_trainable, plant.leaves))
    )
    first = next(determined, None)
    if first is None:
        raise NotFound("nothing_determined", "no plant with a usable leaf has been given a species")
    columns = own_columns(gateway.deployment.database, selection)
    taxonomy = taxonomy_of(gateway.deployment.database, caller.client_id)
    chunks = training_zip(gateway.deployment, chain([first], determined), columns, taxonomy)
    return Download(gateway, chunks, "training-set.zip", "application/zip")
