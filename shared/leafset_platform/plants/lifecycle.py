"""Accepting, changing and deleting a plant and its leaves.

Each change to the leaves raises the plant's revision, so that a fusion in progress is discarded.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import BinaryIO, Protocol

import sqlalchemy as sa

from leafset.errors import OptionError
from leafset.marks import Marks
from leafset.serialising import from_json, to_json
from leafset_platform.checkpoints import checkpoint
from leafset_platform.clients.submissions import Submission, check_same_request, find_repeated
from leafset_platform.db.database import Clock, Row
from leafset_platform.db.locks import in_lock_order, locking
from leafset_platform.db.tables import leaves, now, plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict, NotFound
from leafset_platform.ids import new_id
from leafset_platform.plants.review import UNCONCLUDED
from leafset_platform.plants.search import keywords_of
from leafset_platform.queue.backlog import Chunk, choose_lane, dispatch
from leafset_platform.queue.names import Lane, Stage, queue_of
from leafset_platform.storage.images import StoredImage, lock_for_writing

MAX_LEAVES = 50

SETTLED: Mapping[str, object] = {"stage": None, "chunk": None, "lease": None, "crashes": 0}
"""Takes a leaf out of the pipeline, and from any worker that holds it."""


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


@dataclass(frozen=True, kw_only=True)
class NewPlant(Submission):
    key_id: str | None = None


def accept_plant(deployment: Deployment, plant: NewPlant, new_leaves: Sequence[NewLeaf]) -> str:
    """Makes the plant durable and starts it. Gives its id, or that of the request it repeats."""
    if earlier := find_repeated(deployment.database, plants, plant):
        return earlier
    lane = choose_lane(deployment, plant.client_id, len(new_leaves))
    filenames = [leaf.file.filename for leaf in new_leaves]
    keywords = keywords_of(plant.external_id, plant.metadata, filenames)
    try:
        with deployment.database.transaction() as connection:
            # Checking the foreign key to the client takes the same lock as `lock_for_writing`.
            connection.execute(plants.insert(), to_json(plant) | {"keywords": keywords})
            chunks = _store_leaves(deployment, connection, plant, new_leaves, lane)
    except sa.exc.IntegrityError:
        # Either the same request got there first, or the model was removed just now.
        if earlier := find_repeated(deployment.database, plants, plant):
            return earlier
        deployment.models.find(plant.model_id)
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
) -> None:
    """Does nothing if the plant has the leaves of an earlier request with this key."""
    lane = choose_lane(deployment, client_id, len(new_leaves))
    with deployment.database.transaction() as connection:
        _lock(connection, client_id, plant_id)
        if idempotency_key:
            same_key = _leaves_of(plant_id) & (leaves.c.idempotency_key == idempotency_key)
            if earlier := connection.scalar(sa.select(leaves.c.fingerprint).where(same_key)):
                check_same_request(earlier, fingerprint)
                return
        plant = replace(
            _revise(connection, plant_id, request_id),
            idempotency_key=idempotency_key,
            fingerprint=fingerprint,
        )
        count, last = connection.execute(
            sa.select(sa.func.count(), sa.func.max(leaves.c.position)).where(_leaves_of(plant_id))
        ).one()
        if count + len(new_leaves) > MAX_LEAVES:
            raise OptionError(
                "too_many_images",
                f"images: a plant can have {MAX_LEAVES} leaves, and this one has {count}",
            )
        chunks = _store_leaves(deployment, connection, plant, new_leaves, lane, (last or 0) + 1)
    dispatch(deployment, lane, chunks)


def mark_leaf(
    deployment: Deployment,
    client_id: str,
    plant_id: str,
    leaf_id: str,
    marks: Marks | None,
    request_id: str,
) -> None:
    """Sets or clears a leaf's marks, and sends it through the stages again."""
    lane = choose_lane(deployment, client_id, 1)
    with deployment.database.transaction() as connection:
        _lock(connection, client_id, plant_id)
        _revise(connection, plant_id, request_id)
        leaf = _require_leaf(connection, plant_id, leaf_id)
        if leaf.digest is None:
            raise Conflict("no_file", "the leaf has no file to mark; add the image as a new leaf")
        stage: Stage = "features" if leaf.decoded else "ingestion"
        chunks = [Chunk(new_id(), stage, lane)] if lane == "interactive" else []
        restart = {
            "stage": stage,
            "lane": lane,
            "chunk": chunks[0].id if chunks else None,
            "due": Clock(),
            "marks": marks and asdict(marks),
            "refused": False,
            "request_id": request_id,
        }
        connection.execute(
            leaves.update().where(leaves.c.id == leaf_id).values({**SETTLED, **_BLANK, **restart})
        )
    dispatch(deployment, lane, chunks)


