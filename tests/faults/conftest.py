"""Services of their own to break. With --thorough they keep the default leases and sweeps."""

from contextlib import contextmanager

import pytest

from leafset.model.file import model_to_bytes
from tests.support.drill import Drill
from tests.support.models import paper_model
from tests.support.receiver import run_receiver
from tests.support.service import run_embedded, run_stack

RESUME_SECONDS = 60

_BRISK = {
    "lease_seconds": 3,
    "sweep_seconds": 0.3,
    "bulk_slots": 1,
    "bulk_window": 2,
    "chunk_size": 3,
}


@pytest.fixture(scope="package")
def thorough(pytestconfig):
    return pytestconfig.option.thorough


@pytest.fixture(scope="package")
def setup(thorough):
    """The arguments of every service here."""
    model = model_to_bytes(paper_model())
    # Small steps give a small batch a middle to its unpacking.
    always = {"model": model, "gated": True, "webhook_hosts": "127.0.0.1", "unpack_step": 9}
    return always if thorough else always | _BRISK


@pytest.fixture(scope="package")
def fragile(servers, setup):
    with run_stack(servers, **setup) as stack:
        yield stack


@pytest.fixture(scope="package")
def plants(thorough):
    """Enough for more leaves than the window holds."""
    return 60 if thorough else 8


@pytest.fixture(scope="package")
def undisturbed(fragile, plants):
    with run_receiver() as receiver:
        drill = Drill(fragile, receiver, plants)
        drill.send()
        drill.send_single()
        drill.wait()
        drill.events()
    answers = drill.answers()
    assert drill.batch()["done"] == plants
    assert len({str(line["confidence_set"]) for line in answers.lines.values()}) > 2
    return answers


@pytest.fixture
def drill_on(plants, undisturbed):
    @contextmanager
    def run(service):
        service.start()
        with run_receiver() as receiver:
            try:
                yield Drill(service, receiver, plants, undisturbed)
            finally:
                for gate in service.folder.glob("*.gate"):
                    gate.unlink()

    return run


@pytest.fixture
def drill(fragile, drill_on):
    with drill_on(fragile) as drill:
        yield drill


@pytest.fixture
def embedded_drill(setup, drill_on):
    with run_embedded(**setup) as service, drill_on(service) as drill:
        yield drill


@pytest.fixture
def recover(thorough, tables):
    """Waits for a drill to end, and reports it. `started` is when the fault was over."""

    def wait(drill, fault, started, strikes=1):
        resumed, ended = drill.time_recovery(started)
        tables["Faults"].append(
            {
                "fault": fault,
                "plants done before": f"{drill.done_before} of {drill.plant_count}",
                "next result, s": f"{resumed:.1f}",
                "all done, s": f"{ended:.1f}",
            }
        )
        if thorough:
            assert resumed < RESUME_SECONDS
            assert ended < strikes * RESUME_SECONDS

    return wait
