"""How often the name of a plant's group was wrong, by the blind audit."""

import sqlalchemy as sa
from pydantic import BaseModel, Field

from leafset.names.resolver import Resolver
from leafset.names.species import Species
from leafset_platform.db.database import Database
from leafset_platform.db.tables.audit_tables import NAMED_AUDIT, audits
from leafset_platform.taxonomy.records import taxonomy_of

_NAMES = [audits.c.naming[key].as_string().label(key) for key in ("group_name", "species")]


class GroupNameFigures(BaseModel):
    checked: int = Field(description="Plants that had their group's name when named blind.")
    wrong: int = Field(description="Those whose blind name contradicts it.")


def group_name_figures(database: Database, client_id: str) -> GroupNameFigures:
    taxonomy = taxonomy_of(database, client_id)
    query = sa.select(*_NAMES).where(audits.c.client_id == client_id, NAMED_AUDIT)
    checked = wrong = 0
    for group_name, blind_name in database.read(query.where(_NAMES[0].is_not(None))):
        group = Resolver([Species(blind_name)], taxonomy).resolve(group_name)
        blind = Resolver([Species(group_name)], taxonomy).resolve(blind_name)
        agree = bool(group.classes or blind.classes)
        # The right genus alone does not bear a species out.
        checked += not (agree and blind.is_genus_or_family and not group.is_genus_or_family)
        wrong += not agree
    return GroupNameFigures(checked=checked, wrong=wrong)
