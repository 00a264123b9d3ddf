"""Storing, reading, searching and deleting a client's taxonomy."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from leafset.exports.formats import MEDIA_TYPES
from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.documents import document_body, receive_document
from leafset_gateway.identifications.forms import MODEL_HELP, chosen_model
from leafset_gateway.taxonomy.bodies import MAX_MEGABYTES, read_taxa
from leafset_gateway.taxonomy.views import (
    TaxaFound,
    TaxonomySummary,
    TaxonomyView,
    as_csv,
    fit_of,
    search_taxa,
)
from leafset_platform.clients.submissions import Text
from leafset_platform.models.catalogue import NAME_PATTERN
from leafset_platform.taxonomy.lifecycle import delete_taxonomy, store_taxonomy
from leafset_platform.taxonomy.records import taxonomy_of, taxonomy_state

router = APIRouter(prefix="/v1/taxonomy", tags=["taxonomy"])

ModelName = Annotated[str | None, Query(pattern=NAME_PATTERN, description=MODEL_HELP)]

_TEXT = {"type": "string"}
_TAXON = {
    "type": "object",
    "required": ["name"],
    "properties": {
        **dict.fromkeys(("name", "taxon_id", "authorship", "family", "common_name"), _TEXT),
        **{name: {"type": "array", "items": _TEXT} for name in ("synonyms", "synonym_ids")},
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
    """Replace your accepted names, ids and synonyms: JSON, or a CSV, xlsx or Darwin Core file."""
    deployment = gateway.deployment
    document = await receive_document(request, gateway, "taxonomy", MAX_MEGABYTES)
    taxa = await gateway.parse(read_taxa, document)
    await gateway.store(store_taxonomy, deployment, caller.client_id, taxa)
    return await asyncio.to_thread(get_taxonomy_summary, gateway, caller)


@router.get("", response_model=TaxonomyView, responses={200: {"content": {"text/csv": {}}}})
def get_taxonomy(
    gateway: GatewayContext, caller: ClientCaller, format: Literal["json", "csv"] = "json"
) -> TaxonomyView | Response:
    """All of it, in a form that can be sent again."""
    taxonomy = taxonomy_of(gateway.deployment.database, caller.client_id)
    if format == "json":
        return TaxonomyView(**vars(get_taxonomy_summary(gateway, caller)), taxa=list(taxonomy.taxa))
    return Response(
        b"".join(as_csv(taxonomy)),
        media_type=MEDIA_TYPES["csv"],
        headers={"Content-Disposition": 'attachment; filename="taxonomy.csv"'},
    )


@router.get("/summary")
def get_taxonomy_summary(
    gateway: GatewayContext, caller: ClientCaller, model: ModelName = None
) -> TaxonomySummary:
    """Its size, and which of a model's species it renames, merges or lacks."""
    deployment = gateway.deployment
    taxonomy = taxonomy_of(deployment.database, caller.client_id)
    return TaxonomySummary(
        **vars(taxonomy_state(deployment.database, caller.client_id)),
        count=len(taxonomy.taxa),
        synonym_count=sum(len(taxon.synonyms) for taxon in taxonomy.taxa),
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
