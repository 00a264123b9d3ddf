"""Repeated messages, and people who change their minds in the middle of a batch."""

import time

import pytest
import sqlalchemy as sa

from leafset.model.file import model_to_bytes
from leafset_platform.db.tables import batches, leaves, plants
from leafset_platform.errors import Conflict
from tests.support.api import IDENTIFICATIONS, identify, leaf
from tests.support.batches import results
from tests.support.gates import Gate
from tests.support.models import paper_model
from tests.support.processes import eventually


def test_every_message_is_delivered_twice(drill, recover):
    with Gate(drill.service, "messages") as repeats:
        drill.hold_half_way()
        drill.gate.open()
        recover(drill, "every message twice", time.monotonic())
        drill.verify()
    assert repeats.arrivals > len(drill.files) / drill.service.deployment.settings.chunk_size
    for stage in ("features", "inference"):
        processed = (
            entry["leaves"]
            for entry in drill.service.log_entries()
            if entry["event"] == "leaves processed"
            and (entry["stage"], entry["request_id"]) == (stage, drill.request_id)
        )
        assert sum(processed) == len(drill.files) + len(drill.singles)


@pytest.mark.thorough
def test_the_active_model_is_switched(drill, recover):
    models, other = drill.service.deployment.models, paper_model(species=4)
    models.add(model_to_bytes(other))
    drill.hold_half_way()
    models.activate(other.id)
    try:
        with pytest.raises(Conflict, match="identifications made with"):
            models.remove(paper_model().id)
        drill.gate.open()
        recover(drill, "another model is activated", time.monotonic())
        drill.verify()
        assert identify(drill.service.new_client(), leaf())["result"]["model"] == other.id
    finally:
        models.roll_back()


@pytest.mark.thorough
def test_a_batch_is_cancelled_and_later_resumed(drill, recover):
    drill.hold_half_way()
    cancelled = drill.api.post(f"{drill.url}/cancel").json()
    drill.gate.open()
    drill.wait()
    assert cancelled["done"] >= drill.done_before
    assert 0 < cancelled["cancelled"] == drill.plant_count - cancelled["done"]
    assert len(drill.events()) == 2
    assert drill.batch() == cancelled
    for name, line in drill.answers().lines.items():
        if "error" in line:
            assert line["error"]["code"] == "cancelled"
        else:
            # Its unknown share is not settled, so the set may be cut otherwise.
            sets = line["confidence_set"], drill.expected.lines[name]["confidence_set"]
            assert (sets[0][0]["species"], line["decision"]) == (sets[1][0]["species"], "review")

    drill.api.post(f"{drill.url}/retry").raise_for_status()
    recover(drill, "cancelled, then retried", time.monotonic())
    drill.verify(batch_events=2)


@pytest.mark.thorough
def test_two_plants_are_deleted_and_wiped_from_their_zip_while_the_rest_run(drill, recover):
    drill.hold_half_way()
    done = results(drill.api, drill.url)[0]
    query = {"external_id": drill.middle}
    [held] = eventually(lambda: drill.api.get(IDENTIFICATIONS, params=query).json()["items"])
    for plant in (done, held):
        drill.api.delete(f"{IDENTIFICATIONS}/{plant['id']}").raise_for_status()
    wiped = sa.select(batches.c.id).where(
        batches.c.id == drill.url.rpartition("/")[2],
        batches.c.wiped_bytes.is_not(None),
        ~batches.c.archive_stale,
    )
    eventually(lambda: drill.service.deployment.database.read(wiped), "the zip to be wiped")
    drill.gate.open()
    recover(drill, "a finished and a running plant are deleted", time.monotonic())
    drill.verify(apart_from=[done["plant_id"], drill.middle])
    assert drill.batch()["total"] == drill.plant_count - 2


def test_a_batch_is_deleted_beside_another(fragile, drill_on, recover):
    with drill_on(fragile) as doomed, drill_on(fragile) as drill:
        doomed.hold_half_way()
        drill.done_before = 0
        drill.send()
        drill.send_single()
        [owner] = fragile.deployment.database.read(
            sa.select(batches.c.client_id).where(batches.c.id == doomed.url.rpartition("/")[2])
        )
        for url in (doomed.url, *doomed.singles):
            doomed.api.delete(url).raise_for_status()
        doomed.gate.open()
        recover(drill, "the batch ahead is deleted half way", time.monotonic())
        drill.verify()

        def remains():
            database, blobs = fragile.deployment.database, fragile.deployment.blobs
            rows = (
                database.read(sa.select(table.c.id).where(table.c.client_id == owner.client_id))
                for table in (batches, plants, leaves)
            )
            return any(rows) or stored(doomed) or any(blobs.names(f"images/{owner.client_id}"))

        eventually(lambda: not remains(), "every row and blob of the deleted batch to go")
        assert doomed.events() == []


def stored(drill):
    batch_id = drill.url.rpartition("/")[2]
    return [name for name in drill.service.deployment.blobs.names("batches") if batch_id in name]
