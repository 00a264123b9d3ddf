"""The aggregation service, which also keeps house: it sweeps, expires and collects."""

from functools import partial

from leafset_aggregation.collector import collect_deleted, collect_unreferenced, expire_old
from leafset_aggregation.fusion import fuse_plants
from leafset_aggregation.sweeper import Sweeper
from leafset_aggregation.webhooks import add_webhook_senders
from leafset_platform.backlog import release
from leafset_platform.deployment import Deployment
from leafset_platform.queues import queue_of
from leafset_platform.workers.worker import Worker

_SWEEPS_PER_EXPIRY = 12
_SWEEPS_PER_LISTING = 4320


def create_worker(deployment: Deployment) -> Worker:
    worker = Worker(deployment, "aggregation")
    worker.add_slot(queue_of("aggregation", "interactive"), partial(fuse_plants, deployment))
    worker.add_slot(queue_of("aggregation", "bulk"), partial(_fuse_and_refill, deployment))
    sweep = deployment.settings.sweep_seconds
    worker.add_chore(sweep, Sweeper(deployment).sweep)
    worker.add_chore(sweep / 5, partial(collect_deleted, deployment))
    worker.add_chore(sweep * _SWEEPS_PER_EXPIRY, partial(expire_old, deployment))
    worker.add_chore(sweep * _SWEEPS_PER_LISTING, partial(collect_unreferenced, deployment))
    add_webhook_senders(worker)
    return worker


def _fuse_and_refill(deployment: Deployment, *plant_ids: str) -> None:
    release(deployment)
    fuse_plants(deployment, *plant_ids)
