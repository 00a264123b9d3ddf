"""Adding, correcting and removing leaves. Each fuses the plant again."""

import asyncio
from functools import partial

from fastapi import APIRouter, Request, Response

from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import AnyCaller, ClientCaller
from leafset_gateway.http.uploads import multipart_body, receive_form
from leafset_gateway.identifications.answers import (
    ACCEPTED,
    await_answer,
    await_change,
    find_plant,
    view_plant,
)
from leafset_gateway.identifications.forms import (
    DEFAULT_WAIT,
    IMAGES_SCHEMA,
    IdempotencyKey,
    LeavesForm,
    RecordId,
    Wait,
    image_limits,
)
from leafset_gateway.identifications.patches import LeafPatch
from leafset_gateway.identifications.views import PREFIX, Identification, LeafView
from leafset_platform.plants import lifecycle as plants
from leafset_platform.plants.corrections import correct_leaf

router = APIRouter(prefix=f"{PREFIX}/{{id}}/leaves", tags=["leaves"])


@router.post(
    "",
    response_model=Identification,
    responses=ACCEPTED,
    openapi_extra=multipart_body(IMAGES_SCHEMA, LeavesForm),
)
async def add_leaves(
    id: RecordId,
    request: Request,
    gateway: GatewayContext,
    caller: ClientCaller,
    wait: Wait = DEFAULT_WAIT,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Add leaves of the same plant, up to 50 in all. A place or a date replaces the plant's."""
    deployment = gateway.deployment
    await asyncio.to_thread(find_plant, deployment, caller, id)
    with gateway.watch(id) as watch:
        async with receive_form(request, gateway, image_limits(deployment.settings)) as form:
            fields = form.parse(LeavesForm)
            leaves = fields.new_leaves(form.files["images"])
            await gateway.store(
                plants.add_leaves,
                deployment,
                caller.client_id,
                id,
                leaves,
                request.state.request_id,
                idempotency_key,
                idempotency_key and fields.fingerprint([leaf.file.digest for leaf in leaves]),
                fields.observation_changes(),
            )
        # A repeated request changes nothing, so no worker would announce the plant.
        if idempotency_key:
            watch.wake()
        return await await_answer(deployment, caller, id, watch, wait)


@router.get("/{leaf}")
def get_leaf(id: RecordId, leaf: RecordId, gateway: GatewayContext, caller: AnyCaller) -> LeafView:
    """One leaf, with its outline, its landmarks and its own result or error."""
    for view in view_plant(gateway.deployment, caller, id).leaves:
        if view.id == leaf:
            return view
    raise plants.leaf_not_found()


@router.patch("/{leaf}", response_model=Identification, responses=ACCEPTED)
async def mark_leaf(
    id: RecordId,
    leaf: RecordId,
    patch: LeafPatch,
    request: Request,
    gateway: GatewayContext,
    caller: ClientCaller,
    wait: Wait = DEFAULT_WAIT,
) -> Response:
    """Set the three marks that show where the leaf is, its organ, or the parts to leave out.

    New marks clear `left_out`. Either of those reopens a determination, and the organ does not.
    """
    change = partial(
        correct_leaf,
        gateway.deployment,
        caller.client_id,
        id,
        leaf,
        patch.changes(),
        request.state.request_id,
    )
    return await await_change(gateway, caller, id, change, wait)


@router.delete("/{leaf}", response_model=Identification, responses=ACCEPTED)
async def remove_leaf(
    id: RecordId,
    leaf: RecordId,
    request: Request,
    gateway: GatewayContext,
    caller: ClientCaller,
    wait: Wait = DEFAULT_WAIT,
) -> Response:
    """Remove a leaf, and its image if nothing else uses it. The last leaf cannot be removed."""
    change = partial(
        plants.remove_leaf, gateway.deployment, caller.client_id, id, leaf, request.state.request_id
    )
    return await await_change(gateway, caller, id, change, wait)
