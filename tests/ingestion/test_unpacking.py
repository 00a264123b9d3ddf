from itertools import count
from types import SimpleNamespace

import pytest

from leafset_aggregation.fusion import fuse_plants
from leafset_aggregation.sweeper import Sweeper
from leafset_ingestion import unpacking
from leafset_platform.batches.changes import cancel_batch, retry_batch
from leafset_platform.batches.lifecycle import (
    delete_batches,
    finish_batches,
)
from leafset_platform.db.tables import batches, leaves, plants
from leafset_platform.errors import Conflict, TooManyRequests
from leafset_platform.plants.lifecycle import SETTLED
from leafset_platform.queue.names import UNPACKING
from leafset_platform.storage.images import read_original
from tests.support.batches import archive_blob, batch_row, set_batch, store_batch, unpack
from tests.support.models import starter_variant
from tests.support.plants import configure, leaf_rows
from tests.support.queues import take_messages

TWO = {"a.jpg": b"first", "b.jpg": b"second"}


def codes(deployment):
    return {leaf.filename: leaf.error and leaf.error["code"] for leaf in leaf_rows(deployment)}


def conclude(deployment):
    fuse_plants(deployment, *(plant.id for plant in deployment.database.read(plants.select())))
    finish_batches(deployment)


def test_entries_stay_in_the_archive_and_bad_ones_fail_alone(deployment):
    configure(deployment, max_image_mb=1e-4)
    batch = store_batch(deployment, {**TWO, "../out.jpg": b"escapes", "large.jpg": bytes(101)})
    assert unpack(deployment, batch).sealed
    refused = {"../out.jpg": "unsafe_path", "large.jpg": "image_too_large"}
    assert codes(deployment) == {**dict.fromkeys(TWO), **refused}
    readable = [leaf for leaf in leaf_rows(deployment) if leaf.digest]
    assert {leaf.filename: read_original(deployment.blobs, leaf) for leaf in readable} == TWO
    assert list(deployment.blobs.names("images")) == []


def test_text_that_sql_cannot_hold_is_kept_readable(deployment):
    manifest = b"path,plant_id,species,note\na.jpg,7\x00b,Olea\x00,x\x00y\n" + b"b.jpg,8,,\n" * 9
    unpack(deployment, store_batch(deployment, TWO, manifest))
    first = deployment.database.read(plants.select().order_by(plants.c.id))[0]
    assert (first.external_id, first.passthrough["note"]) == ("7\ufffdb", "x\0y")


def test_a_repeated_message_and_a_live_lease_add_nothing(deployment):
    batch = store_batch(deployment, TWO)
    set_batch(deployment, batch, lease="another worker's", due=1e12)
    assert unpack(deployment, batch).unpacked == 0
    set_batch(deployment, batch, due=0)
    assert [unpack(deployment, batch).unpacked for _ in range(2)] == [2, 2]
    assert len(leaf_rows(deployment)) == 2


def test_a_batch_is_not_done_before_it_is_sealed(deployment):
    batch = store_batch(deployment, TWO)
    set_batch(deployment, batch, status="running", due=0)
    take_messages(deployment, UNPACKING)
    for _ in range(2):
        Sweeper(deployment).sweep()
    assert batch_row(deployment, batch.id).status == "running"
    assert deployment.broker.depth(UNPACKING) == 1


def test_a_batch_fails_after_three_crashes_and_a_retry_starts_it_again(deployment):
    batch = store_batch(deployment, TWO)
    set_batch(deployment, batch, lease="abandoned", due=0, crashes=2)
    failed = unpack(deployment, batch)
    assert (failed.status, failed.error["code"]) == ("failed", "unpacking_crashed")
    assert unpack(deployment, batch).unpacked == 0
    retry_batch(deployment, batch.client_id, batch.id)
    assert unpack(deployment, batch).sealed


def test_a_lost_archive_fails_the_batch_with_the_cause(deployment):
    lost = store_batch(deployment, TWO)
    deployment.blobs.remove(archive_blob(lost.id))
    assert unpack(deployment, lost).error["code"] == "archive_lost"


