"""Identifying by Pl@ntNet's protocol. Each request makes an ordinary identification."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request

from leafset.errors import ImageError
from leafset.options import DEFAULT_OPTIONS
from leafset.results import Result
from leafset_gateway.context import GatewayContext
from leafset_gateway.identifications.answers import await_plant
from leafset_gateway.identifications.forms import IMAGES_SCHEMA
from leafset_gateway.identifications.views import PREFIX as IDENTIFICATIONS
from leafset_gateway.identifications.views import Identification
from leafset_gateway.plantnet.access import PlantNetCaller
from leafset_gateway.plantnet.errors import ERROR_RESPONSES, PREFIX
from leafset_gateway.plantnet.organs import ORGANS, sort_images
from leafset_gateway.plantnet.views import Echo, PlantNetAnswer, Project, matches_of, project_of
from leafset_gateway.reading import QueryOptions
from leafset_gateway.uploads import FileLimit, multipart_body, receive_form
from leafset_platform.errors import NotFound, Unavailable
from leafset_platform.models.lifecycle import ModelRegistry
from leafset_platform.models.records import ModelSummary
from leafset_platform.plants.lifecycle import NewLeaf, NewPlant, accept_plant

router = APIRouter(prefix=PREFIX, tags=["Pl@ntNet"], responses=ERROR_RESPONSES)

_ACTIVE_PROJECT = "all"
_MAX_IMAGES = 5
# The protocol has no way to fetch an answer later.
_WAIT_SECONDS = 60
_FORM = {
    "images": {**IMAGES_SCHEMA["images"], "maxItems": _MAX_IMAGES},
    "organs": {"type": "array", "items": {"enum": list(ORGANS)}, "maxItems": _MAX_IMAGES},
}


@router.get("/projects")
def list_projects(gateway: GatewayContext, _: PlantNetCaller) -> list[Project]:
    """`all` is the active model, and each model is a project under its own name."""
    models = gateway.deployment.models.page()
    return [
        *(project_of(_ACTIVE_PROJECT, model) for model in models if model.active),
        *(project_of(model.name, model) for model in models if model.name != _ACTIVE_PROJECT),
    ]


@router.post("/identify/{project}", openapi_extra=multipart_body(_FORM))
async def identify_as_plantnet(
    request: Request,
    gateway: GatewayContext,
    caller: PlantNetCaller,
    options: QueryOptions,
    project: Annotated[str, Path(max_length=64, pattern=r"^[^\x00]*$", examples=["all"])],
    nb_results: Annotated[int | None, Query(alias="nb-results", ge=1)] = None,
    no_reject: Annotated[bool, Query(alias="no-reject")] = False,
    related_images: Annotated[bool, Query(alias="include-related-images")] = False,
    lang: Annotated[str, Query(max_length=35, description="Names are not translated.")] = "en",
) -> PlantNetAnswer:
    """Identify one plant from 1 to 5 images. An unfamiliar one gets 404, unless `no-reject`."""
    deployment = gateway.deployment
    chosen = await asyncio.to_thread(_find_project, deployment.models, project)
    plant = NewPlant(
        client_id=caller.client_id,
        key_id=caller.key_id,
        request_id=request.state.request_id,
        model_id=chosen.id,
        options=DEFAULT_OPTIONS.changed(**options),
    )
    limits = {"images": FileLimit(_MAX_IMAGES, deployment.settings.max_image_mb)}
    with gateway.watch(plant.id) as watch:
        async with receive_form(request, gateway, limits) as form:
            images = sort_images(form.files["images"], form.fields.get("organs", ()))
            leaves = [NewLeaf(image) for image in images.leaves]
            await gateway.store(accept_plant, deployment, plant, leaves)
        view = await await_plant(deployment, caller, plant.id, watch, _WAIT_SECONDS)
    result = _result_of(plant.id, view, no_reject)
    model = await asyncio.to_thread(deployment.models.load, chosen.id)
    matches = matches_of(result.confidence_set[:nb_results], model)
    return PlantNetAnswer(
        query=Echo(
            project=project,
            images=[image.digest for image in form.files["images"]],
            organs=images.organs,
            includeRelatedImages=related_images,
            noReject=no_reject,
        ),
        language=lang,
        preferedReferential=chosen.name,
        bestMatch=matches[0].species.scientificName,
        results=matches,
        version=chosen.id,
        remainingIdentificationRequests=deployment.settings.max_client_backlog,
        identificationId=plant.id,
        confidenceSet=list(result.confidence_set),
        confidence=result.confidence,
        calibrated=result.calibrated,
        unfamiliar=result.unfamiliar,
        otherSpecies=result.other_species,
        decision=result.decision,
        reviewReasons=list(result.review_reasons),
        unknownShare=result.unknown_share,
        maxError=result.max_error,
        warnings=[*result.warnings, *images.warnings],
    )


def _find_project(models: ModelRegistry, project: str) -> ModelSummary:
    try:
        return models.find(models.active_id() if project == _ACTIVE_PROJECT else project)
    except NotFound as error:
        message = f"Project not found: {project}; see {PREFIX}/projects"
        raise NotFound(error.code, message) from None


def _result_of(plant_id: str, view: Identification | None, no_reject: bool) -> Result:
    if view and view.result and (no_reject or not view.result.unfamiliar):
        return view.result
    if view is None or not (view.result or view.error):
        message = f"the service is busy; the result will be at {IDENTIFICATIONS}/{plant_id}"
        raise Unavailable("not_finished", message)
    if view.error is None or view.error.code == "no_leaf_found":
        raise NotFound("species_not_found", "Species not found")
    if view.error.code == "internal_error":
        raise RuntimeError(view.error.message)
    raise ImageError(view.error.code, view.error.message)
