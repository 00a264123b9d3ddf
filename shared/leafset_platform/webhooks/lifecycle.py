"""Events are written in the transaction that makes them true, and wait here until delivered."""

import json
from collections.abc import Mapping
from typing import Literal

import httpx
import sqlalchemy as sa

from leafset.serialising import to_json
from leafset_platform.db.database import Clock, Database, Row
from leafset_platform.db.tables import now, webhook_secrets, webhooks
from leafset_platform.deployment import Deployment
from leafset_platform.hosts import receiver_of
from leafset_platform.plants.provisional import basis_shown
from leafset_platform.plants.records import PlantRecord
from leafset_platform.webhooks.signing import new_secret

QUEUE = "aggregation.webhooks"

EventType = Literal["identification.finished", "batch.finished", "training.finished"]

_PLANT_FIELDS = (
    "id",
    "status",
    "revision",
    "external_id",
    "metadata",
    "result",
    "error",
    "needs_review",
    "audit_pending",
)
PLANT_EVENT_FIELDS = (*_PLANT_FIELDS, "unknown_share_basis")
_OVERLAP_SECONDS = 24 * 3600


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
            body=json.dumps(to_json({"type": type, "timestamp": now().isoformat(), "data": data})),
            due=Clock(),
        )
    )


def queue_plant_event(connection: sa.Connection, plant: PlantRecord, url: str) -> None:
    data = {name: getattr(plant, name) for name in _PLANT_FIELDS}
    # Inside a plain mapping, a result would keep the fields that it leaves out when they are empty.
    data["result"] = plant.result and plant.result.to_dict()
    data["unknown_share_basis"] = plant.result and basis_shown(plant.options, plant.share_basis)
    queue_event(
        connection,
        client_id=plant.client_id,
        url=url,
        type="identification.finished",
        data=data,
        # If a database crash undoes the result, it is made again and the event has the same id.
        event_id=f"{plant.id}_{plant.revision}",
        plant_id=plant.id,
    )


def wake_senders(deployment: Deployment) -> None:
    deployment.broker.send(QUEUE)


def discard(database: Database, event: Row) -> None:
    database.write(webhooks.delete().where(webhooks.c.id == event.id))


def rotate_secret(database: Database, client_id: str) -> str:
    secret = new_secret()
    database.write(
        database.upsert(webhook_secrets)
        .values(client_id=client_id, secret=secret)
        .on_conflict_do_update(
            index_elements=[webhook_secrets.c.client_id],
            set_={
                "secret": secret,
                "previous": webhook_secrets.c.secret,
                "previous_until": Clock() + _OVERLAP_SECONDS,
            },
        )
    )
    return secret
