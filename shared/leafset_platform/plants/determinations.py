"""A person's answer for a plant. It holds until it is withdrawn or the plant's leaves change."""

from leafset.model.model import Model
from leafset.names import NameIndex
from leafset_platform.db.database import Database
from leafset_platform.db.tables import now, plants
from leafset_platform.plants.records import PlantRecord

_ANSWER = (
    *("determined_at", "determined_species", "determined_as_typed"),
    *("determined_in_set", "shown_result"),
)


def determine_plant(
    database: Database, shown: PlantRecord, model: Model, species: str | None, typed: str | None
) -> bool:
    """Records the answer with the set that the person saw. False if the leaves have changed."""
    known = species and NameIndex(each.name for each in model.species).find(species)
    return bool(
        database.write(
            plants.update()
            .where(plants.c.id == shown.id, plants.c.revision == shown.revision)
            .values(
                determined_at=now(),
                determined_species=species,
                determined_as_typed=typed,
                determined_in_set=shown.result is not None and known in shown.result.species,
                shown_result=shown.result and shown.result.to_dict(),
                reopened=False,
                keywords=shown.keywords(species, typed),
                updated_at=now(),
            )
            .returning(plants.c.id)
        )
    )


def withdraw_determination(database: Database, plant: PlantRecord) -> None:
    database.write(
        plants.update()
        .where(plants.c.id == plant.id, plants.c.determined_at.is_not(None))
        .values(
            **dict.fromkeys(_ANSWER), reopened=False, keywords=plant.keywords(), updated_at=now()
        )
    )
