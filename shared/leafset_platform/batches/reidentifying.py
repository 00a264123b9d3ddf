"""Identifying a finished batch again, with another model or checklist.

One transaction puts its leaves back in the backlog, so a kill leaves all of them there or none.
The features stage then finds each leaf's own features, if the extractor is the same.
"""

from collections.abc import Mapping

import sqlalchemy as sa

from leafset.serialising import to_json
from leafset_platform.batches.grouping import call_off_grouping
from leafset_platform.batches.lifecycle import lock_batch
from leafset_platform.batches.records import find_batch_row
from leafset_platform.batches.shares import options_as_sent
from leafset_platform.db.database import Row
from leafset_platform.db.locks import in_lock_order
from leafset_platform.db.tables import QUEUED, batches, leaves, now, plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict
from leafset_platform.plants.lifecycle import SETTLED
from leafset_platform.plants.likenesses import UNGROUPED
from leafset_platform.plants.records import ALL_SETTLED
from leafset_platform.plants.review import DETERMINED, UNCONCLUDED
from leafset_platform.queue.backlog import check_room, dispatch
from leafset_platform.queue.names import queue_of

Copies = Mapping[str | None, str | None]
"""For each copy of a checklist that the batch or its plants have, the one that replaces it."""


def reidentify_batch(
    deployment: Deployment,
    client_id: str,
    batch_id: str,
    model_id: str,
    checklist: str | None,
    request_id: str,
) -> bool:
    """`checklist` is a list's name, "" for none, or None to keep them. False if nothing changes."""
    database = deployment.database
    seen = find_batch_row(database, client_id, batch_id)
    with database.connection() as connection:
        in_use = _copies_in_use(connection, seen)
    copies = _new_copies(deployment, seen, in_use, model_id, checklist)
    try:
        with database.transaction(exclusive="admit") as connection:
            batch = lock_batch(connection, client_id, batch_id)
            if batch.model_id == model_id and _has(connection, batch, copies):
                return False
            if batch.status not in ("done", "cancelled") or not batch.sealed:
                raise Conflict(
                    "batch_not_finished",
                    "the batch can be identified again once it is unpacked, and done or cancelled",
                )
            _restart(deployment, connection, batch, model_id, checklist, copies, request_id)
            waiting = sa.select(plants.c.id).where(plants.c.batch_id == batch_id, QUEUED)
            without_work = list(connection.scalars(waiting.where(ALL_SETTLED)))
    except sa.exc.IntegrityError:
        # The model was removed just now.
        deployment.models.find(model_id, client_id)
        raise
    dispatch(deployment, "bulk", ())
    size = deployment.settings.chunk_size
    for start in range(0, len(without_work), size):
        deployment.broker.send(queue_of("aggregation", "bulk"), *without_work[start : start + size])
    return True


def _copies_in_use(connection: sa.Connection, batch: Row) -> set[str | None]:
    query = sa.select(plants.c.checklist_id).where(*_plants_of(batch)).distinct()
    return {batch.checklist_id, *connection.scalars(query)}


def _has(connection: sa.Connection, batch: Row, copies: Copies) -> bool:
    """Asked under the lock, as the same request may have been carried out just now."""
    return _copies_in_use(connection, batch) == set(copies.values())


def _new_copies(
    deployment: Deployment,
    batch: Row,
    in_use: set[str | None],
    model_id: str,
    checklist: str | None,
) -> Copies:
    shortlists = deployment.shortlists
    if checklist is not None:
        return dict.fromkeys(in_use, shortlists.keep(batch.client_id, checklist, model_id))
    return {copy: copy and shortlists.keep_for_model(copy, model_id) for copy in in_use}


def _restart(
    deployment: Deployment,
    connection: sa.Connection,
    batch: Row,
    model_id: str,
    checklist: str | None,
    copies: Copies,
    request_id: str,
) -> None:
    its_plants = in_lock_order(plants, *_plants_of(batch))
    shared = {"model_id": model_id, "request_id": request_id}
    # Which species are unknown depends on the model and the checklist.
    unsettled = {"options": to_json(options_as_sent(batch)), "share_basis": None}
    connection.execute(
        plants.update()
        .where(its_plants)
        .values(**UNCONCLUDED, **UNGROUPED, **shared, **unsettled)
        .values(revision=plants.c.revision + 1, updated_at=now())
    )
    if not _copies_in_use(connection, batch) <= copies.keys():
        raise Conflict("revision_changed", "a plant has just got another checklist; try again")
    renamed = {} if checklist is None else {"checklist": checklist or None}
    if any(copies.keys()) or any(copies.values()):
        new_copy = sa.case(
            *((plants.c.checklist_id.is_not_distinct_from(a), b) for a, b in copies.items())
        )
        connection.execute(
            plants.update()
            .where(*_plants_of(batch))
            .values(**renamed, checklist_id=sa.cast(new_copy, sa.Text))
        )
    _restart_leaves(deployment, connection, batch, shared)
    connection.execute(
        batches.update()
        .where(batches.c.id == batch.id)
        .values(**shared, **renamed, checklist_id=copies[batch.checklist_id])
        .values(**unsettled, status="running", updated_at=now())
    )
    call_off_grouping(connection, batch.id)


def _restart_leaves(
    deployment: Deployment, connection: sa.Connection, batch: Row, shared: Mapping[str, str]
) -> None:
    members = sa.select(plants.c.id).where(*_plants_of(batch))
    theirs = leaves.c.plant_id.in_(members) & ~leaves.c.deleted
    has_features = leaves.c.features.is_not(None)
    # A determined plant keeps the leaves that were judged, so its failed ones are not tried again.
    worth_trying = ~leaves.c.refused & (
        has_features | leaves.c.plant_id.in_(members.where(~DETERMINED))
    )
    count = connection.execute(sa.select(sa.func.count()).where(theirs, worth_trying)).scalar_one()
    check_room(connection, deployment.settings, batch.client_id, count)
    connection.execute(leaves.update().where(in_lock_order(leaves, theirs)).values(shared))
    restart = {
        "stage": sa.case((has_features, "features"), else_="ingestion"),
        "lane": "bulk",
        "evidence": None,
        "error": None,
    }
    connection.execute(leaves.update().where(theirs, worth_trying).values({**SETTLED, **restart}))


def _plants_of(batch: Row) -> tuple[sa.ColumnElement[bool], ...]:
    return plants.c.batch_id == batch.id, ~plants.c.deleted
