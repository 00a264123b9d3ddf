"""Making, reading, correcting and deleting an identification."""

from fastapi import APIRouter, Request, Response

from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import AnyCaller, ClientCaller
from leafset_gateway.http.reading import OptionChanges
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
    IdentificationForm,
    RecordId,
    Wait,
    image_limits,
)
from leafset_gateway.identifications.patches import PlantPatch
from leafset_gateway.identifications.views import PREFIX, Identification
from leafset_platform.ids import new_id
from leafset_platform.plants.corrections import correct_plant
from leafset_platform.plants.lifecycle import NewPlant, accept_plant, delete_plant

router = APIRouter(prefix=PREFIX, tags=["identifications"])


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
            fields = form.parse(IdentificationForm)
            leaves = fields.new_leaves(form.files["images"])
            digests = [leaf.file.digest for leaf in leaves]
            public_key = caller.key_id if caller.role == "identify" else None

            def accept() -> str:
                plant = NewPlant(
                    id=new_plant_id,
                    key_id=caller.key_id,
                    request_id=request.state.request_id,
                    idempotency_key=idempotency_key,
                    fingerprint=idempotency_key and fields.fingerprint(digests, public_key),
                    **fields.submission(deployment, caller),
                )
                return accept_plant(deployment, plant, leaves)

            plant_id = await gateway.store(accept)
        if plant_id == new_plant_id:
            return await await_answer(deployment, caller, plant_id, watch, wait)
    with gateway.watch(plant_id) as watch:
        watch.wake()
        return await await_answer(deployment, caller, plant_id, watch, wait)


@router.get("/{id}")
def get_identification(
    id: RecordId, gateway: GatewayContext, caller: AnyCaller, changes: OptionChanges
) -> Identification:
    """Options in the query cut the sets again from stored evidence, and change nothing."""
    return view_plant(gateway.deployment, caller, id, **changes)


@router.patch("/{id}", response_model=Identification, responses=ACCEPTED)
async def correct_identification(
    id: RecordId,
    patch: PlantPatch,
    request: Request,
    gateway: GatewayContext,
    caller: ClientCaller,
    wait: Wait = DEFAULT_WAIT,
) -> Response:
    """Correct its place, date, observer, licence or checklist. A determination stays."""

    def change() -> None:
        correct_plant(
            gateway.deployment,
            find_plant(gateway.deployment, caller, id),
            patch.observation_changes(),
            patch.checklist_change(),
            request.state.request_id,
        )

    return await await_change(gateway, caller, id, change, wait)


@router.delete("/{id}", status_code=204)
def delete_identification(id: RecordId, gateway: GatewayContext, caller: ClientCaller) -> None:
    """Delete the record, its features, and those of its images that nothing else uses."""
    delete_plant(gateway.deployment, caller.client_id, id)
