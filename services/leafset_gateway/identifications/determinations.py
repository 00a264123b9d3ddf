"""A person's final answer (the paper's disambiguation), kept with the set that they saw."""

from fastapi import APIRouter

from leafset.errors import OptionError
from leafset.names import NameIndex, parse_name
from leafset.options import READING_OPTIONS
from leafset_gateway.access import ClientCaller
from leafset_gateway.context import GatewayContext
from leafset_gateway.identifications.answers import find_plant, view_plant
from leafset_gateway.identifications.forms import DeterminationInput, RecordId
from leafset_gateway.identifications.views import PREFIX, Identification
from leafset_platform.errors import Conflict
from leafset_platform.plants.lifecycle import determine_plant

router = APIRouter(prefix=PREFIX, tags=["identifications"])


@router.put("/{id}/determination")
def determine(
    id: RecordId, choice: DeterminationInput, gateway: GatewayContext, caller: ClientCaller
) -> Identification:
    """Record the species that a person settled on. It may be one that the model does not know."""
    deployment = gateway.deployment
    changes = choice.model_dump(include=set(READING_OPTIONS))
    plant = find_plant(deployment, caller, id)
    if not plant.finished:
        raise Conflict("not_finished", "the identification has no result yet")
    model = deployment.models.load(plant.model_id)
    species = None
    if choice.species is not None:
        known = NameIndex(each.name for each in model.species)
        species = known.find(choice.species) or parse_name(choice.species).canonical
        if not species:
            raise OptionError("invalid_request", "species: give a name, or null for none of these")
    if choice.revision not in (None, plant.revision) or not determine_plant(
        deployment.database, plant.read_with(model, changes), species
    ):
        raise Conflict("revision_changed", "revision: the leaves have changed; look at the new set")
    return view_plant(deployment, caller, id, **changes)
