"""A client's lists of the species that occur somewhere."""

import asyncio
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import Field

from leafset.names.checklist import LeftOut
from leafset_gateway.checklists.bodies import BODY_SCHEMA, read_names
from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.contents import ListFile
from leafset_gateway.http.lists import take_list
from leafset_gateway.http.paging import Page
from leafset_gateway.identifications.forms import MODEL_HELP, chosen_model
from leafset_platform.checklists import lifecycle, records
from leafset_platform.checklists.packing import MOST_UNPACKED_NAMES, SHOWN_SPECIES
from leafset_platform.checklists.records import ChecklistSummary
from leafset_platform.deployment import Deployment
from leafset_platform.models.catalogue import NAME_PATTERN

PREFIX = "/v1/checklists"

router = APIRouter(prefix=PREFIX, tags=["checklists"])

Name = Annotated[str, Path(max_length=255, pattern=r"^[^\x00]*$", examples=["herault"])]
ModelName = Annotated[str | None, Query(pattern=NAME_PATTERN, description=MODEL_HELP)]


class ChecklistView(ChecklistSummary):
    model: str = Field(description="The id of the model that it was compared with.")
    known_count: int = Field(description="How many of the model's species are listed.")
    missing: list[str] = Field(description="The listed names that the model lacks.")
    missing_count: int
    abridged: bool = Field(
        description=f"True above {MOST_UNPACKED_NAMES:,} names. All of them count, but only the "
        f"first {SHOWN_SPECIES:,} species and those that the model knows are shown."
    )
    species: list[str]
    synonyms: dict[str, str] = Field(description="Those that it gives, each with its species.")
    left_out: list[LeftOut] = Field(description="The rows of its file that were not taken.")


@router.get("")
def list_checklists(gateway: GatewayContext, caller: ClientCaller) -> Page[ChecklistSummary]:
    """All of your client's, by name."""
    found = records.list_checklists(gateway.deployment.database, caller.client_id)
    return Page(items=found, next_cursor=None)


@router.put(
    "/{name}",
    openapi_extra=BODY_SCHEMA,
    responses={201: {"model": ChecklistView, "description": "The list is new."}},
)
async def put_checklist(
    name: Name,
    request: Request,
    response: Response,
    gateway: GatewayContext,
    caller: ClientCaller,
    model: ModelName = None,
) -> ChecklistView:
    """Store or replace a list: JSON, text, CSV, xlsx or a zip. Earlier work keeps its own."""
    deployment = gateway.deployment
    lifecycle.check_name(name)
    model_id = await asyncio.to_thread(chosen_model, deployment, caller, model)

    def store(file: ListFile) -> ChecklistView:
        checklist = replace(file.read(read_names), name=name)
        if lifecycle.store_checklist(deployment.database, caller.client_id, checklist):
            response.status_code = 201
        # The view reads the names again, and two copies of them take much memory.
        del checklist
        return _view(deployment, caller.client_id, name, model_id)

    return await take_list(request, gateway, "checklist", store)


@router.get("/{name}")
def get_checklist(
    name: Name, gateway: GatewayContext, caller: ClientCaller, model: ModelName = None
) -> ChecklistView:
    """Its names, and those of them that a model lacks."""
    deployment = gateway.deployment
    return _view(deployment, caller.client_id, name, chosen_model(deployment, caller, model))


@router.delete("/{name}", status_code=204)
def delete_checklist(name: Name, gateway: GatewayContext, caller: ClientCaller) -> None:
    """Identifications and batches that were made with it keep their copy."""
    lifecycle.delete_checklist(gateway.deployment.database, caller.client_id, name)


def _view(deployment: Deployment, client_id: str, name: str, model_id: str) -> ChecklistView:
    checklist, match = deployment.shortlists.compare(client_id, name, model_id)
    return ChecklistView(
        **vars(records.find_checklist(deployment.database, client_id, name)),
        model=model_id,
        known_count=len(match.known),
        missing=match.missing(checklist),
        missing_count=match.missing_count,
        abridged=bool(checklist.rest),
        species=[*checklist.accepted_names, *match.further_known],
        synonyms=dict(checklist.synonyms),
        left_out=list(checklist.left_out),
    )
