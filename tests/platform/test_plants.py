import pytest

from leafset_platform.errors import Outage
from leafset_platform.plants.lifecycle import accept_plant
from tests.support.plants import accept, leaf_rows, new_leaves, new_plant

ONCE = {"idempotency_key": "once", "fingerprint": "same"}


def test_a_repeated_request_is_given_the_first_plant(deployment):
    first = accept(deployment, b"leaf", **ONCE)
    assert accept_plant(deployment, new_plant(deployment, **ONCE), new_leaves(b"leaf")) == first.id
    assert [leaf.plant_id for leaf in leaf_rows(deployment)] == [first.id]


def test_no_plant_is_seen_before_its_files_are_stored(deployment, monkeypatch):
    visible = []

    def look_then_fail(*_):
        visible.append(leaf_rows(deployment))
        raise Outage("storage")

    monkeypatch.setattr(deployment.blobs, "put", look_then_fail)
    with pytest.raises(Outage):
        accept(deployment, b"leaf", **ONCE)
    assert [*visible, leaf_rows(deployment)] == [[], []]
