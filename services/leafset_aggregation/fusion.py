"""Concludes plants whose leaves have all settled."""

import time
from dataclasses import replace

import sqlalchemy as sa

from leafset_platform.db.database import Parameters
from leafset_platform.db.tables import QUEUED, now, plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Unavailable
from leafset_platform.logs import log, log_exception
from leafset_platform.plants.records import Plant, load_plants
from leafset_platform.plants.review import review_columns
from leafset_platform.webhooks.outbox import queue_plant_event, wake_senders
from leafset_platform.workers.tallies import ERRORS, SET_SIZE, STAGE_SECONDS

_FINISH = (
    plants.update()
    .where(
        plants.c.id == sa.bindparam("plant_id"),
        plants.c.revision == sa.bindparam("fused_revision"),
        QUEUED,
    )
    .returning(plants.c.id)
)


def fuse_plants(deployment: Deployment, *plant_ids: str) -> None:
    for plant in load_plants(deployment.database, plant_ids):
        if not plant.finished and not any(leaf.stage for leaf in plant.leaves):
            fuse_plant(deployment, plant)


def fuse_plant(deployment: Deployment, plant: Plant) -> None:
    """Writes the result, unless the plant has changed, finished or gone since it was read."""
    started = time.perf_counter()
    plant = _conclude(deployment, plant)
    changes = {
        "plant_id": plant.id,
        "fused_revision": plant.revision,
        "status": plant.status,
        "result": plant.result,
        "error": plant.error,
        "used_leaves": plant.used_leaves,
        "name_check": plant.name_check,
        **review_columns(plant.outcome()),
        "updated_at": now(),
    }
    if not _finish(deployment, plant, changes):
        return
    deployment.signals.announce(plant.id)
    deployment.tallies.observe(STAGE_SECONDS, "aggregation", time.perf_counter() - started)
    if plant.result:
        deployment.tallies.observe(SET_SIZE, plant.model_id, len(plant.result["confidence_set"]))
    log(
        "plant concluded",
        stage="aggregation",
        request_id=plant.request_id,
        identification=plant.id,
        status=plant.status,
    )


def _finish(deployment: Deployment, plant: Plant, changes: Parameters) -> bool:
    if plant.callback_url is None:
        # One statement needs no transaction, which would cost two more round trips.
        return bool(deployment.database.write(_FINISH, changes))
    with deployment.database.transaction() as connection:
        if connection.execute(_FINISH, changes).first() is None:
            return False
        queue_plant_event(connection, plant, plant.callback_url)
    wake_senders(deployment)
    return True


def _conclude(deployment: Deployment, plant: Plant) -> Plant:
    errors = [leaf.error for leaf in plant.leaves if leaf.error]
    if len(errors) == len(plant.leaves):
        return _failed(plant, errors[0]["code"], "; ".join(error["message"] for error in errors))
    try:
        model = deployment.models.load(plant.model_id)
        return plant.concluded(model, plant.confidence, plant.method)
    except Unavailable:
        raise
    except Exception:
        # Left queued, the plant would come back at every sweep.
        log_exception("fusion failed", request_id=plant.request_id, identification=plant.id)
        deployment.tallies.observe(ERRORS, "internal_error")
        return _failed(plant, "internal_error", "the leaves could not be fused; see the log")


def _failed(plant: Plant, code: str, message: str) -> Plant:
    return replace(plant, status="failed", error={"code": code, "message": message})
