from datetime import timedelta

from leafset_aggregation.sweeper import Sweeper, reclaim_all
from leafset_platform.db.tables import leaves, now, plants
from leafset_platform.plants.lifecycle import SETTLED
from leafset_platform.queue.backlog import release
from tests.support.batches import store_batch, unpack
from tests.support.plants import accept, leaf_rows, set_leaves
from tests.support.queues import take_messages


def test_a_lost_message_is_sent_again_but_a_slow_one_is_not_copied(deployment):
    queue = "ingestion.interactive"
    plant = accept(deployment, b"a")
    set_leaves(deployment, plant, due=0)
    take_messages(deployment, queue)
    for _ in range(3):
        Sweeper(deployment).sweep()
        assert deployment.broker.depth(queue) == 1


def test_a_plant_whose_last_message_was_lost_is_sent_to_aggregation(deployment):
    queue = "aggregation.bulk"
    take_messages(deployment, queue)
    plant = accept(deployment, b"a")
    deployment.database.write(plants.update().values(updated_at=now() - timedelta(minutes=1)))
    Sweeper(deployment).resend_plants()
    assert deployment.broker.depth(queue) == 0
    set_leaves(deployment, plant, **SETTLED)
    Sweeper(deployment).resend_plants()
    assert deployment.broker.depth(queue) == 1


def test_stalled_plants_are_found_in_every_batch(deployment):
    queue = "aggregation.bulk"
    for _ in range(2):
        unpack(deployment, store_batch(deployment, {"a.jpg": b"a"}))
    deployment.database.write(plants.update().values(updated_at=now() - timedelta(minutes=1)))
    take_messages(deployment, queue)
    Sweeper(deployment).resend_plants()
    assert deployment.broker.depth(queue) == 0
    deployment.database.write(leaves.update().values(SETTLED))
    Sweeper(deployment).resend_plants()
    assert deployment.broker.depth(queue) == 2


def test_a_leaf_fails_when_its_third_lease_expires(deployment):
    plant = accept(deployment, b"a")
    for _ in range(3):
        assert leaf_rows(deployment)[0].error is None
        release(deployment)
        set_leaves(deployment, plant, lease="abandoned", due=0)
        Sweeper(deployment).expire_leases()
    [leaf] = leaf_rows(deployment)
    assert (leaf.stage, leaf.error["code"]) == (None, "processing_crashed")


def test_a_start_counts_a_crash_only_for_the_leaves_that_were_held(deployment):
    held, _ = accept(deployment, b"a"), accept(deployment, b"b")
    set_leaves(deployment, held, lease="of the process that died", due=1e12)
    reclaim_all(deployment)
    assert [(leaf.lease, leaf.crashes) for leaf in leaf_rows(deployment)] == [(None, 1), (None, 0)]


def test_no_lease_expires_before_heartbeats_could_have_resumed(deployment):
    plant = accept(deployment, b"a")
    set_leaves(deployment, plant, lease="held through an outage", due=0)
    Sweeper(deployment).sweep()
    [leaf] = leaf_rows(deployment)
    assert (leaf.lease, leaf.crashes) == ("held through an outage", 0)
