"""Concludes plants whose leaves have all settled."""

import time
from dataclasses import replace

import sqlalchemy as sa

from leafset.model.model import Model
from leafset.names.taxonomy import Taxonomy
from leafset.results.result import Notice
from leafset.serialising import to_json
from leafset_platform.audits.drawing import count_first_answer, keep_waiting
from leafset_platform.db.database import Parameters
from leafset_platform.db.tables import QUEUED, now, plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Unavailable
from leafset_platform.logs import log, log_exception
from leafset_platform.plants.records import PlantRecord, load_plants
from leafset_platform.plants.renaming import columns_for_queries, renamed
from leafset_platform.plants.review import CONCLUSION
from leafset_platform.storage.images import lock_for_writing
from leafset_platform.taxonomy.records import taxonomy_of
from leafset_platform.waypoints import waypoint
from leafset_platform.webhooks.lifecycle import queue_plant_event, wake_senders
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


def fuse_plant(deployment: Deployment, plant: PlantRecord) -> None:
    """Writes the result, unless the plant has changed, finished or gone since it was read."""
    started = time.perf_counter()
    taxonomy = taxonomy_of(deployment.database, plant.client_id)
    plant, model = _conclude(deployment, plant, taxonomy)
    changes = {
        "plant_id": plant.id,
        "fused_revision": plant.revision,
        **to_json({name: getattr(plant, name) for name in ("status", *CONCLUSION)}),
        **columns_for_queries(renamed(plant, taxonomy), taxonomy),
        "never_answered": plant.never_answered and not plant.result,
        "updated_at": now(),
    }
    waypoint("aggregation", plant.leaves[0].filename)
    if not _finish(deployment, plant, changes, model, taxonomy):
        return
    deployment.signals.announce(plant.id)
    deployment.tallies.observe(STAGE_SECONDS, "aggregation", time.perf_counter() - started)
    if plant.result:
        deployment.tallies.observe(SET_SIZE, plant.model_id, len(plant.result.confidence_set))
    log(
        "plant concluded",
        stage="aggregation",
        request_id=plant.request_id,
        identification=plant.id,
        status=plant.status,
    )


def _finish(
    deployment: Deployment,
    plant: PlantRecord,
    changes: Parameters,
    model: Model | None,
    taxonomy: Taxonomy,
) -> bool:
    with deployment.database.transaction() as connection:
        if plant.callback_url:
            # The event's foreign key would take this lock after the plant's, which is out of order.
            lock_for_writing(connection, plant.client_id)
        if connection.execute(_FINISH, changes).first() is None:
            return False
        if plant.never_answered and plant.result and model:
            pending = count_first_answer(deployment.database, connection, plant, model)
        else:
            pending = plant.audit_pending and keep_waiting(connection, plant)
        if plant.callback_url:
            announced = replace(renamed(plant, taxonomy), audit_pending=pending)
            queue_plant_event(connection, announced, plant.callback_url)
    if plant.callback_url:
        wake_senders(deployment)
    return True


def _conclude(
    deployment: Deployment, plant: PlantRecord, taxonomy: Taxonomy
) -> tuple[PlantRecord, Model | None]:
    try:
        model = deployment.shortlists.model_of(plant.model_id, plant.checklist_id)
        return plant.concluded(model, taxonomy), model
    except Unavailable:
        raise
    except Exception:
        # A plant that stayed queued would be tried again at every sweep.
        log_exception("fusion failed", request_id=plant.request_id, identification=plant.id)
        deployment.tallies.observe(ERRORS, "internal_error")
        error = Notice("internal_error", "the leaves could not be fused; see the log")
        return replace(plant, status="failed", error=error), None
