"""The plants of a client's blind audit, on which a model can be calibrated.

They were drawn at random and named unseen. Determined plants are mostly the doubtful ones.
"""

from dataclasses import dataclass

import sqlalchemy as sa
from pydantic import BaseModel, Field

from leafset.calibration.needs import plants_for_level, plants_for_steady_level
from leafset.model.provenance import carried_plants
from leafset.names.resolver import resolver_for
from leafset.options import DEFAULT_OPTIONS
from leafset.wording import counted
from leafset_platform.db.database import Database
from leafset_platform.db.tables.audit_tables import LIVE_AUDITS, NAMED_AUDIT, audits
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict
from leafset_platform.taxonomy.records import taxonomy_of
from leafset_platform.trainings.records import Order

# More would steady a level by little, and older ones are less like today's.
_LATEST = 1000


@dataclass(frozen=True)
class AuditedPlant:
    species: str
    leaf_ids: list[str]
    """Those that it was drawn with. Leaves are added later to the plants that were hard."""


class CalibrationNeeds(BaseModel):
    plants: int = Field(
        description="Named in the audit as one of the model's species, and not learned by it. "
        "The job counts records that may be of one plant once, and so may find fewer."
    )
    unknown_plants: int = Field(description="Named as a species that the model lacks.")
    more_needed: int = Field(description="Before the default level can be calibrated.")
    more_advised: int = Field(description="Before that level is steady.")


def audited_plants(database: Database, client_id: str) -> dict[str, AuditedPlant]:
    """By plant id, whichever model answered them."""
    rows = database.read(
        sa.select(*audits.c["plant_id", "naming", "leaf_ids"])
        .select_from(LIVE_AUDITS)
        .where(audits.c.client_id == client_id, NAMED_AUDIT)
        .order_by(audits.c.drawn_at.desc())
        .limit(_LATEST)
    )
    return {row.plant_id: AuditedPlant(row.naming["species"], row.leaf_ids) for row in rows}


def calibration_needs(deployment: Deployment, client_id: str, model_id: str) -> CalibrationNeeds:
    model, level = deployment.models.load(model_id), DEFAULT_OPTIONS.confidence
    audited = audited_plants(deployment.database, client_id)
    resolver = resolver_for(model.species, taxonomy_of(deployment.database, client_id))
    names = [audited[each].species for each in audited.keys() - carried_plants(model, audited)]
    meanings = {name: resolver.resolve(name) for name in set(names)}
    known = sum(bool(meanings[name].species) for name in names)
    return CalibrationNeeds(
        plants=known,
        unknown_plants=sum(meanings[x].is_sure_species and not meanings[x].classes for x in names),
        more_needed=max(plants_for_level(level, model.unphotographed) - known, 0),
        more_advised=max(plants_for_steady_level(level) - known, 0),
    )


def check_calibration(deployment: Deployment, order: Order) -> None:
    """Refuses one that would be sure to fail."""
    needs = calibration_needs(deployment, order.client_id, order.base_id)
    if needs.more_needed:
        raise Conflict(
            "too_few_plants",
            f"the blind audit has {counted(needs.plants, 'plant')} of the model's species that it "
            f"has not learned; name {needs.more_needed:,} more, or about {needs.more_advised:,} "
            "for a steady level",
        )
