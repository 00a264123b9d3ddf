"""A person's answer for a plant. It holds until it is withdrawn or the plant's leaves change."""

from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from leafset.names.taxonomy import Taxonomy
from leafset_platform.db.database import Database
from leafset_platform.db.tables import now, plants
from leafset_platform.plants.records import PlantRecord
from leafset_platform.plants.renaming import set_holds
from leafset_platform.plants.review import DETERMINED

_ANSWER = (
    *("determined_at", "determined_species", "determined_as_typed", "determined_taxon_id"),
    *("determined_by", "determined_in_set", "shown_result"),
)


@dataclass(frozen=True)
class Answer:
    """With no `species`, it is "none of these"."""

    species: str | None = None
    taxon_id: str | None = None
    typed: str | None = None
    determined_by: str | None = None


def determine_plants(
    database: Database, answers: Iterable[tuple[PlantRecord, Answer]], taxonomy: Taxonomy
) -> set[str]:
    """Each plant is as the person saw it. Gives the ids of those that have not changed since."""
    with database.transaction() as connection:
        return {
            shown.id
            for shown, answer in sorted(answers, key=lambda pair: pair[0].id)
            if write_determination(connection, shown, answer, taxonomy)
        }


def write_determination(
    connection: sa.Connection,
    plant: PlantRecord,
    answer: Answer,
    taxonomy: Taxonomy,
    *,
    blind: bool = False,
) -> bool:
    """A `blind` answer was given without sight of the set, and replaces no other."""
    unchanged = (plants.c.id == plant.id) & (plants.c.revision == plant.revision)
    written = connection.execute(
        plants.update().where(unchanged, ~plants.c.deleted, ~DETERMINED if blind else sa.true()),
        {
            "determined_at": now(),
            "determined_species": answer.species,
            "determined_as_typed": answer.typed,
            "determined_taxon_id": answer.taxon_id,
            "determined_by": answer.determined_by,
            "determined_in_set": set_holds(plant.result, answer.species, taxonomy),
            "shown_result": plant.result.to_dict() if plant.result and not blind else None,
            "reopened": False,
            "keywords": plant.keywords(*vars(answer).values()),
            "updated_at": now(),
        },
    )
    return bool(written.rowcount)


def withdraw_determination(database: Database, plant: PlantRecord) -> None:
    database.write(
        plants.update()
        .where(plants.c.id == plant.id, plants.c.determined_at.is_not(None))
        .values(
            **dict.fromkeys(_ANSWER), reopened=False, keywords=plant.keywords(), updated_at=now()
        )
    )
