"""Reading a batch's groups."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import Base64Bytes, BaseModel, Field

from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.paging import Cursor, Limit, Page
from leafset_gateway.identifications.forms import RecordId
from leafset_gateway.identifications.similar import BlindByDefault
from leafset_platform.groups.records import PLANTS_PER_PAGE, Group, Grouping, Groups
from leafset_platform.plants.cards import Card
from leafset_platform.plants.listing import LARGEST_NUMBER
from leafset_platform.queue.names import SETTLING

router = APIRouter(prefix="/v1/batches/{id}", tags=["groups"])

GroupNumber = Annotated[int, Path(ge=1, le=LARGEST_NUMBER)]
_NumberCursor = Annotated[
    str, Query(pattern=r"^[0-9]{1,9}$", description="`next_cursor` of the last page.")
]
_WAIT_SECONDS = 10


class GroupPage(Page[Group], Grouping):
    pass


class Likeness(BaseModel):
    id: str
    vector: Base64Bytes = Field(description="Little-endian floats of 16 bits, in Base64.")


@router.get("/groups")
async def list_groups(
    id: RecordId,
    gateway: GatewayContext,
    caller: ClientCaller,
    cursor: _NumberCursor = "0",
    limit: Limit = 200,
    blind: BlindByDefault = True,
) -> GroupPage:
    """The plants that look like one species, in groups. A page ends before its 501st plant.

    Groups keep their numbers as plants change, unless over a tenth of the plants have none, as
    after `reidentify`. If grouping crashes three times, the batch ends without it.
    """
    deployment = gateway.deployment
    with gateway.watch(id) as watch:
        groups = await asyncio.to_thread(Groups, deployment, caller.client_id, id, blind)
        state = await asyncio.to_thread(groups.state)
        if state.status == "pending" and groups.batch.status not in ("queued", "running"):
            # It was cancelled just now, or is one of many that an earlier release stored.
            await asyncio.to_thread(deployment.broker.send, SETTLING, id)
            async for _ in watch.chances(_WAIT_SECONDS):
                if (state := await asyncio.to_thread(groups.state)).status != "pending":
                    break
    if state.status == "pending":
        return GroupPage(**vars(state), items=[], next_cursor=None)
    items, last = await asyncio.to_thread(groups.page, int(cursor), limit)
    return GroupPage(**vars(state), items=items, next_cursor=str(last) if last else None)


@router.get("/groups/{number}/plants")
def list_group_plants(
    id: RecordId,
    number: GroupNumber,
    gateway: GatewayContext,
    caller: ClientCaller,
    cursor: _NumberCursor = "0",
    limit: Annotated[int, Query(ge=1, le=PLANTS_PER_PAGE)] = PLANTS_PER_PAGE,
    blind: BlindByDefault = True,
) -> Page[Card]:
    """One group's plants, from typical to doubtful."""
    groups = Groups(gateway.deployment, caller.client_id, id, blind)
    found = groups.plants(number, int(cursor), limit + 1)
    following = str(found[limit - 1].group_rank) if found[limit:] else None
    return Page(items=found[:limit], next_cursor=following)


@router.get("/likenesses")
def list_likenesses(
    id: RecordId, gateway: GatewayContext, caller: ClientCaller, cursor: Cursor = None
) -> Page[Likeness]:
    """The vectors that its plants are grouped by, for grouping several batches as one."""
    groups = Groups(gateway.deployment, caller.client_id, id, blind=False)
    found, following = groups.vectors(cursor or "")
    items = [Likeness.model_construct(id=plant_id, vector=its) for plant_id, its in found.items()]
    return Page(items=items, next_cursor=following)
