"""Accepting and deleting a plant and its leaves.

Each change to the leaves raises the plant's revision, so that a fusion in progress is discarded.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import BinaryIO, Protocol

import sqlalchemy as sa

from leafset.errors import OptionError
from leafset.observations.marks import Marks
from leafset.observations.observation import Organ
from leafset.serialising import from_json, to_json
from leafset_platform.clients.submissions import Submission, check_same_request, find_repeated
from leafset_platform.db.database import Clock, Row
from leafset_platform.db.locks import in_lock_order, locking
from leafset_platform.db.tables import LIVE_PLANT, leaves, now, plants
from leafset_platform.db.tables.likeness_tables import likenesses
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict, NotFound
from leafset_platform.ids import new_id
from leafset_platform.plants.likenesses import UNGROUPED, regroup_later
from leafset_platform.plants.observations import ObservationChanges, corrected_columns
from leafset_platform.plants.review import UNCONCLUDED
from leafset_platform.plants.search import keywords_of
from leafset_platform.queue.backlog import Chunk, choose_lane, dispatch
from leafset_platform.queue.names import Lane, queue_of
from leafset_platform.storage.images import StoredImage, lock_for_writing
from leafset_platform.waypoints import waypoint

MAX_LEAVES = 50

SETTLED: Mapping[str, object] = {"stage": None, "chunk": None, "lease": None, "crashes": 0}
"""Takes a leaf out of the pipeline, and from any worker that holds it."""
BLANK: Mapping[str, object] = dict.fromkeys(("features_key", "features", "evidence", "error"))
"""Takes back all that the stages wrote."""


class ImageFile(Protocol):
    @property
    def filename(self) -> str: ...

    @property
    def digest(self) -> str:
        """SHA-256, in hexadecimal."""

    @property
    def size(self) -> int: ...

    def open(self) -> BinaryIO:
        """A stream whose next `size` bytes are the file."""


@dataclass(frozen=True)
class NewLeaf:
    file: ImageFile
    marks: Marks | None = None
    organ: Organ | None = None


@dataclass(frozen=True, kw_only=True)
class NewPlant(Submission):
    key_id: str | None = None


def accept_plant(deployment: Deployment, plant: NewPlant, new_leaves: Sequence[NewLeaf]) -> str:
    """Makes the plant durable and starts it. Gives its id, or that of the request it repeats."""
    if earlier := find_repeated(deployment.database, plants, plant):
        return earlier
    lane = choose_lane(deployment, plant.client_id, len(new_leaves))
    filenames = [leaf.file.filename for leaf in new_leaves]
    derived = {
        "keywords": keywords_of(plant.external_id, plant.metadata, filenames),
        "checklist_id": deployment.shortlists.keep(
            plant.client_id, plant.checklist, plant.model_id
        ),
    }
    try:
        with deployment.database.transaction() as connection:
            # Checking the foreign key to the client takes the same lock as `lock_for_writing`.
            connection.execute(plants.insert(), to_json(plant) | derived)
            chunks = _store_leaves(deployment, connection, plant, new_leaves, lane)
    except sa.exc.IntegrityError:
        # Either the same request got there first, or the model was removed just now.
        if earlier := find_repeated(deployment.database, plants, plant):
            return earlier
        deployment.models.find(plant.model_id, plant.client_id)
        raise
    dispatch(deployment, lane, chunks)
    return plant.id


def add_leaves(
    deployment: Deployment,
    client_id: str,
    plant_id: str,
    new_leaves: Sequence[NewLeaf],
    request_id: str,
    idempotency_key: str | None = None,
    fingerprint: str | None = None,
    changes: ObservationChanges | None = None,
) -> None:
    """Does nothing if the plant has the leaves of an earlier request with this key."""
    lane = choose_lane(deployment, client_id, len(new_leaves))
    with deployment.database.transaction() as connection:
        stored = lock_plant(connection, client_id, plant_id)
        if idempotency_key:
            same_key = _leaves_of(plant_id) & (leaves.c.idempotency_key == idempotency_key)
            if earlier := connection.scalar(sa.select(leaves.c.fingerprint).where(same_key)):
                check_same_request(earlier, fingerprint)
                return
        values = corrected_columns(stored, changes or {})
        plant = replace(
            revise_plant(connection, plant_id, request_id, reopen=True, **values),
            idempotency_key=idempotency_key,
            fingerprint=fingerprint,
        )
        count, last = connection.execute(
            sa.select(sa.func.count(), sa.func.max(leaves.c.position)).where(_leaves_of(plant_id))
        ).one()
        if count + len(new_leaves) > MAX_LEAVES:
            raise OptionError(
                "too_many_images",
                f"images: leaves can be added up to {MAX_LEAVES} in all, and the plant has {count}",
            )
        chunks = _store_leaves(deployment, connection, plant, new_leaves, lane, (last or 0) + 1)
    dispatch(deployment, lane, chunks)


def remove_leaf(
    deployment: Deployment, client_id: str, plant_id: str, leaf_id: str, request_id: str
) -> None:
    deployment.make_room()
    with deployment.database.transaction() as connection:
        lock_plant(connection, client_id, plant_id)
        revise_plant(connection, plant_id, request_id, reopen=True)
        require_leaf(connection, plant_id, leaf_id)
        connection.execute(_DELETE_LEAVES.where(leaves.c.id == leaf_id))
        if not connection.scalar(sa.select(sa.exists().where(_leaves_of(plant_id)))):
            raise Conflict("last_leaf", "this is the only leaf; delete the identification instead")
    deployment.broker.send(queue_of("aggregation", "interactive"), plant_id)


def delete_plant(deployment: Deployment, client_id: str, plant_id: str) -> None:
    deployment.make_room()
    with deployment.database.transaction() as connection:
        own = (plants.c.id == plant_id) & (plants.c.client_id == client_id) & LIVE_PLANT
        if not delete_plants(connection, own):
            raise plant_not_found()
    deployment.signals.announce(plant_id)


def delete_plants(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[str]:
    """Marks plants and their leaves for the collector. From then on nobody sees them."""
    chosen = (~plants.c.deleted, *conditions)
    deleted = connection.execute(locking(plants, *chosen).add_columns(plants.c.batch_id)).all()
    ids = sa.select(plants.c.id).where(*chosen)
    connection.execute(_DELETE_LEAVES.where(in_lock_order(leaves, leaves.c.plant_id.in_(ids))))
    theirs = in_lock_order(likenesses, likenesses.c.id.in_(ids))
    connection.execute(likenesses.delete().where(theirs))
    connection.execute(
        plants.update()
        .where(*chosen)
        .values(deleted=True, status="cancelled", idempotency_key=None, **UNGROUPED)
    )
    regroup_later(connection, (plant.batch_id for plant in deleted))
    return [plant.id for plant in deleted]


def marks_from_json(stored: Mapping[str, Sequence[float]] | None) -> Marks | None:
    return from_json(Marks, stored) if stored else None


def plant_not_found() -> NotFound:
    return NotFound("identification_not_found", "there is no such identification")


def leaf_not_found() -> NotFound:
    return NotFound("leaf_not_found", "the identification has no such leaf")


_INSERT_LEAVES = leaves.insert().values(stage="ingestion", due=Clock())
_DELETE_LEAVES = leaves.update().values({**SETTLED, **BLANK, "deleted": True})


def _store_leaves(
    deployment: Deployment,
    connection: sa.Connection,
    plant: NewPlant,
    new_leaves: Sequence[NewLeaf],
    lane: Lane,
    first_position: int = 0,
) -> list[Chunk]:
    """Writes the rows and the files. After the commit, pass the chunks to `dispatch`."""
    size = deployment.settings.chunk_size
    starts = range(0, len(new_leaves), size) if lane == "interactive" else ()
    chunks = [Chunk(new_id(), "ingestion", lane) for _ in starts]
    rows = [
        {
            "id": new_id(),
            "plant_id": plant.id,
            "client_id": plant.client_id,
            "position": first_position + index,
            "filename": leaf.file.filename,
            "digest": leaf.file.digest,
            "size": leaf.file.size,
            "marks": leaf.marks and asdict(leaf.marks),
            "organ": leaf.organ,
            "model_id": plant.model_id,
            "options": to_json(plant.options),
            "request_id": plant.request_id,
            "idempotency_key": plant.idempotency_key if first_position else None,
            "fingerprint": plant.fingerprint if first_position else None,
            "lane": lane,
            "chunk": chunks[index // size].id if chunks else None,
        }
        for index, leaf in enumerate(new_leaves)
    ]
    connection.execute(_INSERT_LEAVES, rows)
    waypoint("gateway", new_leaves[0].file.filename)
    for digest, file in {leaf.file.digest: leaf.file for leaf in new_leaves}.items():
        deployment.blobs.put(StoredImage(plant.client_id, digest).original, file.open(), file.size)
    return chunks


def lock_plant(connection: sa.Connection, client_id: str, plant_id: str) -> Row:
    lock_for_writing(connection, client_id)
    its_row = (plants.c.id == plant_id, plants.c.client_id == client_id, LIVE_PLANT)
    changeable = plants.c["model_id", "observation", "licence", "checklist_id"]
    plant = connection.execute(locking(plants, *its_row).add_columns(*changeable)).first()
    if plant is None:
        raise plant_not_found()
    return plant


def revise_plant(
    connection: sa.Connection, plant_id: str, request_id: str, *, reopen: bool, **values: object
) -> NewPlant:
    """Takes back the plant's result, and with `reopen` any determination and its group too."""
    if reopen:
        values |= {**UNGROUPED, "reopened": plants.c.determined_at.is_not(None)}
    plant = connection.execute(
        plants.update()
        .where(plants.c.id == plant_id)
        .values(
            **UNCONCLUDED,
            **values,
            revision=plants.c.revision + 1,
            request_id=request_id,
            updated_at=now(),
        )
        .returning(plants)
    ).one()
    return from_json(NewPlant, plant._asdict())


def require_leaf(connection: sa.Connection, plant_id: str, leaf_id: str) -> Row:
    query = sa.select(*leaves.c["decoded", "digest", "stage", "features", "organ", "left_out"])
    leaf = connection.execute(query.where(leaves.c.id == leaf_id, _leaves_of(plant_id))).first()
    if leaf is None:
        raise leaf_not_found()
    return leaf


def _leaves_of(plant_id: str) -> sa.ColumnElement[bool]:
    return (leaves.c.plant_id == plant_id) & ~leaves.c.deleted
