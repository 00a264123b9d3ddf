"""This build, started on what a release stored: in its data folder, and in PostgreSQL and S3."""

import shutil
from contextlib import ExitStack

import pytest

from tests.released.comparing import differences, kept
from tests.released.loading import load_as_released
from tests.released.questions import read, send
from tests.support.api import assert_problem, finished, images
from tests.support.service import connect_to, run_embedded, run_stack

SETTINGS = {"webhook_hosts": "127.0.0.1", "sweep_seconds": 0.5, "bulk_slots": 1}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def upgraded(request, release, tmp_path_factory):
    data = shutil.copytree(release / "data", tmp_path_factory.mktemp("released") / "data")
    with ExitStack() as cleanup:
        if request.param == "sqlite":
            running = run_embedded(["--require-keys"], data_dir=data, **SETTINGS)
        else:
            servers = request.getfixturevalue("servers")
            namespace = servers.new_namespace()
            load_as_released(data, connect_to(namespace))
            running = run_stack(servers, namespace=namespace, **SETTINGS)
        yield cleanup.enter_context(running)


@pytest.fixture
def then(release):
    return kept(release, "service")


@pytest.fixture
def api(upgraded, then):
    with upgraded.connect(then["keys"]["admin"]) as client:
        yield client


def test_every_record_image_model_and_secret_reads_as_it_did(api, then):
    assert differences(then["stored"], {url: read(api, url) for url in then["stored"]}) == []


def test_unfinished_work_ends_as_the_release_ended_it(api, then):
    for request in then["requests"].values():
        finished(api, request["record"])
    now = {url: read(api, url) for url in then["resumed"]}
    # A batch that was not yet unpacked makes its plants anew.
    new_ids = ("id", "identification_id")
    assert differences(then["resumed"], now, recomputed=True, free=new_ids) == []


def test_keys_keep_their_roles(upgraded, then):
    with upgraded.connect(then["keys"]["identify"]) as public:
        assert public.get("/v1/models").status_code == 200
        assert_problem(public.get("/v1/batches"), 403, "role_forbidden")
    with upgraded.connect(then["keys"]["revoked"]) as revoked:
        assert_problem(revoked.get("/v1/models"), 401, "invalid_key")


def test_a_retry_after_the_upgrade_gives_the_first_record(api, release, then):
    for name, request in then["requests"].items():
        again = send(api, release, request)
        assert again.headers.get("Location") == request["record"], f"{name}: {again.text}"
        other = {**request, "fields": {**request["fields"], "confidence": "0.55"}}
        assert_problem(send(api, release, other), 422, "idempotency_key_reused")


def test_a_stored_leaf_is_fused_with_a_new_one(api, release, then):
    url = then["requests"]["plant-spelt-out"]["record"]
    added = images((release / "leaves/lobed-1.jpg").read_bytes())
    api.post(f"{url}/leaves", files=added).raise_for_status()
    result = finished(api, url)["result"]
    assert (result["confidence_set"][0]["species"], result["leaves_used"]) == ("Quercus picta", 2)


def test_the_model_that_was_active_before_is_remembered(api):
    assert api.post("/v1/models/rollback").json()["name"] == "paper"
    assert api.post("/v1/models/garden/activate").json()["active"]


@pytest.fixture
def club(release):
    """The second client, which trained a model of its own."""
    if not (release / "second-client.json").exists():
        pytest.skip("this release had no trainings")
    return kept(release, "second-client")


def test_each_client_keeps_its_model_and_its_way_back(upgraded, api, club):
    def active(client):
        return [model["name"] for model in read(client, "/v1/models")["items"] if model["active"]]

    with upgraded.connect(club["keys"]["admin"]) as own:
        now = {url: read(own, url) for url in club["stored"]}
        # Its batch's labels agree with their group, and need no review once that is found.
        assert differences(club["stored"], now, free=("review",)) == []
        assert (active(api), active(own)) == (["garden"], ["ours"])
        assert_problem(api.get("/v1/models/ours"), 404, "model_not_found")
        earlier = [own.post("/v1/models/rollback").json()["name"] for _ in range(2)]
        assert (earlier, active(api)) == (["garden", "paper"], ["garden"])
        own.post("/v1/models/ours/activate").raise_for_status()


def test_a_stored_model_shows_volunteers_photos_by_the_rules_and_names_itself_in_an_erasure(
    upgraded, club
):
    def shown(client):
        species = read(client, "/v1/models/ours")["species"]
        pictures = {x["name"]: {url: read(client, url) for url in x["pictures"]} for x in species}
        assert all(pictures[name].items() <= own.items() for name, own in club["pictures"].items())
        return [len(pictures[name]) for name in ("Acer pictum", "Tilia picta", "Quercus picta")]

    own, public = (upgraded.connect(club["keys"][role]) for role in ("admin", "identify"))
    # One maple was deleted, only the limes have a licence, and the oaks are the base's own.
    assert (shown(own), shown(public)) == ([2, 3, 3], [0, 3, 3])
    erasure = own.delete("/v1/observers/volunteer 1").json()
    assert [model["name"] for model in erasure["models"]] == ["ours"]
    assert shown(public) == [0, 2, 3]
    assert "volunteer 1" not in public.get("/v1/models/ours").text