def remove_leaf(
    deployment: Deployment, client_id: str, plant_id: str, leaf_id: str, request_id: str
) -> None:
    deployment.make_room()
    with deployment.database.transaction() as connection:
        _lock(connection, client_id, plant_id)
        _revise(connection, plant_id, request_id)
        _require_leaf(connection, plant_id, leaf_id)
        connection.execute(_DELETE_LEAVES.where(leaves.c.id == leaf_id))
        if not connection.scalar(sa.select(sa.exists().where(_leaves_of(plant_id)))):
            raise Conflict("last_leaf", "this is the only leaf; delete the identification instead")
    deployment.broker.send(queue_of("aggregation", "interactive"), plant_id)


def delete_plant(deployment: Deployment, client_id: str, plant_id: str) -> None:
    deployment.make_room()
    with deployment.database.transaction() as connection:
        if not delete_plants(connection, plants.c.id == plant_id, plants.c.client_id == client_id):
            raise plant_not_found()
    deployment.signals.announce(plant_id)


def delete_plants(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[str]:
    """Marks plants and their leaves for the collector. From then on nobody sees them."""
    chosen = (~plants.c.deleted, *conditions)
    deleted = list(connection.scalars(locking(plants, *chosen)))
    theirs = leaves.c.plant_id.in_(sa.select(plants.c.id).where(*chosen))
    connection.execute(_DELETE_LEAVES.where(in_lock_order(leaves, theirs)))
    connection.execute(
        plants.update()
        .where(*chosen)
        .values(deleted=True, status="cancelled", idempotency_key=None)
    )
    return deleted


def marks_from_json(stored: Mapping[str, Sequence[float]] | None) -> Marks | None:
    return from_json(Marks, stored) if stored else None


def plant_not_found() -> NotFound:
    return NotFound("identification_not_found", "there is no such identification")


def leaf_not_found() -> NotFound:
    return NotFound("leaf_not_found", "the identification has no such leaf")


_BLANK = {"features_key": None, "features": None, "evidence": None, "error": None}
_INSERT_LEAVES = leaves.insert().values(stage="ingestion", due=Clock())
_DELETE_LEAVES = leaves.update().values({**SETTLED, **_BLANK, "deleted": True})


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
    checkpoint("gateway", new_leaves[0].file.filename)
    for digest, file in {leaf.file.digest: leaf.file for leaf in new_leaves}.items():
        deployment.blobs.put(StoredImage(plant.client_id, digest).original, file.open(), file.size)
    return chunks


def _lock(connection: sa.Connection, client_id: str, plant_id: str) -> None:
    lock_for_writing(connection, client_id)
    its_row = (plants.c.id == plant_id, plants.c.client_id == client_id, ~plants.c.deleted)
    if connection.scalar(locking(plants, *its_row)) is None:
        raise plant_not_found()


def _revise(connection: sa.Connection, plant_id: str, request_id: str) -> NewPlant:
    """Takes back the plant's result, and reopens any determination."""
    plant = connection.execute(
        plants.update()
        .where(plants.c.id == plant_id)
        .values(
            **UNCONCLUDED,
            revision=plants.c.revision + 1,
            reopened=plants.c.determined_at.is_not(None),
            request_id=request_id,
            updated_at=now(),
        )
        .returning(plants)
    ).one()
    return from_json(NewPlant, plant._asdict())


def _leaves_of(plant_id: str) -> sa.ColumnElement[bool]:
    return (leaves.c.plant_id == plant_id) & ~leaves.c.deleted


def _require_leaf(connection: sa.Connection, plant_id: str, leaf_id: str) -> Row:
    query = sa.select(*leaves.c["decoded", "digest"]).where(
        leaves.c.id == leaf_id, _leaves_of(plant_id)
    )
    leaf = connection.execute(query).first()
    if leaf is None:
        raise leaf_not_found()
    return leaf
