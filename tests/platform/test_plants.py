import sys

import pytest

from leafset_platform.db.tables import plants
from leafset_platform.errors import Outage
from leafset_platform.plants.lifecycle import accept_plant, withdraw_unstored
from leafset_platform.plants.records import load_plants
from leafset_platform.storage.blobs import read_blob
from leafset_platform.storage.images import StoredImage
from tests.support.plants import MemoryFile, accept, leaf_rows, new_leaves, new_plant, set_plant

ONCE = {"idempotency_key": "once", "fingerprint": "same"}


def fail_next_put(monkeypatch, deployment, meanwhile):
    def hang_then_fail(*_):
        monkeypatch.undo()
        meanwhile()
        raise Outage("storage")

    monkeypatch.setattr(deployment.blobs, "put", hang_then_fail)


def test_a_repeated_request_stores_the_file_that_the_first_did_not_live_to_store(deployment):
    plant = accept(deployment, b"leaf", **ONCE)
    original = StoredImage(plant.client_id, MemoryFile(b"leaf").digest).original
    deployment.blobs.remove(original)
    accept(deployment, b"leaf", **ONCE)
    assert [leaf.plant_id for leaf in leaf_rows(deployment)] == [plant.id]
    assert read_blob(deployment.blobs, original) == b"leaf"


def test_a_request_that_fails_leaves_the_plant_that_its_repeat_was_given(deployment, monkeypatch):
    first, again = (new_plant(deployment, **ONCE) for _ in range(2))
    given = []
    fail_next_put(
        monkeypatch,
        deployment,
        lambda: given.append(accept_plant(deployment, again, new_leaves(b"leaf"))),
    )
    with pytest.raises(Outage):
        accept_plant(deployment, first, new_leaves(b"leaf"))
    assert [plant.id for plant in load_plants(deployment.database, given)] == [first.id]


def test_a_plant_whose_gateway_died_before_storing_its_file_is_taken_back(deployment, monkeypatch):
    answered, orphan = accept(deployment, b"other"), new_plant(deployment)
    fail_next_put(monkeypatch, deployment, sys.exit)
    with pytest.raises(SystemExit):
        accept_plant(deployment, orphan, new_leaves(b"leaf"))
    ids = [answered.id, orphan.id]
    withdraw_unstored(deployment)
    assert len(load_plants(deployment.database, ids)) == 2
    deployment.database.write(plants.update().values(storing_since=plants.c.storing_since - 60))
    withdraw_unstored(deployment)
    assert [plant.id for plant in load_plants(deployment.database, ids)] == [answered.id]


def test_a_plant_that_was_taken_back_is_not_acknowledged(deployment, monkeypatch):
    plant = new_plant(deployment)

    def outlast_the_lease(*_):
        set_plant(deployment, plant, storing_since=0)
        withdraw_unstored(deployment)

    monkeypatch.setattr(deployment.blobs, "put", outlast_the_lease)
    with pytest.raises(Outage):
        accept_plant(deployment, plant, new_leaves(b"leaf"))


def test_a_plant_with_a_webhook_does_not_start_before_it_is_stored(deployment, monkeypatch):
    visible = []
    fail_next_put(monkeypatch, deployment, lambda: visible.append(leaf_rows(deployment)))
    with pytest.raises(Outage):
        accept(deployment, b"leaf", callback_url="http://127.0.0.1/hook")
    assert visible == [[]]
