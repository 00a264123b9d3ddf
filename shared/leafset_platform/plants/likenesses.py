"""A plant's likeness: the one vector by which it is compared with others, and grouped."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from leafset.arrays import Floats
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.likeness.vectors import plant_vector
from leafset_platform.db.database import Database
from leafset_platform.db.locks import in_lock_order
from leafset_platform.db.tables.likeness_tables import MISSING, UNFILED_CELL, groupings, likenesses
from leafset_platform.plants.records import PlantRecord

UNGROUPED: Mapping[str, object] = {
    **dict.fromkeys(("group_number", "group_rank", "label_rank")),
    "label_fits_group": False,
}
"""Takes a plant out of its group."""

_STORED_AS = np.dtype("<f2")
_ITS_LIKENESS = likenesses.c.id == sa.bindparam("plant_id")


class Likeness(NamedTuple):
    extractor: str
    """Only vectors of one extractor can be compared."""
    vector: bytes
    cell: int = UNFILED_CELL


def likeness_of(plant: PlantRecord, spec: ExtractorSpec) -> Likeness | None:
    """None for a plant with no answer."""
    seen = [
        part
        for leaf in plant.leaves
        if leaf.features and not leaf.error
        for at, part in enumerate(LeafFeatures.from_bytes(leaf.features).leaves)
        if at not in (leaf.left_out or ())
    ]
    if not (plant.result and seen):
        return None
    vector = plant_vector(spec, seen).astype(_STORED_AS).tobytes()
    # A cascade's vectors are those of its first encoder.
    return Likeness(spec.stages[0].key, vector)


def as_matrix(stored: Iterable[bytes]) -> Floats:
    """A row for each of at least one vector."""
    vectors = list(stored)
    return np.frombuffer(b"".join(vectors), _STORED_AS).reshape(len(vectors), -1)


def store_likeness(
    database: Database,
    connection: sa.Connection,
    plant: PlantRecord,
    likeness: Likeness | None,
) -> None:
    """Call it with the plant locked."""
    if likeness is None:
        connection.execute(likenesses.delete().where(_ITS_LIKENESS), {"plant_id": plant.id})
        return
    row = {"id": plant.id, "client_id": plant.client_id, "named": plant.determined_at is not None}
    connection.execute(_storing(database), row | likeness._asdict())


def supply_likeness(connection: sa.Connection, plant_id: str, likeness: Likeness | None) -> None:
    """For a plant of an earlier release, unless fusion has stored a newer one."""
    change = likenesses.update().values(likeness._asdict()) if likeness else likenesses.delete()
    connection.execute(change.where(_ITS_LIKENESS, MISSING), {"plant_id": plant_id})


def note_naming(connection: sa.Connection, is_named: Mapping[str, bool]) -> None:
    theirs = in_lock_order(likenesses, likenesses.c.id.in_(list(is_named)))
    named = likenesses.c.id.in_(list(filter(is_named.get, is_named)))
    connection.execute(likenesses.update().where(theirs).values(named=named))


def regroup_later(connection: sa.Connection, batch_ids: Iterable[str | None]) -> None:
    """Call it once some of these batches' plants have changed, and lock nothing after it."""
    if ids := list(set(batch_ids) - {None}):
        connection.execute(_NOTE_CHANGE, {"ids": ids})


_NOTE_CHANGE = (
    groupings.update()
    .where(in_lock_order(groupings, groupings.c.id.in_(sa.bindparam("ids", expanding=True))))
    .values(changes=groupings.c.changes + 1)
)


@lru_cache(maxsize=1)
def _storing(database: Database) -> sa.Executable:
    insert = database.upsert(likenesses)
    new = {name: insert.excluded[name] for name in ("extractor", "cell", "vector")}
    # A likeness that is as it was stays in its cell.
    differs = (likenesses.c[name].is_distinct_from(new[name]) for name in ("extractor", "vector"))
    return insert.on_conflict_do_update(index_elements=["id"], set_=new, where=sa.or_(*differs))
