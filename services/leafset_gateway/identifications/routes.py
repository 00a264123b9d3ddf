"""Making, reading and deleting an identification."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response

from leafset.errors import OptionError
from leafset.options import Method
from leafset_gateway.access import AnyCaller, ClientCaller
from leafset_gateway.context import GatewayContext
from leafset_gateway.identifications.answers import ACCEPTED, answer, await_plant, view_plant
from leafset_gateway.identifications.forms import (
    DEFAULT_WAIT,
    IMAGES_SCHEMA,
    Confidence,
    IdentificationForm,
    RecordId,
    Wait,
    image_limits,
)
from leafset_gateway.identifications.views import PREFIX, Identification
from leafset_gateway.uploads import multipart_body, receive_form
from leafset_platform.clients.idempotency import fingerprint_of
from leafset_platform.clients.roles import Caller
from leafset_platform.db.tables import plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound
from leafset_platform.ids import new_id
from leafset_platform.plants.lifecycle import (
    NewLeaf,
    NewPlant,
    accept_plant,
    delete_plants,
    plant_not_found,
)

router = APIRouter(prefix=PREFIX, tags=["identifications"])

IdempotencyKey = Annotated[
    str | None,
    Header(
        pattern=r"^[ -~]{1,255}$",
        description="Repeating a request with the same key gives the first one's record.",
    ),
]


@router.post(
    "",
    response_model=Identification,
    responses=ACCEPTED,
    openapi_extra=multipart_body(IMAGES_SCHEMA, IdentificationForm),
)
async def identify(
    request: Request,
    gateway: GatewayContext,
    caller: AnyCaller,
    wait: Wait = DEFAULT_WAIT,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Identify one plant from 1 to 50 of its leaves. 422 if no image can be used."""
    deployment = gateway.deployment
    new_plant_id = new_id()
    with gateway.watch(new_plant_id) as watch:
        async with receive_form(request, gateway, image_limits(deployment.settings)) as form:
            options = form.parse(IdentificationForm)
            leaves = options.new_leaves(form.files["images"])

            def accept() -> str:
                plant = NewPlant(
                    id=new_plant_id,
                    client_id=caller.client_id,
                    key_id=caller.key_id,
                    request_id=request.state.request_id,
                    idempotency_key=idempotency_key,
                    fingerprint=idempotency_key and _fingerprint(caller, options, leaves),
                    model_id=choose_model(deployment, options.model),
                    confidence=options.confidence,
                    method=options.method,
                    background=options.background,
                    external_id=options.external_id,
                    metadata=options.metadata,
                    callback_url=options.checked_callback(deployment.settings, caller),
                )
                return accept_plant(deployment, plant, leaves)

            plant_id = await gateway.store(accept)
        if plant_id == new_plant_id:
            return answer(plant_id, await await_plant(deployment, caller, plant_id, watch, wait))
    with gateway.watch(plant_id) as watch:
        watch.wake()
        return answer(plant_id, await await_plant(deployment, caller, plant_id, watch, wait))


@router.get("/{id}")
def get_identification(
    id: RecordId,
    gateway: GatewayContext,
    caller: AnyCaller,
    confidence: Annotated[Confidence | None, Query()] = None,
    method: Method | None = None,
) -> Identification:
    """`confidence` and `method` cut the sets again from stored evidence, and change nothing."""
    return view_plant(gateway.deployment, caller, id, confidence, method)


@router.delete("/{id}", status_code=204)
def delete_identification(id: RecordId, gateway: GatewayContext, caller: ClientCaller) -> None:
    """Delete the record, its features, and those of its images that nothing else uses."""
    with gateway.deployment.database.transaction() as connection:
        if not delete_plants(connection, plants.c.id == id, plants.c.client_id == caller.client_id):
            raise plant_not_found()
    gateway.deployment.signals.announce(id)


def choose_model(deployment: Deployment, id_or_name: str | None) -> str:
    if id_or_name is None:
        return deployment.models.active_id()
    try:
        return str(deployment.models.find(id_or_name).id)
    except NotFound as error:
        raise OptionError(error.code, f"model: {error.message}") from None


def _fingerprint(caller: Caller, options: IdentificationForm, leaves: Sequence[NewLeaf]) -> str:
    return fingerprint_of(
        options.model_dump(),
        [leaf.file.digest for leaf in leaves],
        caller.key_id if caller.role == "identify" else None,
    )