def test_an_accepted_batch_has_its_room_before_it_is_unpacked(deployment, monkeypatch):
    configure(deployment, max_client_backlog=3)
    put, rivals = deployment.blobs.put, []

    def let_a_rival_overtake(*blob):
        monkeypatch.undo()
        rivals.append(store_batch(deployment, TWO))
        put(*blob)

    monkeypatch.setattr(deployment.blobs, "put", let_a_rival_overtake)
    with pytest.raises(TooManyRequests):
        store_batch(deployment, TWO)
    assert list(deployment.blobs.names("batches")) == [archive_blob(rivals[0].id)]
    assert unpack(deployment, rivals[0]).sealed
    assert unpack(deployment, store_batch(deployment, {"c.jpg": b"c"})).sealed


def test_a_long_unpacking_gives_way_to_a_waiting_batch(deployment, monkeypatch):
    minutes = count(step=60)
    monkeypatch.setattr(unpacking, "time", SimpleNamespace(monotonic=lambda: next(minutes)))
    configure(deployment, unpack_step=1)
    files = {f"{number}.jpg": b"leaf" for number in range(5)}
    large, _ = store_batch(deployment, files), store_batch(deployment, TWO)
    waiting = deployment.broker.depth(UNPACKING)
    paused = unpack(deployment, large)
    assert 0 < paused.unpacked < len(files)
    assert (paused.lease, deployment.broker.depth(UNPACKING)) == (None, waiting + 1)
    resumed = unpack(deployment, large)
    assert (resumed.sealed, resumed.unpacked) == (True, len(files))


def test_a_batch_cancelled_early_still_lists_every_input_and_a_deleted_one_none(deployment):
    cancelled, deleted = store_batch(deployment, TWO), store_batch(deployment, {"c.jpg": b"c"})
    cancel_batch(deployment, cancelled.client_id, cancelled.id)
    with deployment.database.transaction() as connection:
        delete_batches(connection, batches.c.id == deleted.id)
    unpack(deployment, deleted)
    assert unpack(deployment, cancelled).status == "cancelled"
    assert codes(deployment) == dict.fromkeys(TWO, "cancelled")


def test_a_retry_takes_up_failed_leaves_but_not_the_manifests_mistakes(deployment):
    batch = store_batch(deployment, TWO, b"path\na.jpg\ngone.jpg\n")
    unpack(deployment, batch)
    crashed = {**SETTLED, "error": {"code": "processing_crashed", "message": "a.jpg"}}
    deployment.database.write(leaves.update().where(leaves.c.filename == "a.jpg").values(crashed))
    conclude(deployment)
    assert batch_row(deployment, batch.id).status == "done"
    retry_batch(deployment, batch.client_id, batch.id)
    conclude(deployment)
    assert batch_row(deployment, batch.id).status == "running"
    assert codes(deployment) == {
        "a.jpg": None,
        "gone.jpg": "missing_file",
        "b.jpg": "not_in_manifest",
    }


def test_a_batch_keeps_its_model(deployment):
    own, _ = deployment.models.add(starter_variant("own"))
    batch = store_batch(deployment, TWO, model_id=own)
    with pytest.raises(Conflict, match="remain"):
        deployment.models.remove(own)
    unpack(deployment, batch)
    assert {leaf.model_id for leaf in leaf_rows(deployment)} == {own}


@pytest.mark.parametrize("deployment", ["sqlite"], indirect=True)
def test_a_large_archive_is_read_in_a_child_process(deployment, monkeypatch):
    monkeypatch.setattr(unpacking, "SMALL_ARCHIVE", 1)
    monkeypatch.setattr(unpacking, "read_contents", None)
    batch = unpack(deployment, store_batch(deployment, TWO, b"path,site\na.jpg,1\nb.jpg,2\n"))
    assert (batch.sealed, batch.unpacked, batch.passthrough) == (True, 2, ["site"])
