"""Retention and the clean-up of blobs, left to a running service and the real clock."""

import pytest
import sqlalchemy as sa

from leafset_platform.db.tables import batches, leaves, plants
from leafset_platform.storage.blobs import write_blob
from leafset_platform.storage.images import StoredImage
from tests.support.api import assert_problem, finished, identify, leaf, submit, url_of
from tests.support.batches import archive_blob, old_id, submit_batch
from tests.support.gates import Gate
from tests.support.models import starter_variant
from tests.support.processes import eventually
from tests.support.service import run_embedded, run_stack

pytestmark = pytest.mark.thorough

_TEN_SECONDS = {"retention_days": 10 / 86_400, "sweep_seconds": 0.2}


@pytest.fixture(params=["serve", "aggregation"])
def forgetful(request, servers, setup):
    """A service, and its process that collects."""
    settings = setup | _TEN_SECONDS
    embedded = request.param == "serve"
    with run_embedded(**settings) if embedded else run_stack(servers, **settings) as service:
        yield service, service.processes[request.param]


def uploads(deployment):
    return {name for folder in ("images", "batches") for name in deployment.blobs.names(folder)}


def test_old_work_and_stray_blobs_go_and_unfinished_work_stays(forgetful):
    service, collector = forgetful
    deployment, api = service.deployment, service.new_client()
    old = identify(api, leaf(0), leaf(1) + bytes(2_000_000))
    api.get(old["leaves"][1]["thumbnail_url"]).raise_for_status()
    batch = submit_batch(api, {"a.jpg": leaf(2)}, "path\na.jpg\n")
    finished(api, batch)

    with Gate(service, "features", "z"):
        unfinished = submit(api, ("z.jpg", leaf(0)))
        eventually(lambda: len(uploads(deployment)) == 1, "all but the shared image to go")
        assert_problem(api.get(url_of(old)), 404, "identification_not_found")
        assert_problem(api.get(batch), 404, "batch_not_found")
        assert api.get(api.get(unfinished).json()["leaves"][0]["image_url"]).content == leaf(0)
    assert finished(api, unfinished)["status"] == "done"

    owner = StoredImage.of_blob(*uploads(deployment)).client_id
    for stray in (StoredImage(owner, "f" * 64).original, archive_blob(old_id())):
        write_blob(deployment.blobs, stray, b"of an upload that was cut short")
    deployment.models.remove(deployment.models.add(starter_variant("removed"))[0])
    collector.stop()
    service.start()

    def remains():
        rows = (deployment.database.read(sa.select(each)) for each in (batches, plants, leaves))
        return any(rows) or uploads(deployment)

    eventually(lambda: not remains(), "every row and upload to go")
    registered = {f"models/{model.id}" for model in deployment.models.page()}
    assert set(deployment.blobs.names("models")) == registered
