"""Reads a client's plants for a training, with the features that are stored wherever they suit."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import sqlalchemy as sa

from leafset.datasets.collection import Leaf
from leafset.datasets.manifests.columns import Layout
from leafset.datasets.manifests.rows import ManifestRow
from leafset.errors import ImageError
from leafset.evaluation.comparison import Photo
from leafset.features.extractor import shared_extractor
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.imaging.decode import decode_image, decode_sharper
from leafset.names.parsing import parse_name
from leafset.observations.observation import Observation, with_photos
from leafset.options import Options
from leafset.results.result import Notice
from leafset.serialising import from_json
from leafset.system import available_cores
from leafset.wording import counted, listed
from leafset.workflows.progress import Progress, tracked
from leafset_platform.db.database import Row
from leafset_platform.db.tables import batches, leaves, plants
from leafset_platform.deployment import Deployment
from leafset_platform.models.copies import copy_weights
from leafset_platform.plants.features import features_key
from leafset_platform.plants.lifecycle import marks_from_json
from leafset_platform.storage.images import FILE_COLUMNS
from leafset_platform.trainings.files import StoredFiles
from leafset_platform.trainings.records import Order
from leafset_platform.trainings.selection import (
    USABLE_LEAF,
    answered_or_labelled,
    name_to_learn,
    own_plants,
)

_PLANTS_PER_STEP = 100
_OF_THE_IMAGE = ("licence", "credit", "photographer")
_OF_THE_NAME = ("family", "common_name", "authorship", "taxon_id", "gbif_id")
_LEAVES = (
    sa.select(
        *FILE_COLUMNS,
        *leaves.c["id", "plant_id", "filename", "marks", "options", "organ", "left_out", "taken"],
    )
    .where(leaves.c.plant_id.in_(sa.bindparam("ids", expanding=True)), USABLE_LEAF)
    .order_by(leaves.c.plant_id, leaves.c.position)
)
_FEATURES = sa.select(leaves.c.features).where(
    leaves.c.id == sa.bindparam("id"),
    leaves.c.features_key == sa.bindparam("key"),
    leaves.c.features.is_not(None),
)


@dataclass(frozen=True)
class StoredPlant:
    id: str
    name: str | None
    """What it is to be learned as, if anything."""
    answered_at: float | None
    """When a person last named it, in seconds. None if nobody has."""
    observation: Observation
    images: Sequence[tuple[Leaf, Photo]]


class PlantReader:
    def __init__(self, deployment: Deployment, order: Order, spec: ExtractorSpec) -> None:
        self._failures: list[Notice] = []
        self.images_read_again = 0
        self._deployment = deployment
        self._order = order
        self._spec = spec
        self._files = StoredFiles(deployment.blobs)

    def read(self, also: Collection[str], progress: Progress) -> list[StoredPlant]:
        """The answered and the labelled plants, and those with the ids in `also`, oldest first."""
        own = sa.select(plants.c.id).where(own_plants(self._order))
        chosen = (own.where(condition) for condition in answered_or_labelled(self._order))
        found = {row.id for query in chosen for row in self._deployment.database.read(query)}
        return self.read_only(sorted(found.union(also)), progress)

    def read_only(self, ids: Sequence[str], progress: Progress) -> list[StoredPlant]:
        rows = (
            row
            for start in range(0, len(ids), _PLANTS_PER_STEP)
            for row in self._rows(ids[start : start + _PLANTS_PER_STEP])
        )
        return [self._plant(*row) for row in tracked(rows, "Reading plants", len(ids), progress)]

    def remarks(self) -> Iterator[Notice]:
        if failures := [failure.message for failure in self._failures]:
            skipped = counted(len(failures), "image")
            yield Notice("images_skipped", f"skipped {skipped}: {listed(failures, 3)}")

    def _rows(self, ids: Sequence[str]) -> Iterator[tuple[Row, list[Row]]]:
        database = self._deployment.database
        found = database.read(
            sa.select(
                *plants.c["id", "label", "determined_at", "observation", "passthrough"],
                name_to_learn(self._order).label("name"),
                batches.c.field_headers_read,
            )
            .outerjoin_from(plants, batches, plants.c.batch_id == batches.c.id)
            .where(own_plants(self._order), plants.c.id.in_(ids))
            .order_by(plants.c.id)
        )
        rows = database.read(_LEAVES, {"ids": [plant.id for plant in found]})
        their_leaves = {key: list(own) for key, own in groupby(rows, lambda leaf: leaf.plant_id)}
        return ((plant, their_leaves.get(plant.id, [])) for plant in found)

    def _plant(self, plant: Row, its_leaves: Sequence[Row]) -> StoredPlant:
        observation = from_json(Observation, plant.observation or {})
        manifest_row, images, photos = _manifest_row(plant), [], []
        for leaf in its_leaves:
            self._files.add(leaf)
            try:
                photo = Photo(self._features(leaf), leaf.organ, tuple(leaf.left_out or ()))
            except ImageError as error:
                self._failures.append(Notice(error.code, error.naming(leaf.filename).message))
                continue
            named = Leaf(
                leaf.filename,
                self._files,
                leaf.id,
                plant.id,
                plant.name,
                manifest_row=manifest_row,
                observation=observation,
            )
            images += [(named, photo)] if photo.leaves else []
            if leaf.taken:
                photos.append((from_json(Observation, leaf.taken), photo.features.background))
        observation = with_photos(observation, photos)
        answered_at = plant.determined_at and plant.determined_at.timestamp()
        return StoredPlant(plant.id, plant.name, answered_at, observation, images)

    def _features(self, leaf: Row) -> LeafFeatures:
        background = self._spec.background_for(Options(**leaf.options).background, leaf.organ)
        marks = marks_from_json(leaf.marks)
        suited = {"id": leaf.id, "key": features_key(self._spec, background, marks)}
        for [stored] in self._deployment.database.read(_FEATURES, suited):
            features = LeafFeatures.from_bytes(stored)
            if not (self._spec.second_encoder and features.seen_once()):
                return features
        max_pixels = self._deployment.settings.max_image_pixels
        data = self._files.read(leaf.id)
        image = decode_image(data, max_pixels=max_pixels)
        self.images_read_again += 1
        copy_weights(self._deployment, self._order.base_id, self._spec)
        sharper = partial(decode_sharper, data, max_pixels=max_pixels)
        extractor = shared_extractor(self._spec, available_cores())
        return extractor.extract(image, background, marks, sharper)


def _manifest_row(plant: Row) -> ManifestRow:
    """What its batch's manifest said of the plant, as far as a determination leaves that true."""
    fields = [*_OF_THE_IMAGE]
    if plant.determined_at is None:
        fields += [*_OF_THE_NAME, "qualifier"]
    elif parse_name(plant.label or "").key == parse_name(plant.name or "").key:
        fields += _OF_THE_NAME
    headers: Mapping[str, str] = plant.field_headers_read or {}
    present = [field for field in fields if field in headers]
    cells = tuple((plant.passthrough or {}).get(headers[field], "") for field in present)
    return ManifestRow(None, cells, Layout(fields={field: at for at, field in enumerate(present)}))
