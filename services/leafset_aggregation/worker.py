"""The aggregation service, which also keeps house: it sweeps, expires and collects."""

from collections.abc import Callable
from functools import partial

import sqlalchemy as sa

from leafset_aggregation.archives import collect_stale_archives
from leafset_aggregation.collector import collect_deleted, collect_unreferenced, expire_old
from leafset_aggregation.fusion import fuse_plants
from leafset_aggregation.grouping import group_large, group_small
from leafset_aggregation.leftovers import Scrubber
from leafset_aggregation.settling import settle_some
from leafset_aggregation.sweeper import Sweeper
from leafset_aggregation.webhooks import add_webhook_senders
from leafset_platform.batches.lifecycle import finish_batches
from leafset_platform.batches.steps import continue_changes
from leafset_platform.db.tables import QUEUED, plants
from leafset_platform.deployment import Deployment
from leafset_platform.plants.rechecking import recheck_some
from leafset_platform.plants.records import ALL_SETTLED
from leafset_platform.queue.backlog import release
from leafset_platform.queue.names import SETTLING, queue_of
from leafset_platform.similar.filing import file_some, supply_some
from leafset_platform.workers.worker import Worker

_SWEEPS_PER_EXPIRY = 12
_SWEEPS_PER_LISTING = 4320
_PAUSE_SECONDS = 0.005
_READY_PLANTS = sa.select(plants.c.id, QUEUED & ALL_SETTLED).where(
    plants.c.id.in_(sa.bindparam("ids", expanding=True))
)


def create_worker(deployment: Deployment) -> Worker:
    worker = Worker(deployment, "aggregation")
    worker.add_slot(queue_of("aggregation", "interactive"), partial(fuse_plants, deployment))
    worker.add_slot(queue_of("aggregation", "bulk"), partial(_fuse_and_refill, deployment))
    worker.add_slot(SETTLING, partial(_settle_and_group, worker))
    sweep = deployment.settings.sweep_seconds
    worker.add_chore(sweep, Sweeper(deployment).sweep, urgent=True)
    worker.add_chore(sweep, partial(collect_stale_archives, deployment))
    worker.add_chore(sweep * _SWEEPS_PER_EXPIRY, partial(expire_old, deployment))
    worker.add_chore(sweep * _SWEEPS_PER_LISTING, partial(collect_unreferenced, deployment))
    for step in (
        partial(continue_changes, deployment),
        partial(collect_deleted, deployment),
        partial(recheck_some, deployment),
        partial(group_small, worker),
        partial(group_large, worker),
        lambda: supply_some(deployment) | file_some(deployment.database),
    ):
        worker.add_chore(sweep / 5, partial(_repeat, worker, step))
    if deployment.reserve:
        worker.add_chore(sweep, deployment.reserve.refill)
    if deployment.database.is_sqlite:
        worker.add_chore(sweep / 2, Scrubber(deployment).scrub)
    add_webhook_senders(worker)
    return worker


def _repeat(worker: Worker, step: Callable[[], bool]) -> None:
    # The pause leaves SQLite's one write lock to other processes.
    while step() and not worker.stopping.wait(_PAUSE_SECONDS):
        pass


def _settle_and_group(worker: Worker, batch_id: str) -> None:
    settle_some(worker.deployment, batch_id)
    group_small(worker, batch_id)


def _fuse_and_refill(deployment: Deployment, *plant_ids: str) -> None:
    release(deployment)
    # A plant spans many chunks, and its leaves are worth loading only after the last.
    states = deployment.database.read(_READY_PLANTS, {"ids": plant_ids})
    if ready := [plant_id for plant_id, is_ready in states if is_ready]:
        fuse_plants(deployment, *ready)
        finish_batches(deployment)
