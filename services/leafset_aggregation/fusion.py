"""Concludes plants whose leaves have all settled."""

import time
from dataclasses import replace

import sqlalchemy as sa

from leafset.model.model import Model
from leafset.names.taxonomy import Taxonomy
from leafset.results.result import Notice
from leafset.serialising import Json, to_json
from leafset_platform.audits.drawing import count_first_answer, keep_waiting
from leafset_platform.db.database import Parameters
from leafset_platform.db.tables import QUEUED, now, plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Unavailable
from leafset_platform.logs import log, log_exception
from leafset_platform.plants.likenesses import likeness_of, regroup_later, store_likeness
from leafset_platform.plants.provisional import is_provisional
from leafset_platform.plants.records import PlantRecord, load_plants
from leafset_platform.plants.renaming import columns_for_queries, renamed
from leafset_platform.plants.review import CONCLUSION
from leafset_platform.plants.shares import count_vote, with_share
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
    plant, model = conclude(deployment, plant, taxonomy)
    is_first = plant.never_answered and plant.result is not None
    changes = {
        "plant_id": plant.id,
        "fused_revision": plant.revision,
        **concluded_columns(plant, taxonomy),
        "never_answered": plant.never_answered and not is_first,
        "provisional_since": now() if is_first and is_provisional(plant.options) else None,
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


def concluded_columns(plant: PlantRecord, taxonomy: Taxonomy) -> Json:
    stored = ("status", "options", "share_basis", *CONCLUSION)
    return {
        **to_json({name: getattr(plant, name) for name in stored}),
        **columns_for_queries(renamed(plant, taxonomy), taxonomy),
        "updated_at": now(),
    }


def _finish(
    deployment: Deployment,
    plant: PlantRecord,
    changes: Parameters,
    model: Model | None,
    taxonomy: Taxonomy,
) -> bool:
    likeness = likeness_of(plant, model.spec) if model else None
    with deployment.database.transaction() as connection:
        if plant.callback_url:
            # The event's foreign key would take this lock after the plant's, which is out of order.
            lock_for_writing(connection, plant.client_id)
        if connection.execute(_FINISH, changes).first() is None:
            return False
        store_likeness(deployment.database, connection, plant, likeness)
        if plant.never_answered and plant.result and model:
            pending = count_first_answer(deployment.database, connection, plant, model)
            count_vote(connection, plant)
        else:
            pending = plant.audit_pending and keep_waiting(connection, plant)
        if plant.callback_url:
            announced = replace(renamed(plant, taxonomy), audit_pending=pending)
            queue_plant_event(connection, announced, plant.callback_url)
        regroup_later(connection, [plant.batch_id])
    if plant.callback_url:
        wake_senders(deployment)
    return True


def conclude(
    deployment: Deployment, plant: PlantRecord, taxonomy: Taxonomy
) -> tuple[PlantRecord, Model | None]:
    try:
        model = deployment.shortlists.model_of(plant.model_id, plant.checklist_id)
        concluded = with_share(deployment.database, plant, model).concluded(model, taxonomy)
        if not concluded.result:
            # It gets a share when it gets an answer.
            concluded = replace(concluded, options=plant.options, share_basis=plant.share_basis)
        return concluded, model
    except Unavailable:
        raise
    except Exception:
        # A plant that stayed queued would be tried again at every sweep.
        log_exception("fusion failed", request_id=plant.request_id, identification=plant.id)
        deployment.tallies.observe(ERRORS, "internal_error")
        error = Notice("internal_error", "the leaves could not be fused; see the log")
        return replace(plant, status="failed", result=None, error=error), None
