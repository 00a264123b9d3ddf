"""Cancelling, retrying and deleting a batch. Each commits its intent, and then takes `steps`."""

import sqlalchemy as sa

from leafset_platform.batches.grouping import call_off_grouping
from leafset_platform.batches.lifecycle import delete_batches, lock_batch
from leafset_platform.batches.records import find_batch_row, is_restarting
from leafset_platform.batches.steps import (
    WORTH_RETRYING,
    Change,
    begin_change,
    carry_on,
    finish_change,
)
from leafset_platform.db.tables import batches, now, plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict
from leafset_platform.queue.names import UNPACKING


def cancel_batch(deployment: Deployment, client_id: str, batch_id: str) -> None:
    """Finished plants keep their results. Unpacking goes on, so that every input has a row."""
    while True:
        with deployment.database.transaction() as connection:
            batch = lock_batch(connection, client_id, batch_id)
            if batch.status == "cancelled":
                return
            if batch.status not in ("queued", "running"):
                raise Conflict("batch_finished", f"the batch is already {batch.status}")
            # Stopped half way, a restart would leave some plants with the old model's results.
            if not is_restarting(batch):
                begin_change(connection, batch, Change("cancel"))
        finish_change(deployment, client_id, batch_id)
        if not is_restarting(batch):
            return


def retry_batch(deployment: Deployment, client_id: str, batch_id: str) -> None:
    """Sends failed and cancelled leaves through again, except those of determined plants."""
    database = deployment.database
    find_batch_row(database, client_id, batch_id)
    worth_retrying = sa.select(plants.c.id).where(plants.c.batch_id == batch_id, WORTH_RETRYING)
    has_work = bool(database.read(worth_retrying.limit(1)))
    with database.transaction() as connection:
        batch = lock_batch(connection, client_id, batch_id)
        if is_restarting(batch) or (batch.status == "done" and not has_work):
            return
        running = {"status": "running", "error": None, "crashes": 0, "updated_at": now()}
        begin_change(connection, batch, Change("retry"), **running)
        call_off_grouping(connection, batch_id)
    if not batch.sealed:
        deployment.broker.send(UNPACKING, batch_id)
    carry_on(deployment, client_id, batch_id)


def delete_batch(deployment: Deployment, client_id: str, batch_id: str) -> None:
    deployment.make_room()
    with deployment.database.transaction() as connection:
        lock_batch(connection, client_id, batch_id)
        delete_batches(connection, batches.c.id == batch_id)
    carry_on(deployment, client_id, batch_id)
