"""Listing, reading, uploading and removing models."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import Field

from leafset.errors import ModelError
from leafset_gateway.context import Gateway, GatewayContext
from leafset_gateway.http.access import AdminCaller, AnyCaller
from leafset_gateway.http.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from leafset_gateway.http.reading import LanguageQuery
from leafset_gateway.http.uploads import FileLimit, Form, multipart_body, receive_form
from leafset_gateway.identifications.forms import MultipartForm
from leafset_gateway.models import switching
from leafset_gateway.models.species import SpeciesFound, search_species
from leafset_gateway.models.views import PREFIX, ListedModel, ModelId, ModelView, describe
from leafset_platform.clients.roles import Caller
from leafset_platform.clients.submissions import Text
from leafset_platform.errors import Forbidden, NotFound
from leafset_platform.models.catalogue import NAME_PATTERN
from leafset_platform.models.lifecycle import ModelRegistry
from leafset_platform.models.records import ModelSummary, agreement_by_model
from leafset_platform.models.weights import OfferedWeights
from leafset_platform.taxonomy.records import taxonomy_of
from leafset_platform.trainings.pictures import shown_file, shown_pictures, shown_sources

router = APIRouter(prefix=PREFIX, tags=["models"])
router.include_router(switching.router)

Number = Annotated[int, Path(ge=0)]

_MOST_WEIGHTS_FILES = 16
_OUTLINE = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-140 -140 280 280" width="560" height="560">'
    '<polygon points="{}" fill="#6fa06a" stroke="#3c7443" stroke-linejoin="round"/></svg>'
)
_FILE_SCHEMA = {
    "file": {"type": "string", "format": "binary", "description": "From `leafset train`."}
}
_WEIGHTS_SCHEMA = {
    "weights": {
        "type": "array",
        "items": {"type": "string", "format": "binary"},
        "description": "Each file of the encoder, unless another of your models brought it.",
    }
}
_KNOWN_ALREADY: dict[int | str, dict[str, Any]] = {
    200: {"model": ModelSummary, "description": "Your client had it already, and takes `name`."}
}


class ModelForm(MultipartForm):
    name: str | None = Field(None, pattern=NAME_PATTERN, description="By default, its id.")


@router.get("")
def list_models(
    gateway: GatewayContext, caller: AnyCaller, cursor: Cursor = None, limit: Limit = DEFAULT_LIMIT
) -> Page[ListedModel]:
    agreement = agreement_by_model(gateway.deployment.database, caller)
    rows = gateway.deployment.models.page(cursor or "", limit + 1, caller.client_id)
    return Page(
        items=[ListedModel(**vars(row), agreement=agreement[row.id]) for row in rows[:limit]],
        next_cursor=rows[limit - 1].id if len(rows) > limit else None,
    )


@router.post(
    "",
    status_code=201,
    responses=_KNOWN_ALREADY,
    openapi_extra=multipart_body(_FILE_SCHEMA, ModelForm),
)
async def upload_model(
    request: Request, response: Response, gateway: GatewayContext, caller: AdminCaller
) -> ModelSummary:
    """Check and store a model file, for your client alone. It is not activated."""
    return await _upload(request, response, gateway, caller.client_id, {})


# A route of its own, so that the plain one can refuse an oversized body before reading it.
@router.post(
    "/with-weights",
    status_code=201,
    responses=_KNOWN_ALREADY,
    openapi_extra=multipart_body(_FILE_SCHEMA | _WEIGHTS_SCHEMA, ModelForm),
)
async def upload_model_with_weights(
    request: Request, response: Response, gateway: GatewayContext, caller: AdminCaller
) -> ModelSummary:
    """The same for a model trained with `--encoder PATH`, with the weights that it pins."""
    megabytes = gateway.deployment.settings.max_weights_mb
    limits = {"weights": FileLimit(_MOST_WEIGHTS_FILES, megabytes, required=False)}
    return await _upload(request, response, gateway, caller.client_id, limits)


@router.get("/{id}")
def get_model(
    id: ModelId, gateway: GatewayContext, caller: AnyCaller, language: LanguageQuery = None
) -> ModelView:
    """A model's species, tree, calibration and agreement with your determinations."""
    database, row = (
        gateway.deployment.database,
        gateway.deployment.models.find(id, caller.client_id),
    )
    model, agreement = gateway.deployment.models.load(row.id), agreement_by_model(database, caller)
    gallery = shown_pictures(database, model, _curator_of(caller))
    sources, taxonomy = shown_sources(database, model), taxonomy_of(database, caller.client_id)
    return describe(
        row, model, agreement[row.id], gallery, sources, taxonomy, language or caller.language
    )


