"""The ingestion service."""

from functools import partial

from leafset_ingestion.decoding import check_image, load_codecs, make_thumbnail
from leafset_platform.blobs import read_blob
from leafset_platform.database import Row
from leafset_platform.deployment import Deployment
from leafset_platform.images import StoredImage, needs_working_copy, store_derived
from leafset_platform.queues import LANES, THUMBNAILS
from leafset_platform.workers.child import Child
from leafset_platform.workers.leases import Changes
from leafset_platform.workers.stages import add_stage_slot
from leafset_platform.workers.worker import Worker


def create_worker(deployment: Deployment) -> Worker:
    worker = Worker(deployment, "ingestion")
    timeout = deployment.settings.leaf_timeout_seconds
    for lane in LANES:
        child = Child(timeout, background=lane == "bulk")
        add_stage_slot(worker, "ingestion", lane, partial(ingest, deployment, child))
        if lane == "interactive":
            worker.add_warm_up(partial(child.prepare, load_codecs))
    worker.add_slot(THUMBNAILS, partial(store_thumbnail, deployment, Child(timeout)))
    return worker


def ingest(deployment: Deployment, child: Child, leaf: Row) -> Changes:
    image = StoredImage(leaf.client_id, leaf.digest)
    pixels = child.call(
        check_image,
        read_blob(deployment.blobs, image.original),
        deployment.settings.max_image_pixels,
        needs_working_copy(leaf.size),
    )
    if pixels:
        store_derived(deployment, image, image.working_copy, pixels)
    return {"decoded": True}


def store_thumbnail(deployment: Deployment, child: Child, client_id: str, digest: str) -> None:
    """Made when first asked for, since most leaves are never looked at."""
    image = StoredImage(client_id, digest)
    original = read_blob(deployment.blobs, image.original)
    jpeg = child.call(make_thumbnail, original, deployment.settings.max_image_pixels)
    store_derived(deployment, image, image.thumbnail, jpeg)
    deployment.signals.announce(digest)
