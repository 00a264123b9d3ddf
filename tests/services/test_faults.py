"""The five services when servers stop, workers die and work piles up."""

import pytest
import sqlalchemy as sa

from leafset_platform.queues import queue_of
from leafset_platform.tables import leaves
from tests.support.api import (
    IDENTIFICATIONS,
    HeldLeaf,
    assert_problem,
    crashing_leaf,
    finished,
    identify,
    leaf,
    post,
    submit,
    worker_killing_leaf,
)
from tests.support.batches import batch_row, counts, results, submit_batch
from tests.support.processes import eventually
from tests.support.service import run_stack


@pytest.fixture(scope="module")
def fragile(servers):
    settings = {"lease_seconds": 3, "sweep_seconds": 0.3, "bulk_slots": 1, "chunk_size": 3}
    with run_stack(servers, interactive_leaves=4, max_client_backlog=8, **settings) as stack:
        yield stack


@pytest.fixture
def api(fragile):
    fragile.start()
    with fragile.new_client() as client:
        yield client


def leaf_row(stack, url):
    query = sa.select(leaves).where(leaves.c.plant_id == url.rpartition("/")[2])
    return stack.deployment.database.read(query)[0]


@pytest.mark.parametrize(("server", "part"), [("postgres", "database"), ("minio", "storage")])
def test_an_outage_is_a_503_and_accepts_nothing(servers, fragile, api, server, part):
    with servers.stopped(getattr(servers, server)):
        refused, readiness = post(api, leaf()), api.get("/readyz")
        assert api.get("/healthz").is_success
        assert api.get("/metrics").is_success
    assert_problem(refused, 503, f"{part}_unavailable")
    assert int(refused.headers["Retry-After"]) > 0
    assert (readiness.status_code, readiness.json()["down"]) == (503, [part])
    assert api.get(IDENTIFICATIONS).json()["items"] == []
    assert identify(api, leaf())["status"] == "done"


def test_work_in_flight_survives_a_database_outage(servers, fragile, api, tmp_path):
    held = HeldLeaf(tmp_path)
    url = submit(api, held.data)
    held.wait_until_held()
    log = fragile.processes["features"].log
    complaints = log.read_text().count("database_unavailable")
    with servers.stopped(servers.postgres):
        held.let_go()
        eventually(lambda: log.read_text().count("database_unavailable") > complaints + 8)
    assert finished(api, url)["status"] == "done"
    assert held.attempts == 1


def test_work_accepted_while_the_broker_is_down_finishes_on_an_empty_one(servers, api):
    with servers.stopped(servers.redis):
        url = submit(api, leaf())
        assert "broker" in api.get("/readyz").json()["down"]
    assert finished(api, url)["result"] == identify(api, leaf())["result"]


def test_duplicate_messages_change_nothing(fragile, api, tmp_path):
    held = HeldLeaf(tmp_path)
    url = submit(api, held.data)
    held.wait_until_held()
    for stage in ("ingestion", "features", "inference") * 2:
        fragile.deployment.broker.send(queue_of(stage, "interactive"), leaf_row(fragile, url).chunk)
    held.let_go()
    assert finished(api, url)["result"] == identify(api, leaf())["result"]
    assert held.attempts == 1


def test_a_leaf_that_crashes_the_encoder_fails_alone(api):
    plant = identify(api, leaf(1), ("poison.jpg", crashing_leaf()), leaf(2))
    errors = [view["error"] and view["error"]["code"] for view in plant["leaves"]]
    assert errors == [None, "processing_crashed", None]
    undisturbed = identify(api, leaf(1), leaf(2))
    assert plant["result"]["confidence_set"] == undisturbed["result"]["confidence_set"]


def test_a_leaf_that_kills_its_whole_worker_fails_alone_after_three_tries(fragile, api):
    features = fragile.processes["features"]
    url = submit(api, leaf(1), worker_killing_leaf(), leaf(2))
    for _ in range(3):
        eventually(lambda: not features.running, "the worker to die")
        features.kill()
        features.start()
    errors = [view["error"] and view["error"]["code"] for view in finished(api, url)["leaves"]]
    assert errors == [None, "processing_crashed", None]
    assert features.running


def test_unpacking_resumes_after_a_kill_with_every_input_once(fragile, api):
    paths = [f"{number}.jpg" for number in range(600)]
    manifest = "path,plant_id\n" + "".join(f"{path},{n // 50}\n" for n, path in enumerate(paths))
    database = fragile.deployment.database
    # The unpacker releases work after each step, so this lock holds it after its first.
    with database.transaction(exclusive="release"):
        url = submit_batch(api, {paths[0]: leaf(0), paths[-1]: leaf(1)}, manifest)
        batch_id = url.rpartition("/")[2]
        assert eventually(lambda: batch_row(fragile.deployment, batch_id).unpacked) < 12
        fragile.processes["ingestion"].kill()
    fragile.start()
    assert counts(finished(api, url)) == ("done", 12, 2, 10)
    assert [path for line in results(api, url) for path in line["paths"]] == paths


def test_readiness_names_a_stopped_worker_and_its_work_waits(fragile, api):
    assert fragile.processes["inference"].stop() == 0
    url = submit(api, leaf())
    eventually(lambda: "inference" in api.get("/readyz").json().get("down", ()))
    eventually(lambda: leaf_row(fragile, url).stage == "inference")
    fragile.start()
    assert finished(api, url)["status"] == "done"


def test_bulk_work_keeps_off_the_interactive_slot_and_has_a_limit(fragile, api, tmp_path):
    held = HeldLeaf(tmp_path)
    files = [leaf(number) for number in range(1, 8)]
    url = submit(api, held.data, *files)
    held.wait_until_held()
    refused = post(api, *files)
    single = identify(fragile.new_client(), leaf())
    status = api.get(url).json()["status"]
    held.let_go()
    assert_problem(refused, 429, "client_backlog_full", "8")
    assert int(refused.headers["Retry-After"]) > 0
    assert (single["status"], status) == ("done", "running")
    assert [view["error"] for view in finished(api, url)["leaves"]] == [None] * 8
