"""The inference service: node scores and the Bayesian network, for one leaf at a time."""

from functools import partial

from leafset.features.leaf import LeafFeatures
from leafset_platform.db.database import Row
from leafset_platform.db.tables import leaves
from leafset_platform.deployment import Deployment
from leafset_platform.queue.names import LANES
from leafset_platform.workers.leases import Changes
from leafset_platform.workers.stages import add_stage_slot
from leafset_platform.workers.worker import Worker

_NEEDED = tuple(leaves.c["model_id", "features"])


def create_worker(deployment: Deployment) -> Worker:
    worker = Worker(deployment, "inference")
    for lane in LANES:
        add_stage_slot(worker, "inference", lane, partial(weigh, deployment), _NEEDED)
    return worker


def weigh(deployment: Deployment, leaf: Row) -> Changes:
    model = deployment.models.load(leaf.model_id)
    return {"evidence": model.weigh(LeafFeatures.from_bytes(leaf.features)).to_bytes()}
