"""kill -9 in the middle of a batch, and images that do the killing."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.api import (
    IDENTIFICATIONS,
    crashing_leaf,
    finished,
    identify,
    leaf,
    post,
    submit,
    worker_killing_leaf,
)
from tests.support.batches import results
from tests.support.gates import Gate
from tests.support.processes import eventually

THOROUGH = pytest.mark.thorough


def kill_and_restart(drill, name):
    """Gives the time of the kill."""
    drill.service.processes[name].kill()
    killed = time.monotonic()
    drill.gate.open()
    drill.service.start()
    return killed


def errors(drill):
    lines = results(drill.api, drill.url)
    return {line["plant_id"]: line["error"]["code"] for line in lines if line.get("error")}


@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("ingestion", "unpacking"),
        pytest.param("ingestion", "ingestion", marks=THOROUGH),
        pytest.param("features", "features", marks=THOROUGH),
        pytest.param("inference", "inference", marks=THOROUGH),
        ("aggregation", "aggregation"),
    ],
)
def test_a_worker_is_killed_with_work_in_hand(drill, recover, name, point):
    drill.hold_half_way(point)
    killed = kill_and_restart(drill, name)
    recover(drill, f"kill -9 {name}" + ("" if name == point else f", while {point}"), killed)
    drill.verify()


@THOROUGH
def test_everything_is_killed_at_once(drill, recover):
    drill.hold_half_way()
    drill.service.kill()
    recover(drill, "kill -9 all five", kill_and_restart(drill, "gateway"))
    drill.verify()


@THOROUGH
def test_the_gateway_is_killed_while_it_stores_files(drill, recover):
    drill.hold_half_way()
    other = drill.service.new_client()
    once = {"Idempotency-Key": "once"}
    with Gate(drill.service, "gateway") as storing, ThreadPoolExecutor() as pool:
        unanswered = [
            pool.submit(post, other, leaf(1)),
            pool.submit(post, other, leaf(2), headers=once),
        ]
        storing.wait_for(2)
        assert other.get(IDENTIFICATIONS).json()["items"] == []
        killed = kill_and_restart(drill, "gateway")
    assert all(isinstance(each.exception(), httpx.TransportError) for each in unanswered)
    repeated = identify(other, leaf(2), headers=once)
    recover(drill, "kill -9 gateway, while it stores files", killed)
    drill.verify()
    assert [each["id"] for each in other.get(IDENTIFICATIONS).json()["items"]] == [repeated["id"]]
    assert other.get(repeated["leaves"][0]["image_url"]).content == leaf(2)


def test_serve_is_killed(embedded_drill, recover):
    embedded_drill.hold_half_way()
    recover(embedded_drill, "kill -9 `leafset serve`", kill_and_restart(embedded_drill, "serve"))
    embedded_drill.verify()
    assert embedded_drill.service.processes["serve"].stop() == 0


@THOROUGH
def test_an_image_that_crashes_the_encoder_fails_alone(drill, recover):
    bad = f"{drill.middle}-bad"
    drill.files[f"{bad}/0.jpg"] = crashing_leaf()
    drill.hold_half_way()
    drill.gate.open()
    recover(drill, "an image crashes the encoder, three times", time.monotonic())
    drill.verify(apart_from=[bad])
    assert errors(drill) == {bad: "processing_crashed"}


def test_a_crashing_leaf_leaves_its_plant_the_answer_of_the_others(drill):
    plant = identify(drill.api, leaf(1), ("poison.jpg", crashing_leaf()), leaf(2))
    codes = [view["error"] and view["error"]["code"] for view in plant["leaves"]]
    assert codes == [None, "processing_crashed", None]
    sound = identify(drill.api, leaf(1), leaf(2))
    assert plant["result"]["confidence_set"] == sound["result"]["confidence_set"]


@pytest.mark.parametrize(
    ("fixture", "name"),
    [("drill", "features"), pytest.param("embedded_drill", "serve", marks=THOROUGH)],
)
def test_an_image_that_kills_its_whole_process_fails_alone(request, recover, fixture, name):
    drill = request.getfixturevalue(fixture)
    bad = f"{drill.middle}-bad"
    drill.files[f"{bad}/0.jpg"] = worker_killing_leaf()
    drill.hold_half_way()
    drill.gate.open()
    process = drill.service.processes[name]

    def supervise():
        for _ in range(3):
            eventually(lambda: not process.running, "the process to die")
            process.kill()
            process.start()

    with ThreadPoolExecutor() as pool:
        eventually(lambda: not process.running, "the first death")
        supervisor = pool.submit(supervise)
        recover(drill, f"an image kills {name}, three times", time.monotonic(), strikes=3)
        supervisor.result()
    drill.verify(apart_from=[bad])
    assert errors(drill) == {bad: "processing_crashed"}
    assert process.running


def test_readiness_names_a_stopped_worker_and_its_work_waits(drill):
    assert drill.service.processes["inference"].stop() == 0
    url = submit(drill.api, leaf())
    eventually(lambda: "inference" in drill.api.get("/readyz").json().get("down", ()))
    eventually(lambda: drill.service.deployment.broker.depth("inference.interactive"))
    drill.service.start()
    assert finished(drill.api, url)["result"] == drill.expected.single
