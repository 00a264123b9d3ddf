"""How often the name of a plant's group was wrong, by the blind audit."""

from pydantic import BaseModel, Field

from leafset.names.resolver import Resolver
from leafset.names.species import Species
from leafset_platform.db.database import Database
from leafset_platform.db.tables.count_tables import group_name_counts, totals
from leafset_platform.taxonomy.records import taxonomy_of


class GroupNameFigures(BaseModel):
    checked: int = Field(description="Plants that had their group's name when named blind.")
    wrong: int = Field(description="Those whose blind name contradicts it.")


def group_name_figures(database: Database, client_id: str) -> GroupNameFigures:
    taxonomy = taxonomy_of(database, client_id)
    query = totals(group_name_counts, "group_name", "species")
    query = query.where(group_name_counts.c.client_id == client_id)
    checked = wrong = 0
    for group_name, blind_name, plants in database.read(query):
        group = Resolver([Species(blind_name)], taxonomy).resolve(group_name)
        blind = Resolver([Species(group_name)], taxonomy).resolve(blind_name)
        agree = bool(group.classes or blind.classes)
        # The right genus alone does not bear a species out.
        is_vague = agree and blind.is_genus_or_family and not group.is_genus_or_family
        checked += 0 if is_vague else plants
        wrong += 0 if agree else plants
    return GroupNameFigures(checked=checked, wrong=wrong)
