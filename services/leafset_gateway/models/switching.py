"""Changing the active model, which needs no restart, and saying first what that would lose."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from leafset.results.result import Notice
from leafset.wording import counted
from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import AdminCaller
from leafset_gateway.models.views import ModelId
from leafset_platform.deployment import Deployment
from leafset_platform.models.lifecycle import Switch
from leafset_platform.models.losses import SpeciesChange, species_changes
from leafset_platform.models.records import ModelSummary

router = APIRouter()

DryRun = Annotated[bool, Query(description="Change nothing, and answer with what would change.")]


class SwitchedModel(ModelSummary):
    """The model that is, or would be, active for your client."""

    species_gained: tuple[str, ...] | None = Field(description="Null if a model cannot be read.")
    species_lost: tuple[str, ...] | None
    other_clients: int = Field(description="How many others have their model changed too.")
    warnings: list[Notice] = Field(description="Empty unless somebody may lose species.")


@router.post("/rollback")
def roll_back(
    gateway: GatewayContext, caller: AdminCaller, dry_run: DryRun = False
) -> SwitchedModel:
    """Undo the last activation that changed your client's model."""
    switch = gateway.deployment.models.roll_back(caller.client_id, dry_run=dry_run)
    return _switched(gateway.deployment, caller.client_id, switch)


@router.post("/{id}/activate")
def activate_model(
    id: ModelId, gateway: GatewayContext, caller: AdminCaller, dry_run: DryRun = False
) -> SwitchedModel:
    """Use it for new identifications: your client's if it trained the model, else everyone's."""
    switch = gateway.deployment.models.activate(id, caller.client_id, dry_run=dry_run)
    return _switched(gateway.deployment, caller.client_id, switch)


def _switched(deployment: Deployment, client_id: str, switch: Switch) -> SwitchedModel:
    model = deployment.models.find(str(switch.after.active_for(client_id)), client_id)
    others = species_changes(deployment, switch)
    own = others.pop(client_id, SpeciesChange(model.name, model.name, (), ()))
    warnings = [own.warning] if own.warning else []
    # Only their number is given, as the names of another client's species are its own.
    if losing := sum(change.warning is not None for change in others.values()):
        message = f"this change also takes species from {counted(losing, 'other client')}"
        warnings.append(Notice("others_lose_species", message))
    return SwitchedModel(
        **vars(model),
        species_gained=own.gained,
        species_lost=own.lost,
        other_clients=len(others),
        warnings=warnings,
    )
