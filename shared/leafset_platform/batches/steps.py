"""A change to all of a batch's plants, made a few plants at a time.

The batch's row holds the change and the last plant that it has reached, and each step commits both.
So no lock is held for long, and after a crash any worker goes on from there.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import sqlalchemy as sa

from leafset.serialising import from_json, to_json
from leafset_platform.batches.lifecycle import CANCELLED, end_batch, finish_batches, lock_batch
from leafset_platform.db.database import Row
from leafset_platform.db.locks import in_lock_order
from leafset_platform.db.tables import CHANGING, QUEUED, batches, leaves, now, plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound, Unavailable
from leafset_platform.plants.lifecycle import SETTLED, delete_plants
from leafset_platform.plants.likenesses import UNGROUPED
from leafset_platform.plants.listing import within_leaves
from leafset_platform.plants.records import ALL_SETTLED
from leafset_platform.plants.review import DETERMINED, UNCONCLUDED
from leafset_platform.queue.backlog import dispatch
from leafset_platform.queue.names import queue_of
from leafset_platform.webhooks.lifecycle import wake_senders

PLANTS_PER_STEP = 100
LEAVES_PER_STEP = 200
_REQUEST_SECONDS = 1

_Condition = sa.ColumnElement[bool]

# Spelled as `QUEUED` is, PostgreSQL would read all queued plants to find a step's few.
_STILL_QUEUED = plants.c.status + "" == "queued"
_FAILED_LEAF = leaves.c.error.is_not(None) & ~leaves.c.refused & ~leaves.c.deleted
_HAS_LEAF = sa.exists().where(leaves.c.plant_id == plants.c.id, ~leaves.c.deleted)
_HAS_FEATURES = leaves.c.features.is_not(None)
WORTH_RETRYING = ~plants.c.deleted & (
    (plants.c.status == "cancelled")
    | (_HAS_LEAF.where(_FAILED_LEAF) & ~DETERMINED)
    # Stopped while it was being identified again.
    | _HAS_LEAF.where(_FAILED_LEAF, _HAS_FEATURES)
    | ((plants.c.status == "failed") & _HAS_LEAF.where(leaves.c.evidence.is_not(None)))
)


@dataclass(frozen=True)
class Change:
    kind: Literal["cancel", "retry", "reidentify", "delete"]
    reached: str = ""
    copies: tuple[tuple[str | None, str | None], ...] = ()
    """To `reidentify`: each copy of a checklist that plants have, with the one that replaces it."""
    renames_checklist: bool = False


def begin_change(connection: sa.Connection, batch: Row, change: Change, **values: object) -> None:
    """Call it with the batch locked, and `carry_on` after the commit. It replaces any other."""
    reserved = {"reserved_leaves": 0} if batch.sealed else {}
    its_row = batches.update().where(batches.c.id == batch.id)
    connection.execute(its_row.values({**reserved, **values, "change": to_json(change)}))


def carry_on(deployment: Deployment, client_id: str, batch_id: str) -> None:
    """Makes all of a small change, and leaves the rest of a large one to the workers."""
    ends = time.monotonic() + _REQUEST_SECONDS
    # The change is committed, so a failure here must not reach the caller.
    with suppress(Unavailable):
        while take_step(deployment, client_id, batch_id) and time.monotonic() < ends:
            pass


def finish_change(deployment: Deployment, client_id: str, batch_id: str) -> None:
    while take_step(deployment, client_id, batch_id):
        pass


def continue_changes(deployment: Deployment) -> bool:
    """One step for each client that has a change. False once none has."""
    changing = deployment.database.read(sa.select(*batches.c["client_id", "id"]).where(CHANGING))
    for client_id, batch_id in {row.client_id: row.id for row in changing}.items():
        take_step(deployment, client_id, batch_id)
    return bool(changing)


def take_step(deployment: Deployment, client_id: str, batch_id: str) -> bool:
    """False once there is no step left."""
    with deployment.database.transaction() as connection:
        try:
            batch = lock_batch(connection, client_id, batch_id, even_deleted=True)
        except NotFound:
            return False
        if not batch.change:
            return False
        change = from_json(Change, batch.change)
        ids, has_more = _next_plants(deployment, connection, batch, change)
        some = plants.c.id.in_(ids) & ~plants.c.deleted
        _STEPS[change.kind](connection, batch, change, some)
        rest = to_json(replace(change, reached=ids[-1])) if has_more else None
        connection.execute(batches.update().where(batches.c.id == batch_id).values(change=rest))
        if change.kind == "cancel" and not has_more:
            end_batch(connection, batch_id, "cancelled", shortlists=deployment.shortlists)
        queued = sa.select(plants.c.id).where(some, _STILL_QUEUED, ALL_SETTLED)
        without_work = connection.scalars(queued).all()
    if change.kind in ("retry", "reidentify"):
        _set_off(deployment, without_work)
        if not has_more:
            finish_batches(deployment)
    elif change.kind == "cancel" and not has_more:
        wake_senders(deployment)
    return has_more


def leaves_to_restart(some: _Condition) -> _Condition:
    """A determined plant keeps the leaves that were judged: its failed ones are not tried again."""
    members = sa.select(plants.c.id).where(some).correlate(None)
    worth_trying = _HAS_FEATURES | leaves.c.plant_id.in_(members.where(~DETERMINED))
    return leaves.c.plant_id.in_(members) & ~leaves.c.deleted & ~leaves.c.refused & worth_trying


def _next_plants(
    deployment: Deployment, connection: sa.Connection, batch: Row, change: Change
) -> tuple[list[str], bool]:
    rest = sa.select(plants.c.id).where(plants.c.batch_id == batch.id, plants.c.id > change.reached)
    if change.kind == "cancel":
        rest = rest.where(QUEUED)
    found = list(connection.scalars(rest.order_by(plants.c.id).limit(PLANTS_PER_STEP + 1)))
    ids = within_leaves(deployment.database, found[:PLANTS_PER_STEP], LEAVES_PER_STEP)
    return ids, len(ids) < len(found)


def _set_off(deployment: Deployment, without_work: Sequence[str]) -> None:
    dispatch(deployment, "bulk", ())
    size = deployment.settings.chunk_size
    for start in range(0, len(without_work), size):
        deployment.broker.send(queue_of("aggregation", "bulk"), *without_work[start : start + size])


def _update_plants(connection: sa.Connection, which: _Condition, **values: object) -> list[str]:
    chosen = plants.update().where(in_lock_order(plants, which)).returning(plants.c.id)
    return list(connection.scalars(chosen.values(**values, updated_at=now())))


def _update_leaves(
    connection: sa.Connection, plant_ids: Sequence[str], which: _Condition, **values: object
) -> None:
    chosen = in_lock_order(leaves, leaves.c.plant_id.in_(plant_ids), which)
    connection.execute(leaves.update().where(chosen).values(values))


def _cancel(connection: sa.Connection, _: Row, __: Change, some: _Condition) -> None:
    stopped = _update_plants(connection, some & _STILL_QUEUED, status="cancelled", error=CANCELLED)
    _update_leaves(connection, stopped, leaves.c.stage.is_not(None), **SETTLED, error=CANCELLED)


def _retry(connection: sa.Connection, _: Row, __: Change, some: _Condition) -> None:
    _update_plants(connection, some & WORTH_RETRYING, **UNCONCLUDED, revision=plants.c.revision + 1)
    waiting = connection.scalars(sa.select(plants.c.id).where(some, _STILL_QUEUED)).all()
    _update_leaves(connection, waiting, _FAILED_LEAF, stage="ingestion", lane="bulk", error=None)


def _reidentify(connection: sa.Connection, batch: Row, change: Change, some: _Condition) -> None:
    shared = {"model_id": batch.model_id, "request_id": batch.request_id}
    # Which species are unknown depends on the model and the checklist.
    values: dict[str, object] = {"options": batch.options, "share_basis": None}
    if change.renames_checklist:
        values |= {"checklist": batch.checklist, "checklist_id": batch.checklist_id}
    elif copies := {old: new for old, new in change.copies if old}:
        own = plants.c.checklist_id
        values["checklist_id"] = sa.case(copies, value=own, else_=own)
    values |= {**UNCONCLUDED, **UNGROUPED, **shared, "revision": plants.c.revision + 1}
    ids = _update_plants(connection, some, **values)
    _update_leaves(connection, ids, ~leaves.c.deleted, **shared)
    stage = sa.case((_HAS_FEATURES, "features"), else_="ingestion")
    restart = {**SETTLED, "stage": stage, "lane": "bulk", "evidence": None, "error": None}
    count = connection.execute(leaves.update().where(leaves_to_restart(some)).values(restart))
    unreserved = batches.c.reserved_leaves - count.rowcount
    connection.execute(batches.update().filter_by(id=batch.id).values(reserved_leaves=unreserved))


def _delete(connection: sa.Connection, _: Row, __: Change, some: _Condition) -> None:
    delete_plants(connection, some)


_STEPS = {"cancel": _cancel, "retry": _retry, "reidentify": _reidentify, "delete": _delete}
