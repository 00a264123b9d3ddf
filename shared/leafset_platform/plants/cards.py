"""A plant in brief, for grids of thousands. It is read without its leaves' features."""

from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field

from leafset.likeness.sorting import Names
from leafset.names.species import AcceptedTaxon
from leafset.names.taxonomy import Taxonomy
from leafset.results.name_check import NameCheck
from leafset.results.outcome import Determination, PlantOutcome
from leafset.results.renaming import rename_result
from leafset.results.result import Result
from leafset.serialising import from_json
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import LIVE_PLANT, leaves, plants
from leafset_platform.plants.records import Basis
from leafset_platform.plants.review import DETERMINED, Standing

NameSource = Literal["determination", "label", "accepted", "guess"]

_FIRST_USED = plants.c.used_leaves[0].as_string()

NAMING_COLUMNS = (
    *plants.c["label", "result", "name_check"],
    sa.case((DETERMINED, plants.c.determined_species)).label("determination"),
)
"""What `names_in` reads."""

CARDS = sa.select(
    *plants.c["id", "revision", "batch_id", "external_id", "group_rank", "label_rank"],
    *NAMING_COLUMNS,
    plants.c.group_number.label("group"),
    plants.c.determined_basis,
    DETERMINED.label("determined"),
    Standing().needs_review.label("needs_review"),
    Standing().label_agrees.label("label_agrees"),
    _FIRST_USED.label("leaf_id"),
    sa.select(leaves.c.filename).where(leaves.c.id == _FIRST_USED).scalar_subquery().label("file"),
).where(LIVE_PLANT)


class Card(BaseModel):
    id: str = Field(description="That of its identification.")
    revision: int
    batch_id: str | None
    external_id: str | None
    filename: str | None
    thumbnail_url: str | None
    name: str | None = Field(description="Its determination, label, accepted taxon or best guess.")
    name_source: NameSource | None
    determined: bool = Field(description="With no `name`, as none of these.")
    determination_basis: Basis | None = Field(description="Null if it was determined by itself.")
    label: str | None
    label_agrees: bool = Field(description="With an accepted answer, or with its group.")
    label_rank: int | None
    first_species: str | None = Field(description="Null if another species is likelier.")
    accepted_taxon: AcceptedTaxon | None
    needs_review: bool
    group: int | None
    group_rank: int | None


def read_cards(
    database: Database, query: sa.Executable, taxonomy: Taxonomy
) -> list[tuple[Card, Names]]:
    """`query` narrows `CARDS`."""
    return [_card(row, _outcome(row, taxonomy)) for row in database.read(query)]


def names_in(row: Row, taxonomy: Taxonomy) -> Names:
    return Names.of(_outcome(row, taxonomy))


def _outcome(row: Row, taxonomy: Taxonomy) -> PlantOutcome:
    result = row.result and from_json(Result, row.result)
    determined = row.determination and Determination(taxonomy.spelling(row.determination), "")
    return PlantOutcome(
        None,
        (),
        rename_result(result, taxonomy) if result and taxonomy.count else result,
        name_check=row.name_check and from_json(NameCheck, row.name_check),
        determination=determined,
        label=row.label,
    )


def _card(row: Row, plant: PlantOutcome) -> tuple[Card, Names]:
    names = Names.of(plant)
    others: dict[NameSource, str | None] = {
        "label": names.label,
        "accepted": names.accepted,
        "guess": names.first_species,
    }
    source, name = next((pair for pair in others.items() if pair[1]), (None, None))
    picture = f"/v1/identifications/{row.id}/leaves/{row.leaf_id}/thumbnail"
    card = Card(
        **row._asdict(),
        filename=row.file,
        thumbnail_url=row.leaf_id and picture,
        name=names.determined if row.determined else name,
        name_source="determination" if row.determined else source,
        determination_basis=row.determined_basis if row.determined else None,
        first_species=names.first_species,
        accepted_taxon=plant.result.accepted_taxon if plant.result else None,
    )
    return card, names
