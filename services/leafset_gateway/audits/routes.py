"""Turning the audit on, working through its queue, and naming a plant."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Self

from fastapi import APIRouter, Response
from pydantic import ConfigDict, Field, model_validator

from leafset.errors import OptionError
from leafset.names.taxonomy import Taxonomy
from leafset_gateway.audits.views import AuditedPlant, AuditState, describe_audit
from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from leafset_gateway.identifications import pictures
from leafset_gateway.identifications.answers import find_plant
from leafset_gateway.identifications.blind import AUDIT_PREFIX
from leafset_gateway.identifications.forms import RecordId, StrictModel
from leafset_gateway.identifications.naming import NameInput, Namer
from leafset_platform.audits import lifecycle
from leafset_platform.audits.group_names import group_name_figures
from leafset_platform.audits.records import (
    AuditRecord,
    Naming,
    count_waiting,
    find_audit,
    read_misses,
    read_queue,
)
from leafset_platform.audits.settings import change_settings, read_settings
from leafset_platform.clients.roles import Caller
from leafset_platform.clients.submissions import Text
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict, NotFound
from leafset_platform.plants.listing import read_in_steps
from leafset_platform.plants.records import PlantRecord
from leafset_platform.taxonomy.records import taxonomy_of

router = APIRouter(prefix=AUDIT_PREFIX, tags=["audit"])

_LEAF = "/plants/{id}/leaves/{leaf}"


class SettingsInput(StrictModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"enabled": True, "share": 0.05}]})

    enabled: bool = True
    share: float | None = Field(
        None, ge=0, le=1, description="By default it stays; at first it is 0.05. 0 turns it off."
    )


class NamingInput(NameInput, StrictModel):
    """A `species` of null says that the person cannot tell."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"species": "Quercus ilex"}]})

    confirmed: bool = Field(False, description="The name is meant as typed, though it is new.")

    @model_validator(mode="after")
    def _has_an_answer(self) -> Self:
        if not self.says_species:
            raise ValueError("give species or taxon_id; a species of null means cannot tell")
        return self


class CorrectionInput(NamingInput):
    reason: Text | None = Field(None, description="Kept with the correction.")


@router.get("")
def get_audit(gateway: GatewayContext, caller: ClientCaller) -> AuditState:
    database, client_id = gateway.deployment.database, caller.client_id
    settings = read_settings(database, client_id)
    return AuditState(
        enabled=settings.enabled,
        share=settings.share,
        waiting=count_waiting(database, client_id),
        group_names=group_name_figures(database, client_id),
    )


@router.put("")
def set_audit(settings: SettingsInput, gateway: GatewayContext, caller: ClientCaller) -> AuditState:
    """Draw a share of the plants that are answered from now on. Those that wait stay waiting."""
    enabled = settings.enabled and settings.share != 0
    change_settings(gateway.deployment.database, caller.client_id, enabled, settings.share)
    return get_audit(gateway, caller)


