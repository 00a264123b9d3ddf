"""deploy/backup.sh on a real database and bucket, with no service running."""

import random
import shutil

import psycopg
import pytest

from leafset_aggregation.archives import collect_stale_archives
from leafset_platform.clients.lifecycle import revoke_key
from leafset_platform.clients.records import list_keys
from leafset_platform.clients.revocations import reconcile_revocations
from leafset_platform.db.tables import leaves
from leafset_platform.provisioning import provision
from leafset_platform.storage.archives import PART_BYTES
from leafset_platform.storage.blobs import read_blob, write_blob
from tests.released.comparing import RELEASES
from tests.released.loading import load_as_released
from tests.support.backups import BACKUP, backup_environment, contents, refusal, succeed
from tests.support.batches import set_batch, store_batch, unpack
from tests.support.processes import Process, eventually
from tests.support.service import connect_to


@pytest.fixture
def live(servers):
    """A deployment with plants, batches and models."""
    namespace = servers.new_namespace()
    load_as_released(RELEASES[-1] / "data", connect_to(namespace))
    return migrated(namespace)


@pytest.fixture
def folder(live, tmp_path):
    """Holds one save of `live`."""
    assert "warning" not in succeed(live, "save", tmp_path / "my: backup")
    return tmp_path / "my: backup"


def migrated(namespace):
    deployment = connect_to(namespace)
    provision(deployment)
    deployment.database.engine.dispose()
    return namespace


def first_blob(namespace, kind):
    return min(connect_to(namespace).blobs.names(kind))


def test_no_save_from_a_wrong_database_or_bucket_touches_the_backup(servers, live, folder):
    before, new = contents(folder), servers.new_namespace()
    assert "no Leafset tables" in refusal(new, "save", folder)
    assert "another deployment" in refusal(migrated(new), "save", folder)
    for name, words in (("DATABASE_URL", "another deployment"), ("S3_BUCKET", "bucket lacks")):
        assert words in refusal(live | {f"LEAFSET_{name}": new[f"LEAFSET_{name}"]}, "save", folder)
    gone = {"LEAFSET_DATABASE_URL": live["LEAFSET_DATABASE_URL"] + "_gone"}
    assert "does not exist" in refusal(live | gone, "save", folder)
    assert "already exists" in refusal(new, "restore", folder)
    assert not any(connect_to(new).blobs.names("images"))
    assert contents(folder) == before


def test_a_lost_file_stops_the_save_until_it_is_copied_back(live, folder, tmp_path):
    blobs, name = connect_to(live).blobs, first_blob(live, "images")
    image = read_blob(blobs, name)
    blobs.remove(name)
    assert "restore-files" in refusal(live, "save", folder)
    assert f"such as {name}" in succeed(live, "save", tmp_path / "first")
    succeed(live, "restore-files", folder)
    assert read_blob(blobs, name) == image
    succeed(live, "save", folder)


def test_saves_share_unchanged_files_and_the_newest_two_are_kept(servers, live, folder):
    [first] = folder.iterdir()
    before, blobs, changed = contents(first), connect_to(live).blobs, first_blob(live, "batches")
    original = read_blob(blobs, changed)
    write_blob(blobs, changed, bytes(len(original)))
    (folder / "notes.txt").write_text("mine")
    succeed(live, "save", folder)
    second, model = max(folder.glob("2*")), f"blobs/{first_blob(live, 'models')}"
    assert contents(first) == before
    assert (second / "blobs" / changed).read_bytes() == bytes(len(original))
    assert (second / model).samefile(first / model)

    earlier = servers.new_namespace()
    succeed(earlier, "restore", first)
    assert read_blob(connect_to(earlier).blobs, changed) == original
    succeed(live, "save", folder)
    assert sorted(folder.iterdir()) == [second, max(folder.glob("2*")), folder / "notes.txt"]


