from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta

from leafset_aggregation.collector import collect_deleted, collect_unreferenced, expire_old
from leafset_platform.db.database import Database
from leafset_platform.db.engines import sqlite_engine
from leafset_platform.db.tables import now, plants
from leafset_platform.plants.lifecycle import SETTLED, delete_plants
from leafset_platform.plants.records import load_plants
from leafset_platform.provisioning import provision
from leafset_platform.storage.blobs import read_blob, write_blob
from leafset_platform.storage.images import StoredImage, store_derived
from tests.support.batches import old_id
from tests.support.models import starter_variant
from tests.support.plants import (
    MemoryFile,
    accept,
    configure,
    leaf_rows,
    set_leaves,
)


def image_of(plant, data):
    return StoredImage(plant.client_id, MemoryFile(data).digest)


def delete(deployment, plant):
    with deployment.database.transaction() as connection:
        delete_plants(connection, plants.c.id == plant.id)


def test_only_images_that_nothing_else_uses_are_removed(deployment):
    doomed = accept(deployment, b"shared", b"own")
    kept = accept(deployment, b"shared")
    foreign = accept(deployment, b"own", client="other")
    own = image_of(doomed, b"own")
    store_derived(deployment, own, own.thumbnail, b"thumbnail")
    delete(deployment, doomed)
    collect_deleted(deployment)
    store_derived(deployment, own, own.thumbnail, b"too late")
    assert set(deployment.blobs.names("images")) == {
        image_of(kept, b"shared").original,
        image_of(foreign, b"own").original,
    }
    assert {leaf.plant_id for leaf in leaf_rows(deployment)} == {kept.id, foreign.id}
    assert len(deployment.database.read(plants.select())) == 2


def test_the_collector_leaves_an_image_that_is_being_uploaded_again(deployment, monkeypatch):
    delete(deployment, accept(deployment, b"leaf"))
    put, runs = deployment.blobs.put, []

    def put_then_collect(*blob):
        put(*blob)
        runs.extend(pool.submit(run, deployment) for run in (collect_deleted, collect_unreferenced))
        # On PostgreSQL they pass the locked client by. On SQLite they wait for the commit.
        wait(runs, timeout=0.5)

    monkeypatch.setattr(deployment.blobs, "put", put_then_collect)
    with ThreadPoolExecutor() as pool:
        again = accept(deployment, b"leaf")
    assert [run.result() for run in runs] == [False, None]
    assert read_blob(deployment.blobs, image_of(again, b"leaf").original) == b"leaf"


def test_blobs_that_no_row_refers_to_are_removed(deployment):
    plant = accept(deployment, b"kept")
    write_blob(deployment.blobs, image_of(plant, b"interrupted").original, b"interrupted")
    deployment.models.remove(deployment.models.add(starter_variant("removed"))[0])
    collect_unreferenced(deployment)
    assert list(deployment.blobs.names("images")) == [image_of(plant, b"kept").original]
    assert list(deployment.blobs.names("models")) == [f"models/{deployment.models.active_id()}"]


def test_other_programs_files_are_left_and_do_not_count_as_a_deployment(deployment, tmp_path):
    client_id, blobs = accept(deployment, b"leaf").client_id, deployment.blobs
    foreign = [
        *("probe", "models/forest.onnx", "weights/resnet.pt", f"weights/{'a' * 64}"),
        *("images/2024/logo.png", f"images/{client_id}/notes.jpg"),
        *("batches/0001.zip", f"batches/{'0' * 32}.zip", f"batches/old/{old_id()}.zip"),
    ]
    for name in (*foreign, f"models/{'b' * 16}"):
        write_blob(blobs, name, b"theirs")
    blobs.check_room()
    collect_unreferenced(deployment)
    assert {read_blob(blobs, name) for name in (*foreign, f"models/{'b' * 16}")} == {b"theirs"}

    blobs.remove(*{*blobs.names("models"), *blobs.names("images")} - set(foreign))
    deployment.database = Database(sqlite_engine(tmp_path / "empty.sqlite3"))
    assert provision(deployment)


def test_pixels_that_no_stage_will_read_are_removed(deployment):
    stopped, waiting = accept(deployment, b"stopped"), accept(deployment, b"waiting")
    images = image_of(stopped, b"stopped"), image_of(waiting, b"waiting")
    for image in images:
        store_derived(deployment, image, image.working_copy, b"pixels")
    set_leaves(deployment, stopped, **SETTLED)
    collect_unreferenced(deployment)
    kept = {images[0].original, images[1].original, images[1].working_copy}
    assert set(deployment.blobs.names("images")) == kept


def test_retention_expires_only_old_finished_plants(deployment):
    ids = old, recent, unfinished = [accept(deployment, b"leaf").id for _ in range(3)]
    for plant_id, status, days in (
        (old, "done", 8),
        (recent, "done", 6),
        (unfinished, "queued", 8),
    ):
        changes = {"status": status, "updated_at": now() - timedelta(days=days)}
        deployment.database.write(plants.update().where(plants.c.id == plant_id).values(changes))
    expire_old(deployment)
    assert len(load_plants(deployment.database, ids)) == 3
    configure(deployment, retention_days=7)
    expire_old(deployment)
    assert [plant.id for plant in load_plants(deployment.database, ids)] == [recent, unfinished]
