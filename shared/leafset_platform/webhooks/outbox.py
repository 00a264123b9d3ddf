"""Events are written in the transaction that makes them true, and wait here until delivered."""

import json
from collections.abc import Collection, Mapping
from typing import Literal

import httpx
import sqlalchemy as sa

from leafset_platform.db.database import Clock, Database, Row
from leafset_platform.db.tables import now
from leafset_platform.deployment import Deployment
from leafset_platform.plants.records import Plant
from leafset_platform.webhooks.hosts import receiver_of
from leafset_platform.webhooks.tables import webhooks

QUEUE = "aggregation.webhooks"

EventType = Literal["identification.finished", "batch.finished"]

_PLANT_FIELDS = ("id", "status", "revision", "external_id", "metadata", "result", "error")
_DUE = webhooks.c.due <= Clock()


def queue_event(
    connection: sa.Connection,
    *,
    client_id: str,
    url: str,
    type: EventType,
    data: Mapping[str, object],
    event_id: str,
    plant_id: str | None = None,
) -> None:
    """After the commit, call `wake_senders`."""
    connection.execute(
        webhooks.insert().values(
            id=f"msg_{event_id}",
            client_id=client_id,
            plant_id=plant_id,
            url=url,
            receiver=receiver_of(httpx.URL(url)),
            body=json.dumps({"type": type, "timestamp": now().isoformat(), "data": data}),
            due=Clock(),
        )
    )


def queue_plant_event(connection: sa.Connection, plant: Plant, url: str) -> None:
    queue_event(
        connection,
        client_id=plant.client_id,
        url=url,
        type="identification.finished",
        data={name: getattr(plant, name) for name in _PLANT_FIELDS},
        # A result that a database crash undid is made again, and must not look like a new event.
        event_id=f"{plant.id}_{plant.revision}",
        plant_id=plant.id,
    )


def wake_senders(deployment: Deployment) -> None:
    deployment.broker.send(QUEUE)


def any_due(database: Database) -> bool:
    return bool(database.read(sa.select(webhooks.c.id).where(_DUE).limit(1)))


def claim_next(database: Database, seconds: float, except_receivers: Collection[str]) -> Row | None:
    """Counts an attempt at the longest overdue event, and hides it from others for `seconds`."""
    first = (
        sa.select(webhooks.c.id)
        .where(_DUE, webhooks.c.receiver.not_in(except_receivers))
        .order_by(webhooks.c.due)
        .limit(1)
        .with_for_update(skip_locked=True)
        .correlate(None)
    )
    claimed = database.write(
        webhooks.update()
        .where(webhooks.c.id == first.scalar_subquery())
        .values(attempts=webhooks.c.attempts + 1, due=Clock() + seconds)
        .returning(webhooks)
    )
    return claimed[0] if claimed else None


def postpone(database: Database, event: Row, seconds: float) -> None:
    still_ours = (webhooks.c.id == event.id) & (webhooks.c.attempts == event.attempts)
    database.write(webhooks.update().where(still_ours).values(due=Clock() + seconds))


def discard(database: Database, event: Row) -> None:
    database.write(webhooks.delete().where(webhooks.c.id == event.id))
