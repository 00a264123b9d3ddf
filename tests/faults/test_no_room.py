"""Each disk that the service writes to fills up. It starts, says so, and recovers by itself."""

import secrets
import shutil

import pytest
import sqlalchemy as sa

from leafset_platform.storage.space import RESERVE_FILE
from tests.support.api import (
    IDENTIFICATIONS,
    assert_problem,
    finished,
    identify,
    leaf,
    post,
    submit,
)
from tests.support.disks import small_disk
from tests.support.extra_servers import run_minio
from tests.support.gates import Gate
from tests.support.processes import Process, eventually
from tests.support.service import connect_to, run_embedded, run_stack


def assert_says_full(api, part, upload):
    assert_problem(post(api, upload), 503, f"{part}_unavailable", "is full")
    readiness = api.get("/readyz")
    assert_problem(readiness, 503, "not_ready", "is full")
    assert part in readiness.json()["down"]


def assert_recovers(api, disk):
    disk.empty()
    eventually(lambda: api.get("/readyz").is_success, "readiness")
    assert identify(api, leaf(2))["status"] == "done"


def restart(service, name):
    service.processes[name].stop()
    service.start(until="/healthz")


def test_the_data_folders_disk_is_filled_to_its_last_byte(setup):
    with small_disk(80) as disk, run_embedded(data_dir=disk.path / "data", **setup) as service:
        api, reserve = service.connect(), disk.path / "data" / RESERVE_FILE
        first, second = (identify(api, leaf(number))["id"] for number in range(2))
        assert_problem(post(api, bytes(disk.free - 1000)), 503, "storage_unavailable", "is full")
        assert api.get("/readyz").is_success
        whole = reserve.stat().st_size

        with Gate(service, "features"):
            waiting = submit(api, leaf(3))
            disk.fill()
        assert api.delete(f"{IDENTIFICATIONS}/{first}").is_success
        assert_says_full(api, "storage", leaf(2))

        service.processes["serve"].stop()
        service.deployment.database.engine.dispose()
        disk.fill()
        service.start(until="/healthz")
        assert_says_full(api, "storage", leaf(2))
        assert api.get(f"{IDENTIFICATIONS}/{second}").json()["status"] == "done"
        assert api.delete(f"{IDENTIFICATIONS}/{second}").is_success
        assert api.get(waiting).json()["result"] is None

        assert_recovers(api, disk)
        assert finished(api, waiting)["status"] == "done"
        eventually(lambda: reserve.stat().st_size > 0.9 * whole, "the reserve to be made again")


def test_the_blobs_or_the_temporary_files_have_a_disk_of_their_own(setup, tmp_path):
    with small_disk(100) as blobs, small_disk(4) as temporary:
        (tmp_path / "blobs").symlink_to(blobs.path)
        with run_embedded(data_dir=tmp_path, **setup) as service:
            api = service.connect()
            blobs.fill()
            service.processes["serve"].stop()
            service.add_process(
                "serve", "serve", "--port", str(service.port), TMPDIR=str(temporary.path)
            )
            service.start(until="/healthz")
            assert_says_full(api, "storage", leaf())
            assert_recovers(api, blobs)

            # With no length stated, the room runs out in a write, in the last flush, or not at all.
            room = temporary.free
            for excess in (1, 100, 5000, 1_000_000):
                refused = post_in_chunks(api, bytes(room + excess))
                assert_problem(refused, 503, "storage_unavailable", "TMPDIR", "is full")
            assert_problem(post_in_chunks(api, bytes(room)), 422, "not_an_image")
            temporary.fill()
            assert_says_full(api, "storage", bytes(600_000))
            assert_recovers(api, temporary)


def post_in_chunks(api, data):
    head = b'--b\r\nContent-Disposition: form-data; name="images"; filename="a.jpg"\r\n\r\n'
    return api.post(
        IDENTIFICATIONS,
        params={"wait": 60},
        content=iter([head, data[:-200], data[-200:], b"\r\n--b--\r\n"]),
        headers={"Content-Type": "multipart/form-data; boundary=b"},
    )


@pytest.mark.thorough
def test_the_disks_of_postgresql_and_the_object_store_fill_up(servers, setup, tmp_path):
    if not isinstance(servers.postgres, Process):
        pytest.skip("a container cannot see the small disk")
    namespace, name = servers.new_namespace(), f"small_{secrets.token_hex(4)}"
    admin = connect_to(namespace).database
    url = f"{namespace['LEAFSET_DATABASE_URL'].rpartition('/')[0]}/{name}"
    with small_disk(40) as tables, small_disk(200) as objects:
        (folder := tables.path / "tables").mkdir()
        shutil.chown(folder, "nobody")
        admin.write(sa.text(f"CREATE TABLESPACE {name} LOCATION '{folder}'"))
        admin.write(sa.text(f"CREATE DATABASE {name} TABLESPACE {name}"))
        try:
            with run_minio(tmp_path, objects.path / "objects") as own:
                namespace = {**namespace, **own, "LEAFSET_DATABASE_URL": url}
                with run_stack(servers, namespace=namespace, **setup) as stack:
                    api = stack.new_client()
                    for disk, part in ((tables, "database"), (objects, "storage")):
                        disk.fill()
                        restart(stack, "gateway")
                        eventually(lambda: "is full" in api.get("/readyz").text, "it to be seen")
                        assert_says_full(api, part, leaf() + secrets.token_bytes(200_000))
                        assert_recovers(api, disk)
        finally:
            admin.write(sa.text(f"DROP DATABASE {name} WITH (FORCE)"))
            admin.write(sa.text(f"DROP TABLESPACE {name}"))
