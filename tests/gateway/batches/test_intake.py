"""What is refused in the request itself, and what only when it is unpacked."""

import pytest
from fastapi.testclient import TestClient

from leafset_gateway.app import create_app
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.clients.roles import Caller
from leafset_platform.deployment import Deployment
from leafset_platform.provisioning import provision
from leafset_platform.settings import Settings
from tests.support.api import assert_problem, finished
from tests.support.batches import BATCHES, counts, post_batch, submit_batch
from tests.support.zips import zip_bytes

ONE = {"1.jpg": b"leaf"}
LIMITS = Settings(
    max_archive_gb=1e-5,
    max_unpacked_gb=1e-4,
    max_archive_entries=10,
    max_manifest_mb=1e-3,
    max_plant_leaves=3,
    max_client_backlog=5,
)


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    """A gateway with small limits, and no worker."""
    deployment = Deployment.embedded(LIMITS, tmp_path_factory.mktemp("strict"))
    provision(deployment)
    app = create_app(deployment, Caller(ensure_client(deployment.database, "strict"), "client"))
    with TestClient(app, "http://localhost") as client:
        yield client
    assert list(deployment.blobs.names("batches")) == []
    deployment.database.engine.dispose()


def several(count):
    return {f"{number}.jpg": b"" for number in range(count)}


@pytest.mark.parametrize(
    ("archive", "manifest", "fields", "status", "code", "word"),
    [
        (b"", None, {}, 422, "invalid_archive", "leaves.zip"),
        (zip_bytes(ONE)[:-10], "path\n1.jpg", {}, 422, "invalid_archive", "cut short"),
        ({"notes.txt": b"only"}, None, {}, 422, "no_images", "leaves.zip"),
        (ONE, "colour\ngreen", {}, 422, "missing_column", "manifest.csv"),
        ({**ONE, "manifest.csv": 'path\n"1.jpg'}, None, {}, 422, "invalid_manifest", "quotation"),
        (ONE, f"path,plant_id\n1.jpg,{'A1' * 128}", {}, 422, "invalid_manifest", "row 2"),
        (ONE, None, {"columns": '{"tree": "Arbre"}'}, 422, "invalid_column", "tree"),
        (ONE, None, {"columns": "plant_id=Arbre"}, 422, "invalid_request", "columns"),
        (ONE, None, {"model": "absent"}, 422, "model_not_found", "absent"),
        (ONE, "path,plant_id\n" + "1.jpg,oak\n" * 4, {}, 422, "too_many_images", "oak"),
        (bytes(10_001), None, {}, 413, "file_too_large", "leaves.zip"),
        (bytes(1_100_000), None, {}, 413, "body_too_large", "0.01 MB for archive"),
        (ONE, "path\n" + "x" * 1000, {}, 413, "file_too_large", "manifest.csv"),
        (several(11), None, {}, 413, "too_many_entries", "10"),
        ({"1.jpg": bytes(100_001)}, None, {}, 413, "unpacked_too_large", "100 kB"),
        (several(6), None, {}, 429, "client_backlog_full", "5"),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_refusals(strict, archive, manifest, fields, status, code, word):
    assert_problem(post_batch(strict, archive, manifest, **fields), status, code, word)
    assert strict.get(BATCHES).json()["items"] == []


def test_one_archive_is_taken_at_a_time(strict):
    response = strict.post(BATCHES, files=[("archive", ("leaves.zip", zip_bytes(ONE)))] * 2)
    assert_problem(response, 422, "too_many_files", "archive")


def test_a_manifest_too_large_to_read_at_once_fails_its_batch_later(api):
    url = submit_batch(api, ONE, "colour\n" + f"{'green' * 20}\n" * 12_000)
    batch = finished(api, url)
    assert (counts(batch), batch["error"]["code"]) == (("failed", None, 0, 0), "missing_column")
