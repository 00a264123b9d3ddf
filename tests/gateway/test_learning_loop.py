import io
import json
import zipfile
from datetime import timedelta

from leafset.datasets.reader import read_archive
from leafset.model.file import load_model
from leafset.observations.marks import Marks
from leafset_platform.db.tables import now
from tests.support.api import assert_problem, identify, leaf, post, url_of
from tests.support.command import csv_rows, leafset
from tests.support.garden import SPECIES

TRAINING_SET = "/v1/training-set"
MARKS = {"base": [0.512345, 0.9], "apex": [0.5, 0.1], "edge": [0.75, 0.5]}


def determine(api, plant, species, **shown):
    response = api.put(f"{url_of(plant)}/determination", json={"species": species, **shown})
    assert response.is_success, response.text
    return response.json()["determination"]


def test_the_training_set_holds_the_usable_leaves_of_this_clients_named_plants(service, api):
    assert_problem(api.get(TRAINING_SET), 404, "nothing_determined")
    files = [("../=a.JPG", leaf(0)), ("b.csv", leaf(1)), ("broken.jpg", b"text")]
    oak = identify(api, *files, marks=json.dumps([MARKS, None, None]), external_id="=1+1")
    novel, nameless, deleted, _undetermined = (identify(api, leaf(0)) for _ in range(4))
    failed = post(api, b"text").json()["identification"]
    names = ["quercus ILEX L.", "Planta nova", None, "Planta nova", "Planta nova"]
    for plant, name in zip((oak, novel, nameless, deleted, failed), names, strict=True):
        determine(api, plant, name)
    api.delete(url_of(deleted))

    data = api.get(TRAINING_SET).content
    leaves = read_archive(io.BytesIO(data)).leaves
    marks = Marks(*map(tuple, MARKS.values()))
    assert [(x.plant_id, x.species, x.field("family"), x.marks, x.read()) for x in leaves] == [
        (oak["id"], "Quercus ilex", "Fagaceae", marks, leaf(0)),
        (oak["id"], "Quercus ilex", "Fagaceae", None, leaf(1)),
        (novel["id"], "Planta nova", None, None, leaf(0)),
    ]
    archive = zipfile.ZipFile(io.BytesIO(data))
    assert archive.namelist()[0] == f"images/{oak['id']}/{oak['leaves'][0]['id']}.jpg"
    assert csv_rows(archive.read("manifest.csv"))[0]["external_id"] == "'=1+1"

    past, future = (str(now().date() + timedelta(days)) for days in (-2, 2))
    dated = api.get(TRAINING_SET, params={"since": past, "before": future}).content
    assert zipfile.ZipFile(io.BytesIO(dated)).read("manifest.csv") == archive.read("manifest.csv")
    for query in ({"since": future}, {"before": past}, {"batch_id": "other"}):
        assert_problem(api.get(TRAINING_SET, params=query), 404, "nothing_determined")
    assert_problem(service.new_client().get(TRAINING_SET), 404, "nothing_determined")
    assert_problem(service.new_client("identify").get(TRAINING_SET), 403, "role_forbidden")


def test_agreement_counts_answers_against_the_set_that_was_shown(service, api):
    plants = [identify(api, leaf(), confidence=0.999) for _ in range(6)]
    first, second, *_ = (each["species"] for each in plants[0]["result"]["confidence_set"])
    for plant, name in zip(plants, (first, second, "Planta nova", None, first), strict=False):
        determine(api, plant, name)
    api.delete(url_of(plants[4]))
    determine(api, post(api, b"text").json()["identification"], first)

    url = f"/v1/models/{plants[0]['model']}"
    expected = {"determined": 4, "in_set": 2, "first_choice": 1, "none_of_these": 1, "rate": 0.5}
    assert api.get(url).json()["agreement"] == expected
    listed = {each["id"]: each["agreement"] for each in api.get("/v1/models").json()["items"]}
    assert listed[plants[0]["model"]] == expected
    untouched = {**dict.fromkeys(expected, 0), "rate": None}
    assert service.new_client().get(url).json()["agreement"] == untouched
    assert service.new_client("identify").get(url).json()["agreement"] is None


def test_determinations_train_a_model_that_the_service_then_uses(embedded, garden, tmp_path):
    api = embedded.new_client("admin")

    def leaves_of(species, plant):
        return [path.read_bytes() for path in sorted((garden / species / str(plant)).iterdir())]

    for species in SPECIES.values():
        for plant in range(3):
            determine(api, identify(api, *leaves_of(species, plant)), species)
    (data := tmp_path / "determined.zip").write_bytes(api.get(TRAINING_SET).content)

    training = leafset("train", data, "-o", model := tmp_path / "learned.leafset")
    assert training.code == 0, training.messages
    learned = {(each.name, each.plants, each.leaves) for each in load_model(model).species}
    assert learned == {(species, 3, 6) for species in SPECIES.values()}
    assert "trained on all" in leafset("evaluate", data, "--model", model).messages

    uploaded = api.post("/v1/models", files={"file": model.read_bytes()}).json()
    api.post(f"/v1/models/{uploaded['id']}/activate")
    try:
        result = identify(api, *leaves_of("Acer pictum", 3))["result"]
    finally:
        api.post("/v1/models/rollback")
    assert result["model"] == uploaded["id"]
    assert result["confidence_set"][0]["species"] == "Acer pictum"
