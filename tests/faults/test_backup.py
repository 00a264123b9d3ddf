"""The backups of docs/server.md, taken during a batch and restored elsewhere."""

import subprocess

import pytest

from tests.support.api import IDENTIFICATIONS, identify, leaf, url_of
from tests.support.backups import contents, refusal, succeed
from tests.support.service import run_embedded, run_stack

pytestmark = pytest.mark.thorough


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


def test_five_services_are_saved_while_they_run_and_restored_after_a_disaster(
    servers, setup, drill_on, tmp_path
):
    original, new, empty = (servers.new_namespace() for _ in range(3))
    folder = tmp_path / "backup"
    with run_stack(servers, namespace=original, **setup) as stack, drill_on(stack) as drill:
        keepsakes = Keepsakes(stack)
        before = keepsakes.read(stack)
        drill.hold_half_way()
        assert "warning" not in succeed(original, "save", folder)
        stack.kill()
        saved = contents(folder)

        # The supervisor starts a new deployment, a client uses it, and the nightly saves go on.
        with run_stack(servers, namespace=new, **setup) as replacement:
            identify(replacement.new_client(), leaf())
            for _ in range(3):
                assert "another deployment" in refusal(new, "save", folder)
        assert contents(folder) == saved

        assert "already exists" in refusal(new, "restore", folder)
        succeed(empty, "restore", folder)
        with run_stack(servers, namespace=empty, **setup | {"model": None}) as copy:
            drill.move_to(copy)
            drill.verify()
            assert keepsakes.read(copy) == before
            assert "warning" not in succeed(empty, "save", folder)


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
