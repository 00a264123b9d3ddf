import io
from contextlib import nullcontext
from datetime import timedelta
from random import Random
from zipfile import ZipFile

import pytest

from leafset_aggregation.archives import collect_stale_archives
from leafset_aggregation.collector import collect_deleted, collect_unreferenced, expire_old
from leafset_platform.batches import lifecycle
from leafset_platform.db.tables import now, plants
from leafset_platform.errors import Outage
from leafset_platform.ids import new_id
from leafset_platform.plants.lifecycle import delete_plants
from leafset_platform.storage.blobs import read_blob, write_blob
from leafset_platform.storage.images import read_original
from tests.support.batches import archive_blob, batch_row, old_id, set_batch, store_batch, unpack
from tests.support.plants import configure, leaf_rows

TWO = {"a.jpg": b"first", "b.jpg": b"second"}


def collect(deployment):
    collect_deleted(deployment)
    collect_stale_archives(deployment)


def delete(deployment, leaf):
    with deployment.database.transaction() as connection:
        delete_plants(connection, plants.c.id == leaf.plant_id)


def all_stored(deployment):
    names = sorted(deployment.blobs.names("batches"), key=lambda name: (len(name), name))
    return b"".join(read_blob(deployment.blobs, name) for name in names)


@pytest.mark.parametrize("part_bytes", [400_000, None], ids=["in parts", "as first released"])
def test_a_deleted_image_is_wiped_and_nothing_is_copied(deployment, monkeypatch, part_bytes):
    monkeypatch.setattr(lifecycle, "PART_BYTES", part_bytes)
    files = {f"{number}.jpg": Random(number).randbytes(500_000) for number in range(4)}
    manifest = "path,locality\n" + "".join(f"{name},secret place\n" for name in files)
    archive = io.BytesIO()
    with ZipFile(archive, "w") as zipped:
        for name, data in {"manifest.csv": manifest, **files}.items():
            zipped.writestr(name, data)
    unpack(deployment, store_batch(deployment, archive.getvalue()))
    assert b"secret place" in all_stored(deployment)

    for position in (1, 2, 0, 0):
        doomed = leaf_rows(deployment)[position]
        delete(deployment, doomed)
        collect(deployment)
        stored, gone = all_stored(deployment), files.pop(doomed.filename)
        assert not any(gone[at : at + 16] in stored for at in (*range(0, 500_000, 50_000), 499_984))
        assert b"secret place" not in stored
        assert doomed.filename.encode() not in stored
        assert {
            x.filename: read_original(deployment.blobs, x) for x in leaf_rows(deployment)
        } == files
    assert [*deployment.blobs.names("batches"), *deployment.blobs.names("images")] == []


def test_a_file_that_two_plants_share_stays_until_both_are_deleted(deployment):
    unpack(
        deployment,
        store_batch(deployment, {"a.jpg": b"first"}, b"path,plant_id\na.jpg,1\na.jpg,2\n"),
    )
    doomed, kept = leaf_rows(deployment)
    delete(deployment, doomed)
    collect(deployment)
    assert read_original(deployment.blobs, kept) == b"first"


def test_an_image_that_is_deleted_during_a_wipe_is_not_forgotten(deployment, monkeypatch):
    unpack(deployment, store_batch(deployment, TWO))
    first, second = leaf_rows(deployment)
    delete(deployment, first)
    collect_deleted(deployment)

    def delete_meanwhile(_):
        monkeypatch.undo()
        delete(deployment, second)
        collect_deleted(deployment)
        return nullcontext()

    # The wipe takes its lock once it has read which images are in use.
    monkeypatch.setattr(deployment.database, "alone", delete_meanwhile)
    collect_stale_archives(deployment)
    collect_stale_archives(deployment)
    assert all_stored(deployment) == b""


def test_an_upload_that_storage_refuses_half_way_leaves_no_parts(deployment, monkeypatch):
    monkeypatch.setattr(lifecycle, "PART_BYTES", 100)
    put = deployment.blobs.put

    def take_one_part(name, *content):
        if not name.endswith(".zip"):
            raise Outage("storage")
        put(name, *content)

    monkeypatch.setattr(deployment.blobs, "put", take_one_part)
    with pytest.raises(Outage):
        store_batch(deployment, TWO)
    assert all_stored(deployment) == b""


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
    long_ago, uploading = old_id(), new_id()
    accepted = store_batch(deployment, TWO, id=old_id())
    for batch_id in (long_ago, uploading):
        write_blob(deployment.blobs, archive_blob(batch_id), b"zip")
    collect_unreferenced(deployment)
    assert set(deployment.blobs.names("batches")) == set(
        map(archive_blob, (accepted.id, uploading))
    )
