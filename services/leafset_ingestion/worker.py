"""The ingestion service."""

from contextlib import suppress
from functools import partial

import sqlalchemy as sa

from leafset.errors import ImageError
from leafset_ingestion.decoding import (
    check_image,
    is_slow_to_decode,
    load_codecs,
    make_thumbnail,
    make_working_copy,
)
from leafset_ingestion.unpacking import Unpacker
from leafset_platform.db.database import Row
from leafset_platform.db.tables import leaves
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound
from leafset_platform.pacing import traffic
from leafset_platform.plants.observations import taken_column
from leafset_platform.queue.names import LANES, THUMBNAILS, UNPACKING
from leafset_platform.storage.images import (
    FILE_COLUMNS,
    StoredImage,
    needs_working_copy,
    read_original,
    store_derived,
)
from leafset_platform.workers.child import Child
from leafset_platform.workers.leases import Changes
from leafset_platform.workers.stages import TO_THE_BULK_LANE, add_stage_slot
from leafset_platform.workers.worker import Worker

_SHARED_WITHIN_SECONDS = 60
_QUICK_BYTES = 30_000_000


def create_worker(deployment: Deployment) -> Worker:
    worker = Worker(deployment, "ingestion")
    timeout = deployment.settings.leaf_timeout_seconds
    for lane in LANES:
        child = Child(timeout, background=lane == "bulk")
        add_stage_slot(
            worker,
            "ingestion",
            lane,
            partial(ingest, deployment, child),
            (*FILE_COLUMNS, leaves.c.lane),
        )
        if lane == "interactive":
            worker.add_warm_up(partial(child.prepare, load_codecs))
    worker.add_slot(THUMBNAILS, partial(store_thumbnail, deployment, Child(timeout)), urgent=True)
    worker.add_slot(UNPACKING, Unpacker(worker).unpack)
    return worker


def ingest(deployment: Deployment, child: Child, leaf: Row) -> Changes:
    """While clients share the interactive lane, an image that is slow to decode leaves it."""
    is_shared = False
    if leaf.lane == "interactive":
        traffic.note_call(leaf.client_id)
        is_shared = traffic.others_came(leaf.client_id, _SHARED_WITHIN_SECONDS)
    if is_shared and leaf.size > _QUICK_BYTES:
        return TO_THE_BULK_LANE
    data = read_original(deployment.blobs, leaf)
    if is_shared and child.call(is_slow_to_decode, data):
        return TO_THE_BULK_LANE
    max_pixels = deployment.settings.max_image_pixels
    if not needs_working_copy(leaf.size):
        # The features stage decodes it, and reports damage with the same errors.
        return taken_column(child.call(check_image, data, max_pixels))
    image = StoredImage(leaf.client_id, leaf.digest)
    pixels, taken = child.call(make_working_copy, data, max_pixels)
    store_derived(deployment, image, image.working_copy, pixels)
    return {"decoded": True, **taken_column(taken)}


def store_thumbnail(deployment: Deployment, child: Child, leaf_id: str) -> None:
    """Made when first asked for, since most leaves are never looked at."""
    file = sa.select(*FILE_COLUMNS).where(leaves.c.id == leaf_id)
    for leaf in deployment.database.read(file):
        image = StoredImage(leaf.client_id, leaf.digest)
        # An announcement with no thumbnail tells the gateway that there can be none.
        with suppress(ImageError, NotFound):
            original = read_original(deployment.blobs, leaf)
            jpeg = child.call(make_thumbnail, original, deployment.settings.max_image_pixels)
            store_derived(deployment, image, image.thumbnail, jpeg)
        deployment.signals.announce(image.thumbnail)
