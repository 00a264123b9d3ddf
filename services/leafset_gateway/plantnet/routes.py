"""Identifying by Pl@ntNet's protocol. Each request makes an ordinary identification."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from leafset.errors import ImageError, OptionError
from leafset.names.common_names import language_tag, nearest_language
from leafset.observations.observation import NO_OBSERVATION, Observation, parse_observation
from leafset.options import DEFAULT_OPTIONS
from leafset.results.result import Notice, Result
from leafset_gateway.context import GatewayContext
from leafset_gateway.http.problems import problem
from leafset_gateway.http.reading import QueryOptions
from leafset_gateway.http.uploads import FileLimit, Form, multipart_body, receive_form
from leafset_gateway.identifications.answers import await_plant
from leafset_gateway.identifications.forms import IMAGES_SCHEMA
from leafset_gateway.identifications.views import PREFIX as IDENTIFICATIONS
from leafset_gateway.identifications.views import Identification
from leafset_gateway.plantnet.access import PlantNetCaller
from leafset_gateway.plantnet.doubt import best_match, is_rejected
from leafset_gateway.plantnet.errors import ERROR_RESPONSES, PREFIX
from leafset_gateway.plantnet.organs import ORGANS, sort_images
from leafset_gateway.plantnet.projects import Lang, ProjectId, find_flora
from leafset_gateway.plantnet.views import Echo, PlantNetAnswer, matches_of
from leafset_platform.errors import NotFound, Unavailable
from leafset_platform.ids import new_id
from leafset_platform.plants.lifecycle import NewPlant, accept_plant
from leafset_platform.plants.observations import OBSERVATION_FIELDS
from leafset_platform.taxonomy.records import taxonomy_of

router = APIRouter(prefix=PREFIX, tags=["Pl@ntNet"], responses=ERROR_RESPONSES)

_MAX_IMAGES = 5
_LONGEST_FIELD = 500
# The protocol has no way to fetch an answer later.
_WAIT_SECONDS = 60
_FORM = {
    "images": {**IMAGES_SCHEMA["images"], "maxItems": _MAX_IMAGES},
    "organs": {"type": "array", "items": {"enum": list(ORGANS)}, "maxItems": _MAX_IMAGES},
}


@router.get("/identify/{project}", include_in_schema=False)
async def refuse_image_urls() -> Response:
    detail = (
        "GET with image URLs is not supported, because this service fetches no URL; "
        "download the images and POST them as multipart/form-data (curl -F images=@FILE)"
    )
    return problem(405, "method_not_allowed", detail, {"Allow": "POST"})


@router.post("/identify/{project}", openapi_extra=multipart_body(_FORM))
async def identify_as_plantnet(
    request: Request,
    gateway: GatewayContext,
    caller: PlantNetCaller,
    options: QueryOptions,
    project: ProjectId,
    nb_results: Annotated[int | None, Query(alias="nb-results", ge=1)] = None,
    no_reject: Annotated[bool, Query(alias="no-reject")] = False,
    related_images: Annotated[bool, Query(alias="include-related-images")] = False,
    lang: Lang = "en",
) -> PlantNetAnswer:
    """Identify one plant from 1 to 5 images. A stranger gets 404, unless `no-reject`."""
    deployment = gateway.deployment
    flora = await asyncio.to_thread(find_flora, deployment, caller.client_id, project)
    model = await asyncio.to_thread(deployment.models.load, flora.model.id)
    taxonomy = await asyncio.to_thread(taxonomy_of, deployment.database, caller.client_id)
    asked = options.pop("language", lang).split(",")
    lang, language = _offered(asked, (*model.languages, *taxonomy.languages))
    caller = replace(caller, language=language)
    limits = {"images": FileLimit(_MAX_IMAGES, deployment.settings.max_image_mb)}
    with gateway.watch(plant_id := new_id()) as watch:
        async with receive_form(request, gateway, limits) as form:
            images = sort_images(form.files["images"], form.fields.get("organs", ()), model.organs)
            observation, unread = _observation_in(form)
            plant = NewPlant(
                id=plant_id,
                client_id=caller.client_id,
                key_id=caller.key_id,
                request_id=request.state.request_id,
                model_id=flora.model.id,
                options=DEFAULT_OPTIONS.changed(**options),
                observation=observation,
                checklist=flora.checklist,
            )
            await gateway.store(accept_plant, deployment, plant, images.leaves)
        view = await await_plant(deployment, caller, plant.id, watch, _WAIT_SECONDS)
    result = _result_of(plant.id, view, no_reject)
    matches = matches_of(result, model, taxonomy, language)[:nb_results]
    return PlantNetAnswer(
        query=Echo(
            project=project,
            images=[image.digest for image in form.files["images"]],
            organs=images.organs,
            includeRelatedImages=related_images,
            noReject=no_reject,
        ),
        language=lang,
        preferedReferential=flora.checklist or flora.model.name,
        bestMatch=best_match(matches[0].species.scientificName, result),
        results=matches,
        predictedOrgans=[],
        version=flora.model.id,
        remainingIdentificationRequests=deployment.settings.max_client_backlog,
        identificationId=plant.id,
        confidenceSet=list(result.confidence_set),
        confidence=result.confidence,
        calibrated=result.calibrated,
        unfamiliar=result.unfamiliar,
        otherSpecies=result.other_species,
        unlistedSpecies=result.unlisted_species,
        decision=result.decision,
        acceptedTaxon=result.accepted_taxon,
        reviewReasons=list(result.review_reasons),
        unknownShare=result.unknown_share,
        maxError=result.max_error,
        warnings=[*result.warnings, *images.warnings, *unread],
    )


def _offered(asked: Sequence[str], offered: Sequence[str]) -> tuple[str, str]:
    """The first language that there are names in, or else English: as written, and as a tag."""
    for written in asked:
        if (tag := language_tag(written)) and nearest_language(tag, ("en", *offered)):
            return written, tag
    return "en", "en"


def _observation_in(form: Form) -> tuple[Observation, list[Notice]]:
    """The protocol has no such fields, so a client may use their names for something else."""
    given = {
        name: form.fields[name][0][:_LONGEST_FIELD]
        for name in OBSERVATION_FIELDS & form.fields.keys()
    }
    try:
        return parse_observation(**given), []
    except OptionError as error:
        return NO_OBSERVATION, [Notice(error.code, f"left out the place and date: {error.message}")]


def _result_of(plant_id: str, view: Identification | None, no_reject: bool) -> Result:
    if view and view.result and (no_reject or not is_rejected(view.result)):
        return view.result
    if view is None or not (view.result or view.error):
        message = f"the service is busy; the result will be at {IDENTIFICATIONS}/{plant_id}"
        raise Unavailable("not_finished", message)
    if view.error is None or view.error.code == "no_leaf_found":
        raise NotFound("species_not_found", "Species not found")
    if view.error.code == "internal_error":
        raise RuntimeError(view.error.message)
    raise ImageError(view.error.code, view.error.message)
