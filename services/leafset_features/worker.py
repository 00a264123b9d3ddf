"""The features service."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial

import sqlalchemy as sa

from leafset.features.leaf import LeafFeatures
from leafset.model.model import Model
from leafset.options import Options
from leafset_features.extraction import extract_features, load_extractor, place_and_date
from leafset_platform.db.database import Row
from leafset_platform.db.tables import leaves
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound, Outage
from leafset_platform.models.copies import copy_weights, remove_unused_copies, removed_among
from leafset_platform.plants.features import features_key
from leafset_platform.plants.lifecycle import marks_from_json
from leafset_platform.plants.observations import taken_column
from leafset_platform.queue.names import Lane
from leafset_platform.storage.blobs import read_blob
from leafset_platform.storage.images import (
    FILE_COLUMNS,
    StoredImage,
    needs_working_copy,
    read_original,
)
from leafset_platform.workers.child import Child, Crash
from leafset_platform.workers.leases import Changes
from leafset_platform.workers.stages import add_stage_slot
from leafset_platform.workers.worker import Worker

# Features are reused for an image that the client has sent before, or that is identified again.
_KNOWN_FEATURES = (
    sa.select(leaves.c.features)
    .where(
        leaves.c.client_id == sa.bindparam("client_id"),
        leaves.c.digest == sa.bindparam("digest"),
        leaves.c.features_key == sa.bindparam("key"),
    )
    .limit(1)
)
# Most images are new. Learning that with the claim saves a query for each, which took a tenth of
# this process's CPU. It is text because SQLAlchemy names no tables in SQLite's RETURNING clause.
_SEEN_BEFORE = sa.literal_column(
    "EXISTS (SELECT 1 FROM leaves AS earlier WHERE earlier.client_id = leaves.client_id"
    " AND earlier.digest = leaves.digest AND earlier.features_key IS NOT NULL)",
    sa.Boolean,
).label("seen_before")
_NEEDED = (
    *FILE_COLUMNS,
    *leaves.c["model_id", "options", "marks", "organ", "decoded"],
    _SEEN_BEFORE,
)


def create_worker(deployment: Deployment) -> Worker:
    worker = Worker(deployment, "features")
    interactive = FeatureSlot(deployment, "interactive")
    add_stage_slot(worker, "features", "interactive", interactive.extract, _NEEDED)
    worker.add_warm_up(interactive.warm_up)
    bulk = [FeatureSlot(deployment, "bulk") for _ in range(deployment.settings.bulk_slots)]
    for slot in bulk:
        add_stage_slot(worker, "features", "bulk", slot.extract, _NEEDED)

    def forget_removed_models() -> None:
        for slot in (interactive, *bulk):
            slot.unload_removed()
        remove_unused_copies(deployment.database)

    worker.add_chore(deployment.settings.sweep_seconds, forget_removed_models)
    return worker


class FeatureSlot:
    """The interactive slot spreads one leaf over every core. Bulk slots take a core each."""

    def __init__(self, deployment: Deployment, lane: Lane) -> None:
        self._deployment = deployment
        self._threads = 1 if lane == "bulk" else None
        self._child = Child(deployment.settings.leaf_timeout_seconds, background=lane == "bulk")
        self._in_use = threading.Lock()
        self._with_own_weights: set[str] = set()

    def warm_up(self) -> None:
        models = self._deployment.models
        self._load(models.load(models.active_id()))

    def extract(self, leaf: Row) -> Changes:
        with self._in_use:
            return self._extract(leaf)

    def unload_removed(self) -> None:
        """Ends a child that may hold a removed model's weights. The next leaf starts another."""
        if removed_among(self._deployment.database, self._with_own_weights.copy()):
            with self._in_use:
                self._child.close()
                self._with_own_weights.clear()

    def _extract(self, leaf: Row) -> Changes:
        model = self._deployment.models.load(leaf.model_id)
        marks = marks_from_json(leaf.marks)
        background = model.spec.background_for(Options(**leaf.options).background, leaf.organ)
        key = features_key(model.spec, background, marks)
        image = StoredImage(leaf.client_id, leaf.digest)
        wanted = {**vars(image), "key": key}
        known = self._deployment.database.read(_KNOWN_FEATURES, wanted) if leaf.seen_before else ()
        original = cache(partial(read_original, self._deployment.blobs, leaf))
        # A cascade's may be from a model that was sure of a leaf which leaves this one in doubt.
        if known and not _in_doubt(model, known[0].features):
            features = known[0].features
        else:
            self._load(model)
            limit = self._deployment.settings.max_image_pixels
            for data, is_copy in self._files(image, leaf, original):
                task = (model.spec, self._threads, data, limit, background, marks, is_copy)
                if features := self._child.call(extract_features, *task):
                    if unsure := _in_doubt(model, features):
                        features = self._child.call(extract_features, *task, (features, unsure))
                    break
        changes = {"features": features, "features_key": key, "decoded": True}
        if needs_working_copy(leaf.size):
            self._deployment.blobs.remove(image.working_copy)
        elif leaf.entry and not leaf.decoded:
            # A batch's small files skip ingestion, which does this for all others.
            return changes | taken_column(self._child.call(place_and_date, original()))
        return changes

    def _load(self, model: Model) -> None:
        if copy_weights(self._deployment, model.id, model.spec):
            self._with_own_weights.add(model.id)
        try:
            self._child.prepare(load_extractor, model.spec, self._threads)
        except Crash as crash:
            # No leaf is to blame for this.
            raise Outage("encoder", "it crashed while loading") from crash

    def _files(
        self, image: StoredImage, leaf: Row, original: Callable[[], bytes]
    ) -> Iterator[tuple[bytes, bool]]:
        """The working copy, which is removed after one extraction, and then the original."""
        if needs_working_copy(leaf.size):
            with suppress(NotFound):
                yield read_blob(self._deployment.blobs, image.working_copy), True
        yield original(), False


def _in_doubt(model: Model, features: bytes) -> tuple[int, ...]:
    return model.in_doubt(LeafFeatures.from_bytes(features)) if model.spec.second_encoder else ()
