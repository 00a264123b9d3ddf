"""The training set's zip, while its images are large or being deleted."""

import io
import random
import tracemalloc
from dataclasses import replace
from zipfile import ZipFile

import pytest

from leafset.names.taxonomy import NO_TAXONOMY
from leafset_aggregation.archives import collect_stale_archives
from leafset_aggregation.collector import collect_deleted
from leafset_gateway.training_set.archive import training_zip
from leafset_platform.plants.lifecycle import delete_plant
from leafset_platform.plants.listing import Selection, read_plants
from tests.support.batches import store_batch, unpack

pytestmark = pytest.mark.parametrize("deployment", ["sqlite"], indirect=True)


def determined(deployment, images):
    batch = unpack(deployment, store_batch(deployment, images))
    deployment.models.load(batch.model_id)
    return [
        replace(
            plant,
            determined_species="Olea europaea",
            leaves=tuple(replace(leaf, evidence=b"some") for leaf in plant.leaves),
        )
        for plant in read_plants(deployment.database, Selection(client_id=batch.client_id))
    ]


def test_an_image_that_is_wiped_during_the_download_is_left_out(deployment):
    gone, kept = determined(deployment, {"a.jpg": b"gone", "b.jpg": b"kept"})
    delete_plant(deployment, gone.client_id, gone.id)
    collect_deleted(deployment)
    collect_stale_archives(deployment)
    archive = ZipFile(io.BytesIO(b"".join(training_zip(deployment, [gone, kept], (), NO_TAXONOMY))))
    image, _manifest = archive.namelist()
    assert archive.read(image) == b"kept"


def test_only_one_copy_of_one_image_is_held(deployment):
    image = random.Random(0).randbytes(8_000_000)
    plants = determined(deployment, {"a.tif": image})
    tracemalloc.start()
    try:
        sent = sum(map(len, training_zip(deployment, plants * 2, (), NO_TAXONOMY)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * len(image) < sent
