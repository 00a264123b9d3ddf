from collections import Counter

import pytest

from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.db.tables import leaves
from leafset_platform.errors import TooManyRequests, Unavailable
from leafset_platform.plants.lifecycle import SETTLED
from leafset_platform.queue.backlog import choose_lane, release
from tests.support.plants import accept, configure, leaf_rows, set_leaves
from tests.support.queues import take_messages


def in_flight(deployment):
    return [leaf for leaf in leaf_rows(deployment) if leaf.chunk]


def finish(deployment, chunk):
    deployment.database.write(leaves.update().where(leaves.c.chunk == chunk).values(SETTLED))


def test_interactive_leaves_are_released_at_once_in_chunks(deployment):
    configure(deployment, chunk_size=2, bulk_window=1)
    accept(deployment, *[b"leaf"] * 5)
    assert sorted(Counter(leaf.chunk for leaf in in_flight(deployment)).values()) == [1, 2, 2]


def test_a_flood_takes_the_bulk_lane_and_leaves_other_clients_interactive(deployment):
    configure(deployment, interactive_leaves=3)
    first, second = (accept(deployment, b"a", b"b", client="flood") for _ in range(2))
    other = accept(deployment, b"a", client="other")
    lanes = [leaf_rows(deployment, plant)[0].lane for plant in (first, second, other)]
    assert lanes == ["interactive", "bulk", "interactive"]


def test_the_window_is_bounded_and_clients_take_turns(deployment):
    configure(deployment, interactive_leaves=0, chunk_size=2, bulk_window=1)
    large = accept(deployment, *[b"leaf"] * 10, client="large")
    small = accept(deployment, *[b"leaf"] * 4, client="small")
    order = []
    while flying := in_flight(deployment):
        assert len(flying) == 2
        order.append({large.id: "L", small.id: "s"}[flying[0].plant_id])
        finish(deployment, flying[0].chunk)
        release(deployment)
    assert "".join(order) == "LsLsLLL"


def test_suspects_are_retried_one_at_a_time(deployment):
    plant = accept(deployment, b"a", b"b", b"c")
    set_leaves(deployment, plant, chunk=None, crashes=1)
    retried = []
    for _ in range(3):
        release(deployment)
        release(deployment)
        [alone] = in_flight(deployment)
        retried.append(alone.id)
        finish(deployment, alone.chunk)
    assert retried == [leaf.id for leaf in leaf_rows(deployment)]


def test_a_suspect_goes_to_the_head_of_its_queue(deployment):
    configure(deployment, interactive_leaves=0)
    accept(deployment, b"a")
    suspect = accept(deployment, b"b")
    set_leaves(deployment, suspect, chunk=None, crashes=1)
    release(deployment)
    head, *others = take_messages(deployment, "ingestion.bulk")
    assert others and head == [leaf_rows(deployment, suspect)[0].chunk]


def test_work_past_the_limits_is_refused_until_some_finishes(deployment):
    configure(deployment, max_client_backlog=3, max_backlog=4)
    plant = accept(deployment, b"a", b"b", b"c")
    other = ensure_client(deployment.database, "other")
    with pytest.raises(TooManyRequests):
        choose_lane(deployment, plant.client_id, 1)
    with pytest.raises(Unavailable, match="limit of 4"):
        choose_lane(deployment, other, 2)
    assert choose_lane(deployment, other, 1) == "interactive"
    set_leaves(deployment, plant, **SETTLED)
    assert choose_lane(deployment, plant.client_id, 3) == "interactive"
