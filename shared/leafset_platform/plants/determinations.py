"""A person's answer for a plant. It holds until it is undone or the plant's leaves change."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from leafset.names.taxonomy import Taxonomy
from leafset.serialising import Json
from leafset_platform.db.database import Database
from leafset_platform.db.tables import now, plants
from leafset_platform.db.tables.determination_tables import determination_steps as steps
from leafset_platform.plants.likenesses import note_naming
from leafset_platform.plants.records import Basis, PlantRecord
from leafset_platform.plants.renaming import set_holds
from leafset_platform.plants.review import DETERMINED

_WORDS = ("determined_species", "determined_taxon_id", "determined_as_typed", "determined_by")
_UNDETERMINED: Json = {
    **dict.fromkeys((*_WORDS, "determined_at", "determined_in_set", "shown_result")),
    "determined_basis": None,
    "reopened": False,
}


@dataclass(frozen=True)
class Answer:
    """With no `species`, it is "none of these"."""

    species: str | None = None
    taxon_id: str | None = None
    typed: str | None = None
    determined_by: str | None = None


@dataclass(frozen=True)
class Upload:
    """A request with many answers, which can be undone as a whole."""

    id: str
    name: str
    basis: Basis | None = None


def determine_plants(
    database: Database,
    answers: Iterable[tuple[PlantRecord, Answer]],
    taxonomy: Taxonomy,
    upload: Upload | None = None,
) -> set[str]:
    """Each plant is as the person saw it. Gives the ids of those that have not changed since."""
    with database.transaction() as connection:
        return {
            shown.id
            for shown, answer in sorted(answers, key=lambda pair: pair[0].id)
            if write_determination(connection, shown, answer, taxonomy, upload=upload)
        }


def write_determination(
    connection: sa.Connection,
    plant: PlantRecord,
    answer: Answer,
    taxonomy: Taxonomy,
    *,
    blind: bool = False,
    upload: Upload | None = None,
) -> bool:
    """A `blind` answer was given without sight of the set.

    Neither it nor one that has a basis replaces a name that the plant was given by itself.
    """
    basis = upload and upload.basis
    replaceable = ~DETERMINED | plants.c.determined_basis.is_not(None)
    unchanged = plants.c.revision == plant.revision
    before = _lock(connection, plant, unchanged, replaceable if blind or basis else sa.true())
    if before is None:
        return False
    words = dict(zip(_WORDS, vars(answer).values(), strict=True), determined_basis=basis)
    # Undoing a repeated answer would seem to do nothing.
    if before["reopened"] or not before["determined_at"] or before | words != before:
        last = sa.select(sa.func.max(steps.c.number)).where(steps.c.plant_id == plant.id)
        connection.execute(
            steps.insert(),
            {
                "plant_id": plant.id,
                "number": (connection.scalar(last) or 0) + 1,
                "client_id": plant.client_id,
                "upload_id": upload and upload.id,
                "upload_name": upload and upload.name,
                "made_at": now(),
                "replaced": before,
            },
        )
    judged = {
        "determined_at": now().isoformat(),
        "determined_in_set": set_holds(plant.result, answer.species, taxonomy),
        "shown_result": plant.result.to_dict() if plant.result and not (blind or basis) else None,
    }
    _store(connection, plant, _UNDETERMINED | words | judged)
    return True


def undo_determination(
    connection: sa.Connection,
    plant: PlantRecord,
    *,
    made_at: datetime | None = None,
    upload_id: str | None = None,
) -> bool:
    """Brings back what the plant's determination replaced. Gives whether the plant changed.

    With `made_at`, only the determination of that moment is undone. With `upload_id`, only that
    upload's: if a later one has replaced it, that stays, and can no longer be undone back to it.
    """
    current = _lock(connection, plant, plants.c.determined_at == made_at if made_at else sa.true())
    if current is None or not current["determined_at"]:
        return False
    own = steps.c.plant_id == plant.id
    found = connection.execute(sa.select(steps).where(own).order_by(steps.c.number.desc())).all()
    at = next((at for at, step in enumerate(found) if upload_id in (None, step.upload_id)), None)
    if at is None and upload_id:
        return False
    # A determination from an earlier release has no step.
    earlier = _UNDETERMINED if at is None else found[at].replaced
    undone = found[at - 1].replaced if at else current
    # Leaves that changed after the later answer did so after the earlier one too.
    if undone["reopened"] and earlier["determined_at"]:
        earlier = earlier | {"reopened": True}
    if at is not None:
        connection.execute(steps.delete().where(own, steps.c.number == found[at].number))
    if at:
        later = steps.update().where(own, steps.c.number == found[at - 1].number)
        connection.execute(later.values(replaced=earlier))
    else:
        _store(connection, plant, earlier)
    return not at


def undo_latest(database: Database, plant: PlantRecord, made_at: datetime | None) -> bool:
    with database.transaction() as connection:
        return undo_determination(connection, plant, made_at=made_at)


def withdraw_determination(database: Database, plant: PlantRecord) -> None:
    """With all that it replaced."""
    with database.transaction() as connection:
        if _lock(connection, plant, plants.c.determined_at.is_not(None)):
            connection.execute(steps.delete().where(steps.c.plant_id == plant.id))
            _store(connection, plant, _UNDETERMINED)


def _lock(
    connection: sa.Connection, plant: PlantRecord, *conditions: sa.ColumnElement[bool]
) -> Json | None:
    """Gives its determination's columns as JSON, or None if it fails the conditions."""
    query = sa.select(*plants.c[*_UNDETERMINED]).with_for_update(key_share=True)
    query = query.where(plants.c.id == plant.id, ~plants.c.deleted, *conditions)
    if (row := connection.execute(query).first()) is None:
        return None
    return row._asdict() | {"determined_at": row.determined_at and row.determined_at.isoformat()}


def _store(connection: sa.Connection, plant: PlantRecord, columns: Json) -> None:
    moment = columns["determined_at"]
    derived = {
        "determined_at": moment and datetime.fromisoformat(moment),
        "keywords": plant.keywords(*(columns[name] for name in _WORDS)),
        "updated_at": now(),
    }
    connection.execute(plants.update().where(plants.c.id == plant.id), columns | derived)
    note_naming(connection, plant.id, bool(moment))
