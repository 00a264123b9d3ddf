from datetime import timedelta

from leafset_aggregation.archives import collect_stale_archives
from leafset_aggregation.collector import collect_deleted, collect_unreferenced, expire_old
from leafset_platform.db.tables import now, plants
from leafset_platform.ids import new_id
from leafset_platform.plants.lifecycle import delete_plants
from leafset_platform.storage.blobs import write_blob
from leafset_platform.storage.images import archive_blob, read_original
from tests.support.batches import batch_row, set_batch, store_batch, unpack
from tests.support.plants import configure, leaf_rows

TWO = {"a.jpg": b"first", "b.jpg": b"second"}


def collect(deployment):
    collect_deleted(deployment)
    collect_stale_archives(deployment)


def test_a_worker_that_still_holds_the_old_place_finds_a_file_that_was_copied_out(deployment):
    unpack(deployment, store_batch(deployment, TWO))
    doomed, kept = leaf_rows(deployment)
    with deployment.database.transaction() as connection:
        delete_plants(connection, plants.c.id == doomed.plant_id)
    collect(deployment)
    assert list(deployment.blobs.names("batches")) == []
    assert len(list(deployment.blobs.names("images"))) == 1
    assert read_original(deployment.blobs, kept) == b"second"


def test_retention_takes_a_batch_whole_or_not_at_all(deployment):
    configure(deployment, retention_days=7)
    old, reviewed = sent = [store_batch(deployment, TWO) for _ in range(2)]
    finished = {"status": "done", "updated_at": now() - timedelta(days=8)}
    for batch in sent:
        unpack(deployment, batch)
        set_batch(deployment, batch, **finished)
    deployment.database.write(plants.update().values(finished))
    touched = plants.c.id == leaf_rows(deployment)[-1].plant_id
    deployment.database.write(plants.update().where(touched).values(updated_at=now()))
    expire_old(deployment)
    collect(deployment)
    assert batch_row(deployment, old.id) is None
    assert [plant.batch_id for plant in deployment.database.read(plants.select())] == [
        reviewed.id
    ] * 2
    assert list(deployment.blobs.names("batches")) == [archive_blob(reviewed.id)]


def test_an_archive_with_no_row_is_removed_once_its_upload_cannot_be_in_progress(deployment):
    long_ago, uploading = "0" * 32, new_id()
    accepted = store_batch(deployment, TWO, id="0" * 31 + "1")
    for batch_id in (long_ago, uploading):
        write_blob(deployment.blobs, archive_blob(batch_id), b"zip")
    collect_unreferenced(deployment)
    assert set(deployment.blobs.names("batches")) == set(
        map(archive_blob, (accepted.id, uploading))
    )
