"""A person's answer for a plant. It holds until it is undone or the plant's leaves change."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from leafset.names.taxonomy import Taxonomy
from leafset.serialising import Json
from leafset_platform.db.database import Database
from leafset_platform.db.locks import locking
from leafset_platform.db.tables import LIVE_PLANT, now, plants
from leafset_platform.db.tables.determination_tables import determination_steps as steps
from leafset_platform.db.tables.indexed import opaque
from leafset_platform.plants.likenesses import note_naming
from leafset_platform.plants.records import Basis, PlantRecord
from leafset_platform.plants.renaming import set_holds

_WORDS = ("determined_species", "determined_taxon_id", "determined_as_typed", "determined_by")
_UNDETERMINED: Json = {
    **dict.fromkeys((*_WORDS, "determined_at", "determined_in_set", "shown_result")),
    "determined_basis": None,
    "reopened": False,
}
_HAS_ONE = plants.c.determined_at.is_not(None)
_LAST_STEPS = (
    sa.select(steps.c.plant_id, sa.func.max(steps.c.number))
    .where(steps.c.plant_id.in_(sa.bindparam("ids", expanding=True)))
    .group_by(steps.c.plant_id)
)
_STEPS = (
    sa.select(steps)
    .where(steps.c.plant_id.in_(sa.bindparam("ids", expanding=True)))
    .order_by(steps.c.plant_id.desc(), steps.c.number.desc())
)
_IS_THE_STEP = (steps.c.plant_id == sa.bindparam("plant")) & (
    steps.c.number == sa.bindparam("step")
)
_STORE = plants.update().where(plants.c.id == sa.bindparam("plant_id"))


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
    basis = upload.basis if upload else None
    drafts = [draft(plant, answer, taxonomy, basis=basis) for plant, answer in answers]
    with database.transaction() as connection:
        return write_determinations(connection, drafts, upload)


class Draft(NamedTuple):
    """A determination that is ready to be written, so that no lock is held while it is made."""

    plant: PlantRecord
    words: Json
    row: Json
    is_modest: bool
    """It does not replace a name that the plant was given by itself."""


def draft(
    plant: PlantRecord,
    answer: Answer,
    taxonomy: Taxonomy,
    *,
    blind: bool = False,
    basis: Basis | None = None,
) -> Draft:
    """A `blind` answer was given without sight of the set."""
    words = dict(zip(_WORDS, vars(answer).values(), strict=True), determined_basis=basis)
    is_modest = blind or basis is not None
    judged = {
        "determined_at": now().isoformat(),
        "determined_in_set": set_holds(plant.result, answer.species, taxonomy),
        "shown_result": plant.result.to_dict() if plant.result and not is_modest else None,
    }
    return Draft(plant, words, _row(plant, _UNDETERMINED | words | judged), is_modest)


def write_determinations(
    connection: sa.Connection, drafts: Sequence[Draft], upload: Upload | None = None
) -> set[str]:
    ids = [each.plant.id for each in drafts]
    locked = _lock(connection, ids, sa.true())
    numbers = dict(connection.execute(_LAST_STEPS, {"ids": ids}).all())
    new_steps, rows = [], []
    for plant, words, row, is_modest in drafts:
        revision, before = locked.get(plant.id, (None, _UNDETERMINED))
        holds = before["determined_at"] and not before["reopened"]
        if revision != plant.revision or (is_modest and holds and not before["determined_basis"]):
            continue
        rows.append(row)
        # Undoing a repeated answer would seem to do nothing.
        if not holds or before | words != before:
            new_steps.append(
                {
                    "plant_id": plant.id,
                    "number": numbers.get(plant.id, 0) + 1,
                    "client_id": plant.client_id,
                    "upload_id": upload and upload.id,
                    "upload_name": upload and upload.name,
                    "made_at": now(),
                    "replaced": before,
                }
            )
    if new_steps:
        connection.execute(steps.insert(), new_steps)
    if rows:
        _store(connection, *rows)
    return {row["plant_id"] for row in rows}


def undo_determinations(
    connection: sa.Connection,
    chosen: Sequence[PlantRecord],
    *,
    made_at: datetime | None = None,
    upload_id: str | None = None,
) -> int:
    """Brings back what each plant's determination replaced. Gives how many plants changed.

    With `made_at`, only the determination of that moment is undone. With `upload_id`, only that
    upload's: if a later one has replaced it, that stays, and can no longer be undone back to it.
    """
    is_meant = plants.c.determined_at == made_at if made_at else _HAS_ONE
    locked = _lock(connection, [plant.id for plant in chosen], is_meant)
    histories = defaultdict(list)
    for step in connection.execute(_STEPS, {"ids": list(locked)}):
        histories[step.plant_id].append(step)
    removed, changes = [], []
    for plant in (plant for plant in chosen if plant.id in locked):
        found, (_, current) = histories[plant.id], locked[plant.id]
        at = next((at for at, x in enumerate(found) if upload_id in (None, x.upload_id)), None)
        if at is None and upload_id:
            continue
        # A determination from an earlier release has no step.
        earlier = _UNDETERMINED if at is None else found[at].replaced
        undone = found[at - 1].replaced if at else current
        # Leaves that changed after the later answer did so after the earlier one too.
        if undone["reopened"] and earlier["determined_at"]:
            earlier = earlier | {"reopened": True}
        if at is not None:
            removed.append({"plant": plant.id, "step": found[at].number})
        if at:
            later = {"plant": plant.id, "step": found[at - 1].number, "replaced": earlier}
            connection.execute(steps.update().where(_IS_THE_STEP), later)
        else:
            changes.append(_row(plant, earlier))
    if removed:
        connection.execute(steps.delete().where(_IS_THE_STEP), removed)
    if changes:
        _store(connection, *changes)
    return len(changes)


def undo_latest(database: Database, plant: PlantRecord, made_at: datetime | None) -> bool:
    with database.transaction() as connection:
        return bool(undo_determinations(connection, [plant], made_at=made_at))


def withdraw_determination(database: Database, plant: PlantRecord) -> None:
    """With all that it replaced."""
    with database.transaction() as connection:
        if _lock(connection, [plant.id], _HAS_ONE):
            connection.execute(steps.delete().where(steps.c.plant_id == plant.id))
            _store(connection, _row(plant, _UNDETERMINED))


def _lock(
    connection: sa.Connection, ids: Sequence[str], condition: sa.ColumnElement[bool]
) -> dict[str, tuple[int, Json]]:
    """The revisions of those that meet the condition, and their determinations' columns as JSON."""
    query = locking(plants, plants.c.id.in_(ids), opaque([LIVE_PLANT, condition]))
    return {
        row.id: (
            row.revision,
            {name: getattr(row, name) for name in _UNDETERMINED}
            | {"determined_at": row.determined_at and row.determined_at.isoformat()},
        )
        for row in connection.execute(query.add_columns(*plants.c["revision", *_UNDETERMINED]))
    }


def _row(plant: PlantRecord, columns: Json) -> Json:
    moment = columns["determined_at"]
    return columns | {
        "plant_id": plant.id,
        "determined_at": moment and datetime.fromisoformat(moment),
        "keywords": plant.keywords(*(columns[name] for name in _WORDS)),
        "updated_at": now(),
    }


def _store(connection: sa.Connection, *rows: Json) -> None:
    connection.execute(_STORE, rows)
    note_naming(connection, {row["plant_id"]: bool(row["determined_at"]) for row in rows})