def test_a_restore_revives_no_key_and_no_file_of_another_program(servers, live, folder):
    deployment, [first] = connect_to(live), folder.iterdir()
    keys = [key for key in list_keys(deployment.database) if not key.revoked_at]
    revoke_key(deployment.database, keys[0].id)
    reconcile_revocations(deployment)

    def restored(namespace):
        succeed(namespace, "restore", first)
        return namespace

    def working(namespace):
        return [key for key in list_keys(connect_to(namespace).database) if not key.revoked_at]

    same_bucket = {"LEAFSET_S3_BUCKET": live["LEAFSET_S3_BUCKET"]}
    assert working(restored(servers.new_namespace() | same_bucket)) == keys[1:]
    # With the bucket gone too, this machine still knows.
    assert working(migrated(restored(servers.new_namespace()))) == keys[1:]

    write_blob(deployment.blobs, "models/forest.onnx", b"theirs")
    succeed(live, "save", folder)
    assert b"theirs" not in contents(folder).values()
    assert working(restored(servers.new_namespace())) == keys[1:]


def test_a_killed_save_changes_nothing_and_holds_up_no_later_one(live, folder, tmp_path):
    [first] = folder.iterdir()
    before = contents(first)
    saving = Process([BACKUP, "save", folder], tmp_path / "log", backup_environment(live))
    with psycopg.connect(live["LEAFSET_DATABASE_URL"]) as holding_up_the_dump:
        holding_up_the_dump.execute("LOCK TABLE leaves")
        saving.start()
        try:
            eventually((folder / "unfinished-save/records.dump").exists, "the dump to begin")
            assert "another save" in refusal(live, "save", folder)
        finally:
            saving.kill()
    assert first.name in succeed(live, "restore-files", folder)
    succeed(live, "save", folder)
    assert contents(first) == before
    assert len(list(folder.iterdir())) == 2


def test_a_folder_with_one_undated_save_is_protected_and_restored(servers, live, folder):
    """As the first release left it."""
    [save] = folder.iterdir()
    before = contents(save)
    for part in list(save.iterdir()):
        shutil.move(part, folder)
    save.rmdir()
    assert "another deployment" in refusal(migrated(servers.new_namespace()), "save", folder)
    restored = servers.new_namespace()
    succeed(restored, "restore", folder)
    assert "no longer renewed" in succeed(restored, "save", folder)
    assert before.items() < contents(folder).items()


def test_a_deployment_that_is_not_yet_upgraded_is_saved_and_restored(servers, tmp_path):
    old = servers.new_namespace()
    load_as_released(RELEASES[0] / "data", connect_to(old))
    assert "warning" not in succeed(old, "save", tmp_path)
    connect_to(old).blobs.remove(first_blob(old, "batches").replace(".manifest", ".zip"))
    assert "lacks 1 of" in refusal(old, "save", tmp_path)
    succeed(old, "restore-files", tmp_path)
    succeed(servers.new_namespace(), "restore", tmp_path)


def test_each_part_of_a_zip_counts_and_a_deleted_image_stays_deleted(live, tmp_path):
    deployment, noise = connect_to(live), random.Random(0).randbytes
    private = noise(1000)
    batch = store_batch(deployment, {"large.jpg": noise(PART_BYTES), "private.jpg": private})
    second_part = f"batches/{batch.id}.zip.1"
    succeed(live, "save", tmp_path)

    def lose_and_copy_back():
        deployment.blobs.remove(second_part)
        assert "lacks 1 of" in refusal(live, "save", tmp_path)
        succeed(live, "restore-files", tmp_path)
        assert private in read_blob(deployment.blobs, second_part)

    lose_and_copy_back()
    assert unpack(deployment, batch).sealed
    deleted = leaves.update().where(leaves.c.filename == "private.jpg").values(deleted=True)
    deployment.database.write(deleted)
    set_batch(deployment, batch, archive_stale=True)
    collect_stale_archives(deployment)
    lose_and_copy_back()
    collect_stale_archives(deployment)
    assert private not in read_blob(deployment.blobs, second_part)
