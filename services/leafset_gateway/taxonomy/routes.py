"""Storing, reading, searching and deleting a client's taxonomy."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from leafset.exports.formats import MEDIA_TYPES
from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.contents import ListFile
from leafset_gateway.http.documents import document_body
from leafset_gateway.http.downloads import Download
from leafset_gateway.http.lists import take_list
from leafset_gateway.identifications.forms import MODEL_HELP, chosen_model
from leafset_gateway.taxonomy.bodies import index_taxonomy
from leafset_gateway.taxonomy.views import (
    TaxaFound,
    TaxonomySummary,
    TaxonomyView,
    as_csv,
    as_json,
    fit_of,
    search_taxa,
)
from leafset_platform.clients.submissions import Text
from leafset_platform.models.catalogue import NAME_PATTERN
from leafset_platform.taxonomy.lifecycle import delete_taxonomy, store_taxonomy
from leafset_platform.taxonomy.records import taxonomy_of, taxonomy_state

router = APIRouter(prefix="/v1/taxonomy", tags=["taxonomy"])

ModelName = Annotated[str | None, Query(pattern=NAME_PATTERN, description=MODEL_HELP)]

_LARGEST_PAGE = 5000
_TEXT = {"type": "string"}
_TAXON = {
    "type": "object",
    "required": ["name"],
    "properties": {
        **dict.fromkeys(("name", "taxon_id", "authorship", "family", "common_name"), _TEXT),
        **{name: {"type": "array", "items": _TEXT} for name in ("synonyms", "synonym_ids")},
        "common_names": {
            "type": "object",
            "description": "By the language's code, the most usual first.",
            "additionalProperties": {"type": "array", "items": _TEXT},
        },
    },
}
_BODY = document_body(
    {"type": "object", "properties": {"taxa": {"type": "array", "items": _TAXON}}},
    {"taxa": [{"name": "Aria edulis", "taxon_id": "1042", "synonyms": ["Sorbus aria"]}]},
)


@router.put("", openapi_extra=_BODY)
async def put_taxonomy(
    request: Request, gateway: GatewayContext, caller: ClientCaller
) -> TaxonomySummary:
    """Replace your accepted names, ids and synonyms: JSON, or a CSV, xlsx, zip or gzip file.

    A table may have 1 GB and 3,000,000 names. One of that size takes minutes, and changes nothing
    if you hang up before it is stored.
    """

    def store(file: ListFile) -> TaxonomySummary:
        index = file.path.with_name("index")
        file.read(index_taxonomy, index)
        store_taxonomy(gateway.deployment, caller.client_id, index)
        return get_taxonomy_summary(gateway, caller)

    return await take_list(request, gateway, "taxonomy", store)


@router.get("", response_model=TaxonomyView, responses={200: {"content": {"text/csv": {}}}})
def get_taxonomy(
    gateway: GatewayContext,
    caller: ClientCaller,
    format: Literal["json", "csv"] = "json",
    limit: Annotated[
        int | None, Query(ge=1, le=_LARGEST_PAGE, description="By default, all.")
    ] = None,
    cursor: Annotated[int, Query(ge=0, description="`next_cursor` of the last page.")] = 0,
) -> Response:
    """All of it, in a form that can be sent again, or a page of `limit` taxa."""
    taxonomy = taxonomy_of(gateway.deployment.database, caller.client_id)
    end = min(cursor + (limit or taxonomy.count), taxonomy.count)
    if format == "csv":
        return Download(gateway, as_csv(taxonomy, cursor, end), "taxonomy.csv", MEDIA_TYPES["csv"])
    chunks = as_json(get_taxonomy_summary(gateway, caller), taxonomy, cursor, end)
    if end - cursor > _LARGEST_PAGE:
        return Download(gateway, chunks, "taxonomy.json", "application/json")
    return Response(b"".join(chunks), media_type="application/json")


@router.get("/summary")
def get_taxonomy_summary(
    gateway: GatewayContext, caller: ClientCaller, model: ModelName = None
) -> TaxonomySummary:
    """Its size, and which of a model's species it renames, merges or lacks."""
    deployment = gateway.deployment
    taxonomy = taxonomy_of(deployment.database, caller.client_id)
    return TaxonomySummary(
        **vars(taxonomy_state(deployment.database, caller.client_id)),
        count=taxonomy.count,
        synonym_count=taxonomy.synonym_count,
        languages=list(taxonomy.languages),
        left_out=list(taxonomy.left_out),
        model=fit_of(deployment.models.load(chosen_model(deployment, caller, model)), taxonomy),
    )


@router.get("/names")
def find_taxa(
    gateway: GatewayContext,
    caller: ClientCaller,
    q: Text = "",
    limit: Annotated[int, Query(ge=1, le=200)] = 10,
) -> TaxaFound:
    """The taxa that `q` names or begins, by accepted name, synonym, common name or id."""
    return search_taxa(taxonomy_of(gateway.deployment.database, caller.client_id), q, limit)


@router.delete("", status_code=204)
def remove_taxonomy(gateway: GatewayContext, caller: ClientCaller) -> None:
    """Results have the model's names again. Determinations keep the names they were given."""
    delete_taxonomy(gateway.deployment, caller.client_id)
