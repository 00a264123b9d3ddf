"""The client's own plants that look most like one of them."""

from typing import Annotated

from fastapi import APIRouter, Query

from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.paging import Limit
from leafset_gateway.identifications.answers import find_plant
from leafset_gateway.identifications.forms import RecordId
from leafset_gateway.identifications.views import PREFIX
from leafset_platform.similar.search import Similar, find_similar

router = APIRouter(prefix=PREFIX, tags=["identifications"])

BlindByDefault = Annotated[
    bool, Query(description="Leaves out the plants that wait for the audit, as company tells.")
]


@router.get("/{id}/similar")
def get_similar(
    id: RecordId,
    gateway: GatewayContext,
    caller: ClientCaller,
    limit: Limit = 10,
    blind: BlindByDefault = True,
) -> Similar:
    """Your most similar plants, and the names of the most similar ones that are determined.

    Among thousands of plants, an index may miss a close one. Plants are compared only if their
    models read images alike, so identify older batches again after a change of encoder.
    """
    plant = find_plant(gateway.deployment, caller, id)
    return find_similar(gateway.deployment, plant, limit, blind)