@router.get("/plants")
def list_audit_queue(
    gateway: GatewayContext,
    caller: ClientCaller,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Page[AuditedPlant]:
    """The plants that wait to be named: the oldest day first, and shuffled within a day."""
    database = gateway.deployment.database
    return _page(
        gateway.deployment, caller, read_queue(database, caller.client_id, cursor, limit + 1), limit
    )


@router.get("/misses")
def list_audit_misses(
    gateway: GatewayContext,
    caller: ClientCaller,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Page[AuditedPlant]:
    """The named plants whose set lacked their name, or whose accepted taxon was wrong."""
    database = gateway.deployment.database
    return _page(
        gateway.deployment,
        caller,
        read_misses(database, caller.client_id, cursor, limit + 1),
        limit,
    )


def _page(
    deployment: Deployment, caller: Caller, found: list[AuditRecord], limit: int
) -> Page[AuditedPlant]:
    database = deployment.database
    audits = {audit.plant_id: audit for audit in found[:limit]}
    taxonomy = taxonomy_of(database, caller.client_id)
    items = [
        describe_audit(audits[plant.id], plant, taxonomy)
        for some in read_in_steps(database, list(audits))
        for plant in some
    ]
    return Page(items=items, next_cursor=found[limit - 1].place if found[limit:] else None)


@router.delete("/plants", status_code=204)
def empty_audit_queue(gateway: GatewayContext, caller: ClientCaller) -> None:
    """Give up on all the plants that wait. They stay stored, and the figures count them as lost."""
    lifecycle.empty_queue(gateway.deployment.database, caller.client_id)


@router.get("/plants/{id}")
def get_audited_plant(id: RecordId, gateway: GatewayContext, caller: ClientCaller) -> AuditedPlant:
    return describe_audit(*_find(gateway.deployment, caller, id))


@router.put("/plants/{id}/naming")
def name_audited_plant(
    id: RecordId, given: NamingInput, gateway: GatewayContext, caller: ClientCaller
) -> AuditedPlant:
    """Name the plant, and see its answer. From then on, the naming can only be corrected.

    It also determines the plant, if nobody has. A doubtful name, or an unknown genus or family,
    skips the plant. Without `confirmed`, a near misspelling of a known name is refused with
    `unconfirmed_name`, and a new name that does not look scientific is skipped.
    """
    deployment = gateway.deployment
    audit, plant, taxonomy = _find(deployment, caller, id)
    naming = _naming(deployment, audit, plant, given, taxonomy)
    lifecycle.name_plant(deployment.database, audit, plant, naming, taxonomy)
    named = get_audited_plant(id, gateway, caller)
    if named.naming is None or named.naming.species != naming.species:
        advice = "; to change its name, send a correction" if named.naming else ""
        raise Conflict("not_waiting", f"this plant no longer waits for the audit{advice}")
    return named


@router.post("/plants/{id}/corrections")
def correct_audited_plant(
    id: RecordId, given: CorrectionInput, gateway: GatewayContext, caller: ClientCaller
) -> AuditedPlant:
    """Replace a naming in the figures. The earlier one stays on the record."""
    deployment = gateway.deployment
    audit, plant, taxonomy = _find(deployment, caller, id)
    naming = replace(_naming(deployment, audit, plant, given, taxonomy), reason=given.reason)
    lifecycle.correct_naming(deployment.database, plant, naming, taxonomy)
    return get_audited_plant(id, gateway, caller)


def _find(
    deployment: Deployment, caller: Caller, plant_id: str
) -> tuple[AuditRecord, PlantRecord, Taxonomy]:
    audit = find_audit(deployment.database, caller.client_id, plant_id)
    plant = find_plant(deployment, caller, plant_id)
    return audit, plant, taxonomy_of(deployment.database, caller.client_id)


def _naming(
    deployment: Deployment,
    audit: AuditRecord,
    plant: PlantRecord,
    given: NamingInput,
    taxonomy: Taxonomy,
) -> Naming:
    """A slip is refused while the person can still mend it without having seen the answer."""
    namer = Namer(deployment.models.load(plant.model_id), taxonomy)
    answer = namer.answer(given)
    if answer.species and not given.confirmed:
        meaning = namer.resolver.resolve(answer.species)
        if not meaning.name.qualifier and (meant := namer.resolver.resembling(meaning)):
            raise OptionError(
                "unconfirmed_name",
                f"species: {answer.species} is a new name; is it {meant}? If not, confirm it",
            )
    return lifecycle.naming_of(deployment.database, audit, answer, taxonomy, given.confirmed)


@router.get(f"{_LEAF}/image", response_class=Response, responses={200: {"content": {"*/*": {}}}})
def get_audited_image(
    id: RecordId, leaf: RecordId, gateway: GatewayContext, caller: ClientCaller
) -> Response:
    """The file as it was uploaded, but without its name."""
    find_audit(gateway.deployment.database, caller.client_id, id)
    with _naming_no_file():
        response = pictures.get_image(id, leaf, gateway, caller)
    del response.headers["Content-Disposition"]
    return response


@router.get(
    f"{_LEAF}/thumbnail", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}
)
async def get_audited_thumbnail(
    id: RecordId, leaf: RecordId, gateway: GatewayContext, caller: ClientCaller
) -> Response:
    await asyncio.to_thread(find_audit, gateway.deployment.database, caller.client_id, id)
    with _naming_no_file():
        return await pictures.get_thumbnail(id, leaf, gateway, caller)


@contextmanager
def _naming_no_file() -> Iterator[None]:
    try:
        yield
    except NotFound as error:
        raise NotFound(error.code, "the plant has no such picture") from None
