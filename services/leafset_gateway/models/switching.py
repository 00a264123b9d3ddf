"""Changing the active model, which needs no restart, and saying first what that would lose."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from leafset.results.result import Notice
from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import AdminCaller, ClientCaller
from leafset_gateway.identifications.forms import IdempotencyKey
from leafset_gateway.models.views import ModelId
from leafset_platform.deployment import Deployment
from leafset_platform.models.lifecycle import Switch
from leafset_platform.models.losses import species_change
from leafset_platform.models.records import ModelSummary

router = APIRouter()
history_router = APIRouter(prefix="/v1/activations", tags=["models"])

DryRun = Annotated[bool, Query(description="Change nothing, and answer with what would change.")]


class SwitchedModel(ModelSummary):
    """The model that is, or would be, active for your client."""

    species_gained: tuple[str, ...] | None = Field(description="Null if a model cannot be read.")
    species_lost: tuple[str, ...] | None
    warnings: list[Notice] = Field(description="Empty unless species may be lost.")


class ActivationView(BaseModel):
    id: str = Field(description="That of the model.")
    name: str
    activated_at: datetime | None = Field(description="Null if it was not recorded.")


class Activations(BaseModel):
    items: list[ActivationView]


@history_router.get("")
def list_activations(gateway: GatewayContext, caller: ClientCaller) -> Activations:
    """Your client's active model, then those before it. A rollback takes the first one off."""
    registry = gateway.deployment.models
    history = registry.histories().of(caller.client_id)
    models = registry.catalogue(caller.client_id).models
    items = [
        ActivationView(id=model.id, name=model.name, activated_at=entry.activated_at)
        for entry in reversed(history)
        if (model := models.get(entry.model_id))
    ]
    return Activations(items=items)


@router.post("/rollback")
def roll_back(
    gateway: GatewayContext,
    caller: AdminCaller,
    dry_run: DryRun = False,
    idempotency_key: IdempotencyKey = None,
) -> SwitchedModel:
    """Return your client to its model before. With the same key, a retry goes back no further."""
    switch = gateway.deployment.models.roll_back(
        caller.client_id, idempotency_key=idempotency_key, dry_run=dry_run
    )
    return _switched(gateway.deployment, caller.client_id, switch)


@router.post("/{id}/activate")
def activate_model(
    id: ModelId,
    gateway: GatewayContext,
    caller: AdminCaller,
    dry_run: DryRun = False,
    idempotency_key: IdempotencyKey = None,
) -> SwitchedModel:
    """Use it for your client's new identifications.

    It never asks before it loses species, so try `dry_run` and read `species_lost`. Your client
    then stops following the operator's model, until it has rolled back to that.
    """
    switch = gateway.deployment.models.activate(
        id, caller.client_id, idempotency_key=idempotency_key, dry_run=dry_run
    )
    return _switched(gateway.deployment, caller.client_id, switch)


def _switched(deployment: Deployment, client_id: str, switch: Switch) -> SwitchedModel:
    change = species_change(deployment, switch, client_id)
    return SwitchedModel(
        **vars(change.new),
        species_gained=change.gained,
        species_lost=change.lost,
        warnings=[change.warning] if change.warning else [],
    )
