"""Erasing an observer: their plants at once, and what models learned at the next training."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa
from pydantic import BaseModel, Field

from leafset.model.model import Model
from leafset.model.provenance import carried_plants
from leafset.observations.observation import stated
from leafset_platform.batches.lifecycle import delete_batches
from leafset_platform.batches.records import owned_by
from leafset_platform.batches.steps import LEAVES_PER_STEP, PLANTS_PER_STEP
from leafset_platform.db.database import Clock, Database
from leafset_platform.db.locks import locking
from leafset_platform.db.tables import LIVE_PLANT, UNSEALED, batches, plants
from leafset_platform.db.tables.training_tables import UNFINISHED_TRAINING, trainings
from leafset_platform.db.tables.volunteer_tables import erased_credits, erased_plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict
from leafset_platform.models.lifecycle import LOCK
from leafset_platform.models.records import ModelSummary
from leafset_platform.plants.lifecycle import delete_plants
from leafset_platform.plants.listing import within_leaves
from leafset_platform.plants.observations import seen_by
from leafset_platform.queue.names import TRAININGS
from leafset_platform.storage.images import lock_for_writing
from leafset_platform.trainings.records import learned_by

_EXISTING = sa.select(plants.c.id).where(
    plants.c.id.in_(sa.bindparam("keys", expanding=True)), LIVE_PLANT
)
# Sought from the end, as those before it may all have been deleted just now.
_LAST_PLANT = (
    sa.select(plants.c.id)
    .where(plants.c.batch_id == batches.c.id, ~plants.c.deleted)
    .order_by(plants.c.batch_id.desc(), plants.c.id.desc())
    .limit(1)
    .scalar_subquery()
)


class Erasure(BaseModel):
    deleted: int = Field(description="How many identifications were theirs.")
    models: list[ModelSummary] = Field(
        description="Those that carry features of their plants. Train again, activate the result, "
        "and remove these."
    )
    unread_batches: list[str] = Field(
        description="These failed before their zips were read, and may hold more. Delete them."
    )


@dataclass(frozen=True)
class _Trace:
    """What one model holds of an observer."""

    model: ModelSummary
    plant_ids: set[str]
    credits: list[int]


def erase_observer(
    deployment: Deployment, client_id: str, observer: str, *, dry_run: bool = False
) -> Erasure:
    """Safe to repeat: it then deletes nothing, and lists the models that are left."""
    database = deployment.database
    unread = database.read(
        sa.select(*batches.c["id", "error"]).where(UNSEALED, owned_by(client_id))
    )
    if arriving := [batch.id for batch in unread if not batch.error]:
        raise Conflict(
            "batch_not_finished",
            f"batch {arriving[0]} is being unpacked, and may hold more of their plants; "
            "try again in a moment",
        )
    theirs = sa.select(plants.c.id).where(_theirs(client_id, observer))
    ids = sorted(row.id for row in database.read(theirs))
    if not dry_run:
        ids = _delete(deployment, client_id, observer, ids)
    traces = _traces(deployment, client_id, observer, ids)
    if not dry_run:
        with database.transaction() as connection:
            for trace in traces:
                _record_plants(database, connection, client_id, trace.plant_ids)
                if rows := [{"model_id": trace.model.id, "position": at} for at in trace.credits]:
                    connection.execute(
                        database.upsert(erased_credits).on_conflict_do_nothing(), rows
                    )
    models = [trace.model for trace in traces]
    return Erasure(deleted=len(ids), models=models, unread_batches=[batch.id for batch in unread])


def erased_from(database: Database, client_id: str, model: Model) -> set[str]:
    """The erased plants that the model has learned."""
    own = sa.select(erased_plants.c.plant_id).where(erased_plants.c.client_id == client_id)
    erased = {row.plant_id for row in database.read(own)}
    return _learned_among(database, client_id, model, erased) if erased else erased


def _theirs(client_id: str, observer: str) -> sa.ColumnElement[bool]:
    return (plants.c.client_id == client_id) & LIVE_PLANT & seen_by(plants, observer)


def _delete(deployment: Deployment, client_id: str, observer: str, ids: list[str]) -> list[str]:
    """Each step is whole in itself, so after a crash the same request does the rest."""
    deployment.make_room()
    start, deleted = 0, []
    while True:
        some = ids[start : start + PLANTS_PER_STEP]
        some = within_leaves(deployment.database, some, LEAVES_PER_STEP)
        deleted += _delete_some(deployment, client_id, observer, some)
        start += len(some)
        if start == len(ids):
            return deleted


def _delete_some(
    deployment: Deployment, client_id: str, observer: str, some: list[str]
) -> list[str]:
    database, theirs = deployment.database, plants.c.id.in_(some) & seen_by(plants, observer)
    # With the models' lock, a training has either ended by now, or is started again.
    with database.transaction(exclusive=LOCK) as connection:
        lock_for_writing(connection, client_id)
        holds_theirs = batches.c.id.in_(sa.select(plants.c.batch_id).where(theirs))
        concerned = locking(batches, owned_by(client_id), holds_theirs | seen_by(batches, observer))
        touched = batches.c.id.in_(connection.scalars(concerned).all())
        ids = delete_plants(connection, theirs)
        delete_batches(connection, touched, _LAST_PLANT.is_(None))
        # What a batch's form said of its plants is in their own rows by now.
        connection.execute(
            batches.update().where(touched, seen_by(batches, observer)).values(observation={})
        )
        _record_plants(database, connection, client_id, ids)
        again = (
            trainings.update()
            .where(UNFINISHED_TRAINING, trainings.c.client_id == client_id)
            .where(trainings.c.status == "running")
            .values(status="queued", progress=None, lease=None, due=Clock())
        )
        restarted = connection.scalars(again.returning(trainings.c.id)).all() if ids else ()
    for training_id in restarted:
        deployment.broker.send(TRAININGS, training_id)
    return ids


def _traces(
    deployment: Deployment, client_id: str, observer: str, plant_ids: Collection[str]
) -> list[_Trace]:
    """Plants that were deleted earlier no longer say whose they were, but a model's notes do."""
    database, name = deployment.database, stated(observer)
    own = (trainings.c.client_id == client_id) & trainings.c.model_id.is_not(None)
    taught = database.read(sa.select(*trainings.c["model_id", "learned"]).where(own))
    if not (name and taught):
        return []
    trained = {row.model_id for row in taught}
    ever_learned = {plant_id for row in taught for plant_id in row.learned}
    named = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    traces = []
    for summary in deployment.models.page(client_id=client_id):
        if summary.owner is None and summary.id not in trained:
            continue
        model = deployment.models.load(summary.id)
        noted = carried_plants(model, ever_learned, name)
        gone = noted - {row.id for row in database.read_each(_EXISTING, noted)}
        if held := gone | _learned_among(database, client_id, model, set(plant_ids)):
            credits = [at for at, source in enumerate(model.sources) if named.search(source.credit)]
            traces.append(_Trace(summary, held, credits))
    return traces


def _learned_among(database: Database, client_id: str, model: Model, ids: set[str]) -> set[str]:
    """A model carries only a sample of its plants, and one that was uploaded has no training."""
    return carried_plants(model, ids) | (ids & learned_by(database, client_id, model.id).keys())


def _record_plants(
    database: Database, connection: sa.Connection, client_id: str, plant_ids: Collection[str]
) -> None:
    if rows := [{"client_id": client_id, "plant_id": plant_id} for plant_id in plant_ids]:
        connection.execute(database.upsert(erased_plants).on_conflict_do_nothing(), rows)
