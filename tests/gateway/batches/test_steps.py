"""A change to a whole batch is made in steps, and whoever takes the next one finishes it."""

import pytest

from leafset_aggregation.archives import collect_stale_archives
from leafset_aggregation.collector import collect_deleted
from leafset_platform.batches import changes, steps
from leafset_platform.batches.lifecycle import finish_batches
from leafset_platform.batches.records import find_batch
from leafset_platform.batches.reidentifying import reidentify_batch
from leafset_platform.db.tables import leaves, plants
from leafset_platform.errors import NotFound, TooManyRequests
from leafset_platform.plants.lifecycle import SETTLED, delete_plant
from leafset_platform.plants.listing import Selection, read_plants
from leafset_platform.plants.records import load_plants
from leafset_platform.trainings import erasure
from tests.support.batches import batch_row, set_batch, store_batch, unpack
from tests.support.models import starter_variant
from tests.support.plants import configure, leaf_rows

FIVE = {f"{number}.jpg": b"%d" % number for number in range(5)}


@pytest.fixture
def batch(deployment, monkeypatch):
    """A request takes one step of two plants, and leaves the rest."""
    monkeypatch.setattr(steps, "PLANTS_PER_STEP", 2)
    monkeypatch.setattr(steps, "_REQUEST_SECONDS", 0)
    return unpack(deployment, store_batch(deployment, FIVE))


def each(deployment, column):
    return [
        row[0]
        for row in deployment.database.read(
            plants.select().with_only_columns(column).order_by(plants.c.id)
        )
    ]


def let_a_worker_finish(deployment):
    while steps.continue_changes(deployment):
        pass


def test_a_deleted_batch_is_gone_at_once_and_its_rows_follow(deployment, batch):
    ids, database = each(deployment, plants.c.id), deployment.database
    changes.delete_batch(deployment, batch.client_id, batch.id)
    assert each(deployment, plants.c.deleted) == [True] * 2 + [False] * 3
    collect_stale_archives(deployment)
    assert load_plants(database, ids) == []
    assert list(read_plants(database, Selection(client_id=batch.client_id))) == []
    with pytest.raises(NotFound):
        delete_plant(deployment, batch.client_id, ids[-1])

    let_a_worker_finish(deployment)
    collect_deleted(deployment)
    collect_stale_archives(deployment)
    assert (each(deployment, plants.c.id), batch_row(deployment, batch.id)) == ([], None)


def test_a_cancellation_outlasts_its_request_and_a_retry_takes_up_every_plant(
    deployment, batch, monkeypatch
):
    monkeypatch.setattr(changes, "finish_change", steps.take_step)
    changes.cancel_batch(deployment, batch.client_id, batch.id)
    assert each(deployment, plants.c.status) == ["cancelled"] * 2 + ["queued"] * 3
    let_a_worker_finish(deployment)
    stopped = find_batch(deployment, batch.client_id, batch.id)
    assert (stopped.status, stopped.cancelled) == ("cancelled", 5)

    changes.retry_batch(deployment, batch.client_id, batch.id)
    assert each(deployment, plants.c.status) == ["queued"] * 2 + ["cancelled"] * 3
    let_a_worker_finish(deployment)
    assert [leaf.stage for leaf in leaf_rows(deployment)] == ["ingestion"] * 5


def test_a_restart_keeps_its_room_and_does_not_end_half_way(deployment, batch):
    database, own = deployment.database, (deployment, batch.client_id, batch.id)
    database.write(leaves.update().values(SETTLED))
    database.write(plants.update().values(status="done"))
    set_batch(deployment, batch, status="done")
    later, _ = deployment.models.add(starter_variant("later"))
    configure(deployment, max_client_backlog=5)
    assert [reidentify_batch(*own, later, None, "test") for _ in range(2)] == [True, False]
    assert each(deployment, plants.c.model_id) == [later] * 2 + [batch.model_id] * 3
    with pytest.raises(TooManyRequests):
        store_batch(deployment, {"one more.jpg": b"leaf"})

    database.write(plants.update().values(status="done", accepted=True))
    finish_batches(deployment)
    shown = find_batch(*own)
    assert (shown.status, shown.total, shown.done, shown.accepted) == ("running", 5, 0, 0)
    changes.cancel_batch(*own)
    assert each(deployment, plants.c.model_id) == [later] * 5
    assert each(deployment, plants.c.status) == ["done"] * 2 + ["cancelled"] * 3


def test_an_erasure_that_is_cut_short_is_finished_by_the_next(deployment, batch, monkeypatch):
    deployment.database.write(plants.update().values(observation={"observer": "Ann"}))
    monkeypatch.setattr(erasure, "PLANTS_PER_STEP", 2)
    step = erasure._delete_some
    with monkeypatch.context() as crashing, pytest.raises(ZeroDivisionError):
        crashing.setattr(erasure, "_delete_some", lambda *some: step(*some) and 1 / 0)
        erasure.erase_observer(deployment, batch.client_id, "Ann")
    assert not batch_row(deployment, batch.id).deleted
    assert erasure.erase_observer(deployment, batch.client_id, "Ann").deleted == 3
    assert batch_row(deployment, batch.id).deleted
