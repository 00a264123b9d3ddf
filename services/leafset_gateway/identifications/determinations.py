"""A person's final answer (the paper's disambiguation), kept with the set that they saw."""

from fastapi import APIRouter

from leafset.errors import OptionError
from leafset.names import NameIndex, parse_name
from leafset_gateway.access import ClientCaller
from leafset_gateway.context import GatewayContext
from leafset_gateway.identifications.answers import view_plant
from leafset_gateway.identifications.forms import DeterminationInput, RecordId
from leafset_gateway.identifications.views import PREFIX, Identification
from leafset_platform.db.tables import now, plants
from leafset_platform.errors import Conflict

router = APIRouter(prefix=PREFIX, tags=["identifications"])


@router.put("/{id}/determination")
def determine(
    id: RecordId, choice: DeterminationInput, gateway: GatewayContext, caller: ClientCaller
) -> Identification:
    """Record the species that a person settled on. It may be one that the model does not know."""
    deployment = gateway.deployment
    shown = view_plant(deployment, caller, id, choice.confidence, choice.method)
    if shown.status in ("queued", "running"):
        raise Conflict("not_finished", "the identification has no result yet")
    species = None
    if choice.species is not None:
        known = NameIndex(each.name for each in deployment.models.load(shown.model).species)
        species = known.find(choice.species) or parse_name(choice.species).canonical
        if not species:
            raise OptionError("invalid_request", "species: give a name, or null for none of these")
    recorded = choice.revision in (None, shown.revision) and deployment.database.write(
        plants.update()
        .where(plants.c.id == id, plants.c.revision == shown.revision)
        .values(
            determined_at=now(),
            determined_species=species,
            determined_in_set=shown.result is not None and species in shown.result.species,
            shown_result=shown.result and shown.result.to_dict(),
            updated_at=now(),
        )
        .returning(plants.c.id)
    )
    if not recorded:
        raise Conflict("revision_changed", "revision: the leaves have changed; look at the new set")
    return view_plant(deployment, caller, id, choice.confidence, choice.method)
