"""Whose a model is, whose model a change is for, and what it says first."""

import os
import pty
import secrets
import subprocess
from dataclasses import replace

import pytest

from leafset.model.file import load_model, model_to_bytes, starter_path
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.errors import Conflict
from tests.support.api import assert_problem, identify, images, leaf, post
from tests.support.batches import post_batch
from tests.support.command import leafset
from tests.support.models import paper_model, starter_variant
from tests.support.service import LEAFSET
from tests.support.trained import TRAININGS, add_trained

MODELS = "/v1/models"


def own_file(owner, first="cordate"):
    model = paper_model()
    species = (replace(model.species[0], name=first), *model.species[1:])
    return model_to_bytes(replace(model, species=species, description=f"of {owner}"))


def upload(admin, data, **fields):
    return admin.post(MODELS, files={"file": data}, data=fields)


def active_name(api):
    [name] = [model["name"] for model in api.get(MODELS).json()["items"] if model["active"]]
    return name


@pytest.mark.parametrize("origin", ["trained", "uploaded"])
def test_a_model_is_its_clients_alone(service, origin):
    name = secrets.token_hex(4)
    owner, other = service.new_client("admin", name), service.new_client("admin")
    if origin == "trained":
        model_id = add_trained(service.deployment, own_file(name), name, name)
    else:
        model_id = upload(owner, own_file(name), name=name).json()["id"]
    url = f"{MODELS}/{model_id}"
    activated = owner.post(f"{url}/activate").json()
    assert (activated["active"], activated["owner"]) == (True, name)
    assert identify(service.new_client("identify", name), leaf())["model"] == model_id
    assert identify(other, leaf())["model"] == load_model().id

    for path in (url, f"{MODELS}/{name}", f"{url}/file", f"{url}/species/0/pictures/0"):
        assert_problem(other.get(path), 404, "model_not_found")
    assert_problem(other.get(f"{url}/species", params={"q": "o"}), 404, "model_not_found")
    assert_problem(other.post(f"{url}/activate"), 404, "model_not_found")
    assert_problem(other.delete(url), 404, "model_not_found")
    assert_problem(post(other, leaf(), model=model_id), 422, "model_not_found")
    assert_problem(post_batch(other, {"a.jpg": leaf()}, model=name), 422, "model_not_found")
    assert_problem(other.post(TRAININGS, json={"base": name}), 422, "model_not_found")
    assert other.post(f"/v2/identify/{name}", files=images(leaf())).status_code == 404
    for path in (MODELS, "/v2/projects"):
        assert (name in owner.get(path).text, name in other.get(path).text) == (True, False)
    assert_problem(owner.get(f"{MODELS}/starter/file"), 403, "not_your_model")

    assert_problem(owner.delete(f"{MODELS}/starter"), 403, "not_your_model")
    assert_problem(other.post(f"{MODELS}/rollback"), 409, "no_earlier_model")
    assert owner.get(f"{url}/file").content == own_file(name)


def test_clients_have_their_own_names_even_for_one_file(service):
    first, second = service.new_client("admin"), service.new_client("admin")
    shared, own = own_file(secrets.token_hex(4)), own_file(secrets.token_hex(4))
    model_id = upload(first, shared, name="ours").json()["id"]
    identify(first, leaf(), model="ours")
    assert upload(second, own, name="ours").status_code == 201
    assert upload(second, shared, name="borrowed").status_code == 201
    assert first.get(f"{MODELS}/{model_id}").json()["name"] == "ours"
    assert second.get(f"{MODELS}/ours").json()["id"] != model_id
    assert second.delete(f"{MODELS}/borrowed").status_code == 204
    assert_problem(second.get(f"{MODELS}/{model_id}"), 404, "model_not_found")
    assert first.get(f"{MODELS}/ours/file").content == shared

    assert upload(first, starter_path().read_bytes(), name="old").json()["name"] == "old"
    assert_problem(upload(first, own, name="starter"), 409, "model_name_taken")
    assert (active_name(first), active_name(second)) == ("old", "starter")
    assert first.delete(f"{MODELS}/old").status_code == 204
    assert active_name(first) == "starter"


def test_a_retry_changes_the_model_once(service):
    admin, other = service.new_client("admin"), service.new_client("admin")

    def change(api, path, key):
        return api.post(f"{MODELS}/{path}", headers={"Idempotency-Key": key})

    for api in (admin, other):
        for name in ("one", "two"):
            upload(api, own_file(name), name=name)
            change(api, f"{name}/activate", name)
    first, again = (change(admin, "rollback", "back").json() for _ in range(2))
    assert first == again
    change(admin, "two/activate", "two").raise_for_status()
    assert (active_name(admin), active_name(other)) == ("one", "two")
    assert_problem(change(admin, "two/activate", "back"), 422, "idempotency_key_reused")
    assert change(other, "rollback", "back").json()["name"] == "one"
    assert change(admin, "rollback", "further").json()["name"] == "starter"


def test_the_operators_models_leave_a_clients_names_and_choice_as_they_are(deployment):
    models = deployment.models
    garden, park = (ensure_client(deployment.database, name) for name in ("garden", "park"))
    own = add_trained(deployment, own_file("garden"), "trees", "garden")
    common, _ = models.add(own_file("all"), "trees")
    assert [models.find("trees", each).id for each in (garden, park)] == [own, common]
    assert models.find(common, garden).name == common

    models.activate("trees", park)
    with pytest.raises(Conflict, match="active for a client"):
        models.remove("trees")
    models.add(own_file("all"), "kept", park, rename=True)
    models.remove("trees")
    assert models.find(models.active_id(park), park).name == "kept"
    assert common not in models.catalogue(garden)


