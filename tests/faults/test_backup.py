"""The backups of docs/operations.md, taken in the middle of a batch and restored elsewhere."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.api import IDENTIFICATIONS, identify, leaf, url_of
from tests.support.servers import programs_path
from tests.support.service import run_embedded, run_stack

pytestmark = pytest.mark.thorough

BACKUP = Path(__file__).parents[2] / "deploy/backup.sh"


def backup(namespace, *arguments):
    environment = {**os.environ, **namespace, "PATH": programs_path()}
    return subprocess.run([BACKUP, *arguments], env=environment, capture_output=True, text=True)


class Keepsakes:
    """Another client's finished work, and everything else that a restore must bring back."""

    def __init__(self, service):
        self._key = service.new_key()
        api = service.connect(self._key)
        self._url = url_of(identify(api, leaf(), leaf(1) + bytes(2_000_000)))
        api.put(f"{self._url}/determination", json={"species": "ovate"}).raise_for_status()

    def read(self, service):
        api = service.connect(self._key)
        files = [
            view[kind]
            for view in api.get(self._url).json()["leaves"]
            for kind in ("image_url", "thumbnail_url")
        ]
        routes = (self._url, IDENTIFICATIONS, "/v1/models", "/v1/webhook-secret", *files)
        return [api.get(route).raise_for_status().content for route in routes]


def test_five_services_are_saved_while_they_run(servers, setup, drill_on, tmp_path):
    if not shutil.which("rclone", path=programs_path()):
        pytest.fail("install rclone: `apt install rclone`")
    original, empty = servers.new_namespace(), servers.new_namespace()
    with run_stack(servers, namespace=original, **setup) as stack, drill_on(stack) as drill:
        keepsakes = Keepsakes(stack)
        before = keepsakes.read(stack)
        drill.hold_half_way()
        saved = backup(original, "save", tmp_path / "backup")
        assert saved.returncode == 0, saved.stderr
        stack.kill()

        # A later save that finds no blobs and no database must leave this one whole.
        lost = {
            name: f"{original[name]}/gone" for name in ("LEAFSET_S3_BUCKET", "LEAFSET_DATABASE_URL")
        }
        assert "pg_dump" in backup(original | lost, "save", tmp_path / "backup").stderr

        assert "already exists" in backup(original, "restore", tmp_path / "backup").stderr
        restored = backup(empty, "restore", tmp_path / "backup")
        assert restored.returncode == 0, restored.stderr
        with run_stack(servers, namespace=empty, **setup | {"model": None}) as copy:
            drill.move_to(copy)
            drill.verify()
            assert keepsakes.read(copy) == before


def test_a_data_folder_is_copied_after_a_stop(embedded_drill, setup, tmp_path):
    drill, service = embedded_drill, embedded_drill.service
    keepsakes = Keepsakes(service)
    before = keepsakes.read(service)
    drill.hold_half_way()
    assert service.processes["serve"].stop() == 0
    data = service.environment["LEAFSET_DATA_DIR"]
    subprocess.run(["cp", "-a", data, tmp_path / "backup"], check=True)

    with run_embedded(data_dir=tmp_path / "backup", **setup | {"model": None}) as copy:
        drill.move_to(copy)
        drill.verify()
        assert keepsakes.read(copy) == before
