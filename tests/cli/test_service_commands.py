import os
import re
import subprocess
from pathlib import Path
from unittest.mock import patch

import httpx
import psutil

from leafset.model.file import load_model, model_to_bytes
from tests.support.api import assert_problem, identify, leaf
from tests.support.command import leafset
from tests.support.models import paper_model, starter_variant
from tests.support.processes import Process, eventually, free_port
from tests.support.service import LEAFSET, run_embedded

RUN_SERVICES = Path(__file__).parents[2] / "deploy/run-services.sh"


def command(service, *arguments):
    with patch.dict(os.environ, service.environment):
        return leafset(*arguments)


def test_keys_are_created_listed_and_revoked(embedded):
    key = embedded.command("keys", "create", "[b]garden", "--role", "identify").stdout.strip()
    key_id = key.split("_")[1]
    assert embedded.connect(key).get("/v1/models").status_code == 200
    assert command(embedded, "keys", "revoke", key_id).code == 0
    assert_problem(embedded.connect(key).get("/v1/models"), 401, "invalid_key")
    [line] = [x for x in command(embedded, "keys", "list").text.splitlines() if key_id in x]
    assert line.split()[:3] == [key_id, "[b]garden", "identify"]


def test_a_running_service_follows_the_models_commands(stack, tmp_path):
    file = tmp_path / "garden.leafset"
    file.write_bytes(starter_variant("garden"))
    api = stack.new_client()
    model_id = command(stack, "models", "upload", file, "--name", "garden", "--activate").text
    used = identify(api, leaf())["result"]["model"]
    listed = command(stack, "models", "list").text
    assert "starter" in command(stack, "models", "rollback").messages
    assert used == model_id.strip()
    assert ["*", used, "garden"] in [line.split()[:3] for line in listed.splitlines()]
    assert identify(api, leaf())["result"]["model"] == load_model().id


def test_a_service_with_no_settings_says_which_it_needs():
    bare = {name: text for name, text in os.environ.items() if not name.startswith("LEAFSET_")}
    run = subprocess.run([LEAFSET, "gateway"], env=bare, capture_output=True, text=True)
    assert run.returncode == 2
    assert "LEAFSET_DATABASE_URL is not set" in run.stderr


def test_a_port_in_use_is_a_clear_error(embedded):
    run = embedded.command("serve", "--port", str(embedded.port))
    assert run.returncode == 2
    assert f"cannot listen on 127.0.0.1, port {embedded.port}" in run.stderr


def test_one_script_migrates_and_runs_the_five_services_without_docker(servers, tmp_path):
    port = free_port()
    script = Process([RUN_SERVICES, "--port", str(port)], tmp_path / "log", servers.new_namespace())
    script.start()
    try:
        eventually(lambda: script.require_running() or "listening" in script.log.read_text())
        [key] = re.findall(r"^leafset_\w+$", script.log.read_text(), re.MULTILINE)
        headers = {"Authorization": f"Bearer {key}"}
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=None
        ) as api:
            assert identify(api, leaf())["result"]["model"] == load_model().id
        services = psutil.Process(script.pid).children()
        next(service for service in services if "leafset" in service.name()).kill()
        eventually(lambda: not script.running, "the script to end with its service")
        assert not any(service.is_running() for service in services)
    finally:
        script.stop()


def test_a_model_that_is_served_again_keeps_its_name(tmp_path):
    file = tmp_path / "trees.leafset"
    file.write_bytes(model_to_bytes(paper_model()))
    with run_embedded(["--model", file]) as service, service.connect() as api:
        service.kill()
        service.start()
        assert {model["name"] for model in api.get("/v1/models").json()["items"]} == {
            "starter",
            "trees",
        }