def test_a_dry_run_names_the_species_that_a_change_would_lose(embedded):
    name = secrets.token_hex(4)
    admin = embedded.new_client("admin", name)
    files = own_file(name), own_file(name, "lobed")
    old, new = (add_trained(embedded.deployment, file, name, name) for file in files)
    admin.post(f"{MODELS}/{old}/activate")
    assert admin.post(f"{MODELS}/{old}/activate").json()["warnings"] == []
    done = admin.post(f"{MODELS}/{new}/activate").json()
    assert (done["species_gained"], done["species_lost"]) == (["lobed"], ["cordate"])
    for path in (f"{old}/activate", "rollback"):
        loss = admin.post(f"{MODELS}/{path}", params={"dry_run": True}).json()
        assert (loss["id"], loss["active"], loss["species_lost"]) == (old, False, ["lobed"])
        assert [each["code"] for each in loss["warnings"]] == ["species_lost"]
    assert admin.get(f"{MODELS}/{new}").json()["active"]
    for synonyms, lost in ((["lobed"], ["Planta una"]), (["lobed", "cordate"], [])):
        admin.put("/v1/taxonomy", json=[{"name": "Planta una", "synonyms": synonyms}])
        assert admin.post(f"{MODELS}/rollback?dry_run=true").json()["species_lost"] == lost
    admin.delete("/v1/taxonomy")


@pytest.fixture
def command(deployment, tmp_path):
    return lambda *arguments: leafset("models", *arguments, "--data-dir", tmp_path / "data")


def active_names(deployment, *clients):
    models, ids = deployment.models, (ensure_client(deployment.database, x) for x in clients)
    return [models.find(models.active_id(each), each).name for each in ids]


@pytest.mark.parametrize("deployment", ["sqlite"], indirect=True)
def test_the_command_loses_species_only_with_consent(deployment, command, tmp_path):
    add_trained(deployment, own_file("garden"), "own", "garden")
    assert "loses 71 species: Acer campestre" in command("activate", "own", "--dry-run").messages
    scripted = command("activate", "own")
    assert (scripted.code, "--yes" in scripted.messages) == (2, True)
    assert active_names(deployment, "garden") == ["starter"]
    said = command("activate", "own", "--yes").messages
    assert said.index("loses 71 species") < said.index("The active model is own.")

    for typed, code, name in ((b"\n", 2, "own"), (b"y\n", 0, "starter")):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, typed)
        rollback = [LEAFSET, "models", "rollback", "--data-dir", tmp_path / "data"]
        run = subprocess.run(rollback, stdin=terminal, stderr=terminal)
        assert b"loses 3 species" in os.read(keyboard, 10_000)
        os.close(keyboard)
        os.close(terminal)
        assert (run.returncode, active_names(deployment, "garden")) == (code, [name])


@pytest.mark.parametrize("deployment", ["sqlite"], indirect=True)
def test_serving_a_file_loses_no_species_but_the_starters(deployment, tmp_path):
    deployment.models.activate(deployment.models.add(own_file("all"), "trees")[0])
    (file := tmp_path / "fewer.leafset").write_bytes(own_file("all", "lobed"))
    serve = [LEAFSET, "serve", "--port", "0", "--model", file, "--data-dir", tmp_path / "data"]
    run = subprocess.run(serve, capture_output=True, timeout=120)
    assert (run.returncode, b"loses 1 species" in run.stderr) == (2, True)
    assert active_names(deployment, "default") == ["trees"]


@pytest.mark.parametrize("deployment", ["sqlite"], indirect=True)
def test_the_command_sets_what_all_start_with_or_acts_for_one_client(deployment, command, tmp_path):
    ids = [add_trained(deployment, own_file(name), "own", name) for name in ("garden", "park")]
    assert "(garden, park); give --client" in command("activate", "own").messages
    assert "no client gardn" in command("activate", "own", "--client", "gardn").messages
    said = command("activate", "own", "--client", "garden", "--yes").messages
    assert said.index("model is starter") < said.index("For the client garden, it is own")
    assert ["+", ids[0], "own"] in [x.split()[:3] for x in command("list").text.splitlines()]
    assert ids[0] not in command("list", "--client", "park").text

    file = tmp_path / "own.leafset"
    command("download", "own", "--client", "park", "-o", file)
    assert load_model(file).id == ids[1]
    (notes := tmp_path / "notes.txt").write_text("typed by hand")
    assert "is not overwritten" in command("download", "starter", "-o", notes).messages
    for arguments, names in (
        (["upload", file, "--name", "trees", "--activate"], ["own", "trees"]),
        (["activate", "starter", "--all-clients"], ["starter", "starter"]),
        (["rollback"], ["own", "trees"]),
        (["rollback", "--client", "new"], ["own", "starter"]),
    ):
        assert command(*arguments, "--yes").code == 0
        assert active_names(deployment, "garden", "new") == names


@pytest.mark.parametrize("deployment", ["sqlite"], indirect=True)
def test_an_operator_who_is_the_only_client_has_one_history(deployment, command):
    models, client_id = deployment.models, ensure_client(deployment.database, "default")
    models.activate(models.add(starter_variant("own"), "own", client_id)[0], client_id)
    for arguments, name in (
        (["activate", "starter"], "starter"),
        (["rollback"], "own"),
        (["rollback"], "starter"),
    ):
        assert f"The active model is {name}." in command(*arguments).messages
        assert active_names(deployment, "default") == [name]