@router.get("/{id}/species")
def find_species(
    id: ModelId,
    q: Text,
    gateway: GatewayContext,
    caller: AnyCaller,
    limit: Annotated[int, Query(ge=1, le=1000)] = 10,
    language: LanguageQuery = None,
) -> SpeciesFound:
    """The model's species that `q` names or resembles, also by your taxonomy's names."""
    models = gateway.deployment.models
    taxonomy = taxonomy_of(gateway.deployment.database, caller.client_id)
    model = models.load(models.find(id, caller.client_id).id)
    return search_species(model, q, limit, taxonomy, language or caller.language)


@router.get(
    "/{id}/file",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
def download_model(id: ModelId, gateway: GatewayContext, caller: AdminCaller) -> Response:
    """The file of a model that your client trained or uploaded. It holds features of images.

    Pictures of deleted plants and the names of erased people are left out, which changes its id.
    """
    row = gateway.deployment.models.find(id, caller.client_id)
    if row.owner is None:
        raise Forbidden("not_your_model", f"{row.name} was not trained or uploaded by your client")
    return Response(
        shown_file(gateway.deployment, row.id, caller.client_id),
        media_type="application/octet-stream",
        headers={"Content-Disposition": f'attachment; filename="{row.name}.leafset"'},
    )


@router.delete("/{id}", status_code=204)
def remove_model(id: ModelId, gateway: GatewayContext, caller: AdminCaller) -> None:
    """Remove a model of your client's that is not active and that no identification uses."""
    gateway.deployment.models.remove(id, caller.client_id)


@router.get(
    "/{id}/species/{species}/pictures/{picture}",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}},
)
def get_reference_picture(
    id: ModelId, species: Number, picture: Number, gateway: GatewayContext, caller: AnyCaller
) -> Response:
    """A training leaf of a species. The model lists these URLs, each with the credit to show."""
    models = gateway.deployment.models
    model = models.load(models.find(id, caller.client_id).id)
    try:
        name = model.species[species].name
        gallery = shown_pictures(gateway.deployment.database, model, _curator_of(caller), [name])
        found = gallery[name][picture]
    except LookupError:
        raise NotFound("picture_not_found", "the model has no such picture") from None
    headers = {"Cache-Control": "no-store" if found.volunteered else "private, max-age=86400"}
    return Response(found.jpeg, media_type="image/jpeg", headers=headers)


@router.get(
    "/{id}/species/{species}/outlines/{outline}",
    response_class=Response,
    responses={200: {"content": {"image/svg+xml": {}}}},
)
def get_typical_outline(
    id: ModelId, species: Number, outline: Number, gateway: GatewayContext, caller: AnyCaller
) -> Response:
    """The mean of several training leaves of a species, as one polygon with its apex up."""
    models = gateway.deployment.models
    model = models.load(models.find(id, caller.client_id).id)
    try:
        points = model.outlines[model.species[species].name].tolist()[outline]
    except LookupError:
        raise NotFound("picture_not_found", "the model has no such outline") from None
    drawing = _OUTLINE.format(" ".join(f"{x},{y}" for x, y in points))
    headers = {"Cache-Control": "private, max-age=86400"}
    return Response(drawing, media_type="image/svg+xml", headers=headers)


def _curator_of(caller: Caller) -> str | None:
    return None if caller.role == "identify" else caller.client_id


async def _upload(
    request: Request,
    response: Response,
    gateway: Gateway,
    client_id: str,
    more: Mapping[str, FileLimit],
) -> ModelSummary:
    limits = {"file": FileLimit(1, gateway.deployment.settings.max_model_mb), **more}
    async with receive_form(request, gateway, limits) as form:
        name = form.parse(ModelForm).name
        summary, new = await gateway.store(_add, gateway.deployment.models, form, name, client_id)
    response.status_code = 201 if new else 200
    response.headers["Location"] = f"{PREFIX}/{summary.id}"
    return summary


def _add(
    models: ModelRegistry, form: Form, name: str | None, client_id: str
) -> tuple[ModelSummary, bool]:
    (file,) = form.files["file"]
    offered = [
        OfferedWeights(each.filename, each.digest, each.open_alone)
        for each in form.files.get("weights", ())
    ]
    try:
        model_id, new = models.add(file.read(), name, client_id, rename=True, offered=offered)
    except ModelError as error:
        raise ModelError(error.code, f"{file.filename}: {error.message}") from None
    return models.find(model_id, client_id), new
