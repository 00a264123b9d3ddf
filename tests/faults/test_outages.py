"""Redis, PostgreSQL and the object store go away in the middle of a batch."""

import time

import pytest

from tests.support.api import IDENTIFICATIONS, assert_problem, leaf, post
from tests.support.processes import eventually

THOROUGH = pytest.mark.thorough
NAMES = {"postgres": "PostgreSQL", "minio": "the object store"}
PARTS = {"postgres": "database", "minio": "storage"}


@pytest.fixture
def outage_seconds(thorough, fragile):
    """A whole lease, so that every one runs out."""
    return fragile.deployment.settings.lease_seconds + (0 if thorough else 1)


@pytest.mark.parametrize(
    ("server", "how"),
    [
        ("postgres", "stopped"),
        pytest.param("postgres", "killed", marks=THOROUGH),
        pytest.param("postgres", "frozen", marks=THOROUGH),
        ("minio", "stopped"),
        pytest.param("minio", "frozen", marks=THOROUGH),
    ],
)
def test_an_outage_loses_nothing_and_accepts_nothing(
    servers, drill, recover, outage_seconds, server, how
):
    latecomer = drill.service.new_client()
    drill.hold_half_way()
    logged = len(drill.service.processes["features"].log.read_text())
    with servers.stopped(getattr(servers, server), how):
        over = time.monotonic() + outage_seconds
        drill.gate.open()
        refused, readiness = post(latecomer, leaf()), latecomer.get("/readyz")
        assert latecomer.get("/healthz").is_success
        assert how == "frozen" or latecomer.get("/metrics").is_success
        time.sleep(max(0, over - time.monotonic()))
        over = time.monotonic()
    recover(drill, f"{NAMES[server]} {how} for {outage_seconds:g} s", over)
    # A crash takes the last commits of workers, which then conclude those plants again.
    drill.verify(conclusions=2 if how == "killed" else 1)

    assert_problem(refused, 503, f"{PARTS[server]}_unavailable")
    assert int(refused.headers["Retry-After"]) > 0
    assert (readiness.status_code, readiness.json()["down"]) == (503, [PARTS[server]])
    assert latecomer.get(IDENTIFICATIONS).json()["items"] == []
    if how != "frozen":
        complaints = drill.service.processes["features"].log.read_text()[logged:]
        assert f"{PARTS[server]}_unavailable" in complaints
    if how != "killed":
        assert not drill.expired_leases()


@pytest.mark.parametrize("long", [False, pytest.param(True, marks=THOROUGH)])
def test_redis_comes_back_empty(servers, drill, recover, outage_seconds, long):
    drill.hold_half_way()
    broker = drill.service.deployment.broker
    eventually(lambda: broker.depth("features.bulk"), "messages to lose")
    with servers.stopped(servers.redis, "killed"):
        drill.gate.open()
        drill.send_single()
        assert "broker" in drill.api.get("/readyz").json()["down"]
        time.sleep(outage_seconds if long else 0)
        over = time.monotonic()
    fault = f"Redis down for {outage_seconds:g} s, and wiped" if long else "Redis wiped"
    recover(drill, fault, over)
    drill.verify()
    assert not drill.expired_leases()
