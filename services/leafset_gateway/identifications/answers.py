"""Finding a caller's plant, waiting for it, and answering with it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from fastapi import Response

from leafset_gateway.context import Gateway, Watch
from leafset_gateway.http.problems import problem
from leafset_gateway.identifications.views import PREFIX, Identification, describe
from leafset_platform.clients.roles import Caller
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Unavailable
from leafset_platform.plants.lifecycle import plant_not_found
from leafset_platform.plants.observations import OBSERVATION_FIELDS
from leafset_platform.plants.reading import Reading
from leafset_platform.plants.records import PlantRecord, load_plants

ACCEPTED: dict[int | str, dict[str, object]] = {
    202: {"model": Identification, "description": "Accepted and still at work; see `Location`."}
}


def find_plant(deployment: Deployment, caller: Caller, plant_id: str) -> PlantRecord:
    for plant in load_plants(deployment.database, [plant_id]):
        # An identify key is public, so it opens only what was made with it.
        if plant.client_id == caller.client_id and (
            caller.role != "identify" or plant.key_id == caller.key_id
        ):
            return plant
    raise plant_not_found()


def view_plant(
    deployment: Deployment, caller: Caller, plant_id: str, **changes: object
) -> Identification:
    """With changes to its options, the sets are cut again from the stored evidence."""
    plant = find_plant(deployment, caller, plant_id)
    reading = Reading(deployment, caller.client_id, changes, caller.language)
    view = describe(reading.of(plant), reading.model(plant), reading.taxonomy)
    if caller.role != "identify":
        return view
    # Everyone has that key, so a link to the plant would tell where its sender was.
    given = plant.observation.as_given
    shown = {name: getattr(given, name) for name in OBSERVATION_FIELDS}
    return view.model_copy(update={**shown, "from_photo": []})


async def await_plant(
    deployment: Deployment, caller: Caller, plant_id: str, watch: Watch, seconds: float
) -> Identification | None:
    """An accepted plant, once finished or when time is up. None if an outage hides it."""
    view = None
    async for _ in watch.chances(seconds):
        with suppress(Unavailable):
            view = await asyncio.to_thread(view_plant, deployment, caller, plant_id)
        if view and view.status not in ("queued", "running"):
            break
    return view


async def await_change(
    gateway: Gateway, caller: Caller, plant_id: str, change: Callable[[], None], seconds: float
) -> Response:
    with gateway.watch(plant_id) as watch:
        await asyncio.to_thread(change)
        # If it changed nothing, no worker will announce the plant.
        watch.wake()
        return await await_answer(gateway.deployment, caller, plant_id, watch, seconds)


async def await_answer(
    deployment: Deployment, caller: Caller, plant_id: str, watch: Watch, seconds: float
) -> Response:
    view = await await_plant(deployment, caller, plant_id, watch, seconds)
    headers = {"Location": f"{PREFIX}/{plant_id}"}
    if view is None:
        # The work is safely stored, so a 503 would be false and invite a duplicate.
        body, status = f'{{"id":"{plant_id}","status":"queued"}}', 202
    elif view.error:
        return problem(
            500 if view.error.code == "internal_error" else 422,
            view.error.code,
            view.error.message,
            headers,
            {"identification": view},
        )
    else:
        body, status = view.model_dump_json(), 202 if view.status in ("queued", "running") else 200
    return Response(body, status, headers, "application/json")
