"""A client's identifications, by the page or as one file."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Response

from leafset.exports.darwin_core.privacy import Withholding
from leafset.exports.formats import ExportFormat
from leafset.names.parsing import parse_name
from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from leafset_gateway.http.reading import LanguageQuery, ListOptionChanges
from leafset_gateway.identifications.blind import hide_answer
from leafset_gateway.identifications.exporting import FILE_RESPONSES, Blind, Publishing, download
from leafset_gateway.identifications.naming import resolver_of
from leafset_gateway.identifications.views import PREFIX, IdentificationSummary, summarise
from leafset_platform.deployment import Deployment
from leafset_platform.pacing import paced
from leafset_platform.plants.listing import (
    Filters,
    Order,
    Selection,
    among_first_species,
    own_columns,
    read_page,
)
from leafset_platform.plants.reading import Reading
from leafset_platform.taxonomy.records import taxonomy_of

router = APIRouter(prefix=PREFIX, tags=["identifications"])


@router.get("", response_model=Page[IdentificationSummary] | Withholding, responses=FILE_RESPONSES)
def list_identifications(
    gateway: GatewayContext,
    caller: ClientCaller,
    filters: Annotated[Filters, Depends()],
    changes: ListOptionChanges,
    publishing: Publishing,
    order: Order = "newest",
    format: Literal["json", ExportFormat] = "json",
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
    blind: Blind = None,
    language: LanguageQuery = None,
) -> Page[IdentificationSummary] | Response:
    """List identifications. Any other `format` exports all that match, with no paging.

    `q` finds words in ids, file names, labels, species, your own columns and metadata. A
    synonym or a common name also finds its species, and a family finds the plants whose first
    species is in it. `accepted_taxon` gives those that are accepted as that taxon or a lower one.
    """
    deployment = gateway.deployment
    selection = Selection(client_id=caller.client_id, order=order, **vars(filters))
    if filters.q or filters.accepted_taxon:
        selection = _with_names_resolved(deployment, selection)
    if blind and selection.tells_of_answers:
        selection = replace(selection, without_audit_pending=True)
    selection = selection.recut(deployment, changes)
    changes = changes | {"language": language}
    if format != "json":
        columns = own_columns(deployment.database, selection)
        return download(
            gateway,
            selection,
            changes,
            name="identifications",
            format=format,
            columns=columns,
            publishing=publishing,
            blind=blind,
        )
    found, next_cursor = read_page(deployment.database, selection, cursor, limit)
    reading = Reading(deployment, caller.client_id, changes, caller.language)
    items = [summarise(reading.of(plant)) for plant in paced(found)]
    items = [hide_answer(item) if blind and item.audit_pending else item for item in items]
    return Page(items=items, next_cursor=next_cursor)


def _with_names_resolved(deployment: Deployment, selection: Selection) -> Selection:
    resolver = resolver_of(deployment, selection.client_id)
    taxonomy = taxonomy_of(deployment.database, selection.client_id)
    among_answers = partial(among_first_species, deployment.database, selection, taxonomy=taxonomy)
    if selection.q:
        name = resolver.accepted(selection.q)
        if name.key != parse_name(selection.q).key:
            selection = replace(selection, species_sought=name.canonical)
        if name.rank == "family":
            selection = replace(selection, family_sought=among_answers(name.canonical))
    if selection.accepted_taxon:
        name = resolver.accepted(selection.accepted_taxon)
        selection = replace(selection, taxon_sought=among_answers(name.canonical))
    return selection
