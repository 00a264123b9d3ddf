"""The outbox and its sender, one step at a time."""

import threading

import pytest
import sqlalchemy as sa

from leafset_aggregation.collector import collect_deleted
from leafset_aggregation.fusion import fuse_plant
from leafset_aggregation.webhooks import CLAIM, MAX_ATTEMPTS, Sender
from leafset_platform.batches.changes import retry_batch
from leafset_platform.batches.lifecycle import end_batch
from leafset_platform.db.database import Clock
from leafset_platform.db.tables import plants, webhooks
from leafset_platform.plants.lifecycle import SETTLED, delete_plants
from leafset_platform.plants.records import load_plants
from leafset_platform.workers.leases import Leases
from leafset_platform.workers.worker import Worker
from tests.support.batches import set_batch, store_batch, unpack
from tests.support.plants import accept, configure, set_leaves
from tests.support.receiver import run_receiver


@pytest.fixture
def sender(deployment):
    configure(
        deployment,
        webhook_hosts=("127.0.0.1",),
        webhook_retry_seconds=1000,
        webhook_timeout_seconds=600,
        lease_seconds=600,
    )
    return Sender(Worker(deployment, "aggregation"))


def ready_plant(deployment, url):
    plant = accept(deployment, b"a", callback_url=url)
    set_leaves(deployment, plant, **SETTLED, error={"code": "not_an_image", "message": "no image"})
    return load_plants(deployment.database, [plant.id])[0]


def finish(deployment, url):
    plant = ready_plant(deployment, url)
    fuse_plant(deployment, plant)
    return plant


def waits(deployment):
    """The seconds until each event in the outbox is due."""
    return [row[0] for row in deployment.database.read(sa.select(webhooks.c.due - Clock()))]


def make_due(deployment):
    deployment.database.write(webhooks.update().values(due=0))


def test_a_plant_finished_twice_has_one_event_which_is_deleted_with_it(deployment):
    with run_receiver() as receiver:
        plant = finish(deployment, receiver.url)
        fuse_plant(deployment, plant)
    assert len(waits(deployment)) == 1
    with deployment.database.transaction() as connection:
        delete_plants(connection, plants.c.id == plant.id)
    collect_deleted(deployment)
    assert waits(deployment) == []


def test_no_result_is_written_without_its_event(deployment):
    with run_receiver() as receiver:
        plant = ready_plant(deployment, receiver.url)
    deployment.database.write(sa.schema.DropTable(webhooks))
    with pytest.raises(Exception, match="database is unavailable"):
        fuse_plant(deployment, plant)
    assert not load_plants(deployment.database, [plant.id])[0].finished


def test_retries_back_off_and_then_end(deployment, sender):
    with run_receiver(*[500] * MAX_ATTEMPTS) as receiver:
        finish(deployment, receiver.url)
        pauses = []
        while sender.send_next():
            assert not sender.send_next()
            pauses += waits(deployment)
            make_due(deployment)
    assert (len(receiver.deliveries), waits(deployment)) == (MAX_ATTEMPTS, [])
    assert pauses == pytest.approx([1100 * 3**n for n in range(MAX_ATTEMPTS - 1)], rel=0.2)


def test_a_receiver_may_ask_for_a_pause_or_for_no_more(deployment, sender):
    with run_receiver((429, {"Retry-After": "3000"}), 410) as receiver:
        finish(deployment, receiver.url)
        sender.send_next()
        assert waits(deployment) == pytest.approx([3000], rel=0.1)
        make_due(deployment)
        sender.send_next()
    assert waits(deployment) == []


def test_neither_a_redirect_nor_a_proxy_variable_is_followed(deployment, sender, monkeypatch):
    with run_receiver() as other, run_receiver((307, {"Location": other.url})) as receiver:
        finish(deployment, receiver.url)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{other.port}")
        monkeypatch.setenv("no_proxy", "")
        sender.send_next()
    assert (len(receiver.deliveries), other.deliveries, len(waits(deployment))) == (1, [], 1)


def test_the_host_is_checked_again_on_delivery(deployment, sender):
    with run_receiver() as delisted, run_receiver() as listed:
        finish(deployment, delisted.url)
        finish(deployment, listed.url)
        configure(deployment, webhook_hosts=(f"127.0.0.1:{listed.port}",))
        assert [sender.send_next() for _ in range(3)] == [True, True, False]
    assert (delisted.deliveries, len(listed.deliveries), waits(deployment)) == ([], 1, [])


def test_an_answer_that_never_ends_is_given_up_and_retried(deployment, sender):
    configure(deployment, webhook_timeout_seconds=0.3)
    with run_receiver("drip") as receiver:
        finish(deployment, receiver.url)
        sender.send_next()
    assert waits(deployment) == pytest.approx([1100], rel=0.2)


def test_a_receiver_that_hangs_leaves_slots_for_others(deployment, sender):
    with run_receiver("drip", "drip") as hanging, run_receiver() as sound:
        for receiver in (hanging, hanging, hanging, sound):
            finish(deployment, receiver.url)
        stuck = [threading.Thread(target=sender.send_next) for _ in range(2)]
        for thread in stuck:
            thread.start()
        hanging.wait_for(2)
        assert [sender.send_next(), sender.send_next()] == [True, False]
        assert (len(hanging.deliveries), len(sound.deliveries)) == (2, 1)
    for thread in stuck:
        thread.join()


def test_the_event_of_a_sender_that_died_is_sent_when_its_claim_runs_out(deployment, sender):
    with run_receiver() as receiver:
        plant = finish(deployment, receiver.url)
        with Leases(deployment.database, 1000).claim(CLAIM, busy=[]) as abandoned:
            assert abandoned.rows
        assert not sender.send_next()
        make_due(deployment)
        assert sender.send_next()
    assert [each.event["data"]["id"] for each in receiver.deliveries] == [plant.id]


def test_a_batchs_end_that_a_database_crash_undid_is_the_same_event_again(deployment):
    batch = store_batch(deployment, {"a.jpg": b"a"}, callback_url="http://127.0.0.1/hook")
    running = unpack(deployment, batch)

    def end():
        with deployment.database.transaction() as connection:
            end_batch(connection, batch.id, "done")
        return deployment.database.write(webhooks.delete().returning(webhooks.c.id))

    first = end()
    set_batch(deployment, batch, status=running.status, updated_at=running.updated_at)
    assert end() == first
    retry_batch(deployment, batch.client_id, batch.id)
    assert end() != first
