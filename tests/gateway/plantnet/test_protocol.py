import io
import json
from dataclasses import replace

import pytest
from PIL import Image
from skimage.data import astronaut

from leafset.model.file import load_model, model_to_bytes
from leafset_gateway.plantnet.organs import ORGANS
from tests.support.api import IDENTIFICATIONS, leaf


@pytest.fixture(scope="module")
def garden_project(embedded, garden_model):
    """The drawn species, with every field that the protocol shows known for the oak."""
    model = load_model(garden_model)
    known = {"family": "Fagaceae", "common_name": "Painted oak", "authorship": "L.", "gbif_id": "7"}
    species = [replace(s, **known) if s.genus == "Quercus" else s for s in model.species]
    species[0] = replace(species[0], gbif_id="72PQL")
    data = model_to_bytes(replace(model, species=tuple(species)))
    return embedded.deployment.models.add(data, "painted")[0]


@pytest.fixture(scope="module")
def oak(garden):
    return (garden / "Quercus picta" / "0" / "0.jpg").read_bytes()


def ask(service, *files, project="all", organs=(), **query):
    parts = [("images", ("blob", data, "application/octet-stream")) for data in files]
    with service.connect() as client:
        return client.post(
            f"/v2/identify/{project}",
            params={name.replace("_", "-"): value for name, value in query.items()},
            files=parts or [("other", (None, "text"))],
            data={"organs": list(organs)},
        )


def test_a_key_that_is_no_number_is_not_given_as_gbifs_id(embedded, garden, garden_project):
    maple = (garden / "Acer pictum" / "0" / "0.jpg").read_bytes()
    first = ask(embedded, maple, project="painted", no_reject=True).json()["results"][0]
    assert (first["species"]["scientificName"], first["gbif"]) == ("Acer pictum", None)


def assert_error(response, status, phrase, words):
    assert response.headers["Content-Type"] == "application/json"
    assert response.status_code == status, response.text
    error = response.json()
    assert words in error.pop("message")
    assert error == {"statusCode": status, "error": phrase}


def picture(image):
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def taxon(name, authorship=""):
    return {
        "scientificNameWithoutAuthor": name,
        "scientificNameAuthorship": authorship,
        "scientificName": f"{name} {authorship}".strip(),
    }


def test_the_answer_has_the_protocols_fields(embedded, garden_project, oak):
    response = ask(embedded, oak, project="painted", lang="fr", include_related_images="true")
    answer = response.json()
    assert len(answer["query"].pop("images")) == 1
    assert answer["query"] == {
        "project": "painted",
        "organs": ["auto"],
        "includeRelatedImages": True,
        "noReject": False,
    }
    assert not answer["calibrated"] and answer["confidenceSet"][0]["probability"] > 0.9
    assert answer["results"][0] == {
        "score": 0.5,
        "species": {
            **taxon("Quercus picta", "L."),
            "genus": taxon("Quercus"),
            "family": taxon("Fagaceae"),
            "commonNames": ["Painted oak"],
        },
        "gbif": {"id": "7"},
        "images": [],
    }
    assert (answer["bestMatch"], answer["language"]) == ("Quercus picta L.", "en")
    assert (answer["preferedReferential"], answer["version"]) == ("painted", garden_project)
    assert answer["remainingIdentificationRequests"] > 0


def test_a_public_key_gets_the_whole_set_beside_short_results_and_is_never_logged(service):
    key = service.new_key("identify")
    query = {"api_key": key, "nb_results": 1, "no_reject": "true", "confidence": 0.999}
    answer = ask(service, leaf(0), leaf(1), **query).json()
    record = service.connect(key).get(f"{IDENTIFICATIONS}/{answer['identificationId']}").json()
    assert answer["confidenceSet"] == record["result"]["confidence_set"]
    assert len(answer["confidenceSet"]) > len(answer["results"]) == 1
    refusal = ask(service, leaf(), api_key=key, nb_results=0)
    assert_error(refusal, 400, "Bad Request", "nb-results")
    assert key not in refusal.text + json.dumps(service.log_entries())


def test_only_leaves_are_identified(embedded, garden_project, oak):
    answer = ask(embedded, b"a flower", oak, project="painted", organs=["flower", "leaf"]).json()
    assert answer["query"]["organs"] == ["flower", "leaf"]
    assert answer["warnings"][-1]["code"] == "organ_ignored"
    assert "leaf_failed" not in json.dumps(answer["warnings"])
    refusal = ask(embedded, oak, oak, organs=["bark", "fruit"])
    assert_error(refusal, 400, "Bad Request", "only leaves are identified")


def test_an_unfamiliar_image_is_not_found_unless_no_reject(embedded):
    portrait = picture(Image.fromarray(astronaut()))
    assert_error(ask(embedded, portrait), 404, "Not Found", "Species not found")
    answer = ask(embedded, portrait, no_reject="true").json()
    assert (answer["unfamiliar"], answer["calibrated"]) == (True, False)
    assert answer["results"][0]["score"] <= 0.1 and answer["bestMatch"].startswith("cf. ")
    blank = picture(Image.new("RGB", (300, 300), "white"))
    assert_error(ask(embedded, blank), 404, "Not Found", "Species not found")


def test_every_refusal_has_the_protocols_shape(embedded):
    assert_error(ask(embedded), 400, "Bad Request", "images")
    assert_error(ask(embedded, *[leaf()] * 6), 400, "Bad Request", "at most 5")
    assert_error(ask(embedded, b"text"), 400, "Bad Request", "blob")
    assert_error(ask(embedded, leaf(), organs=["leaf", "leaf"]), 400, "Bad Request", "organs")
    assert_error(ask(embedded, leaf(), organs=["root"]), 400, "Bad Request", "organs")
    assert_error(ask(embedded, leaf(), project="moon"), 404, "Not Found", "Project not found")
    client = embedded.connect()
    assert_error(client.post("/v2/identify/all"), 415, "Unsupported Media Type", "multipart")
    assert_error(client.get("/v2/identify/all"), 405, "Method Not Allowed", "image URLs")
    foreign = client.get("/v2/projects", headers={"Origin": "https://example.org"})
    assert_error(foreign, 403, "Forbidden", "Origin")


def test_keys_are_required_unless_the_service_has_none(stack, embedded):
    def projects(service, key):
        return service.connect().get("/v2/projects", params={"api-key": key})

    assert_error(projects(stack, ""), 401, "Unauthorized", "api-key")
    assert_error(projects(stack, "2b10another"), 401, "Unauthorized", "api-key")
    assert stack.new_client("identify").get("/v2/projects").is_success
    assert projects(embedded, "2b10another").is_success
    assert_error(projects(embedded, "leafset_0_0"), 401, "Unauthorized", "api-key")


def test_projects_are_the_active_model_and_each_by_name(embedded, garden_project):
    projects = {each["id"]: each for each in embedded.connect().get("/v2/projects").json()}
    models = embedded.deployment.models
    assert projects["all"]["title"] == models.find(models.active_id()).name
    assert projects["painted"]["speciesCount"] == 3


def test_the_decision_is_added_as_v1_gives_it(embedded, garden_project, oak):
    answer = ask(embedded, oak, project="painted").json()
    url = f"/v1/identifications/{answer['identificationId']}"
    result = embedded.connect().get(url).json()["result"]
    added = [answer[name] for name in ("otherSpecies", "decision", "reviewReasons")]
    assert added == [result[name] for name in ("other_species", "decision", "review_reasons")]
    options = {"unknown_share": 0.3, "max_error": 0.2}
    told = embedded.connect().post("/v2/identify/painted", params=options, files={"images": oak})
    assert (told.json()["unknownShare"], told.json()["maxError"]) == (0.3, 0.2)


def test_every_organ_of_the_protocol_is_accepted(embedded):
    others = [organ for organ in ORGANS if organ not in ("auto", "leaf", "scan", "branch")]
    for unseen in (others[:4], others[4:8], others[8:]):
        files = [leaf(), *[b"never opened"] * len(unseen)]
        answer = ask(embedded, *files, organs=["scan", *unseen], no_reject="true").json()
        assert answer["query"]["organs"] == ["scan", *unseen]
        assert [each["code"] for each in answer["warnings"]].count("organ_ignored") == len(unseen)
    answer = ask(embedded, leaf(0), leaf(1), organs=["", "Branch"], no_reject="true").json()
    record = embedded.connect().get(f"{IDENTIFICATIONS}/{answer['identificationId']}").json()
    assert answer["query"]["organs"] == ["auto", "branch"]
    assert [each["organ"] for each in record["leaves"]] == [None, "leaf"]
    for organ in ("sheet", "seed", "drawing"):
        answer = ask(embedded, leaf(), organs=[organ], no_reject="true").json()
        assert (answer["calibrated"], answer["decision"]) == (False, "review")


def test_a_place_is_kept_and_a_field_that_is_none_is_only_warned_of(embedded):
    api, files = embedded.new_client(), {"images": leaf()}
    url = "/v2/identify/k-world-flora?no-reject=true"
    answer = api.post(url, files=files, data={"latitude": "43.6", "longitude": "3.9"}).json()
    assert api.get(f"{IDENTIFICATIONS}/{answer['identificationId']}").json()["latitude"] == 43.6
    answer = api.post(url, files=files, data={"date": "soon"}).json()
    assert answer["warnings"][-1]["code"] == "invalid_date"


def test_a_checklist_is_a_project_of_its_client(embedded):
    names = ["Olea europaea", "Quercus ilex", "Nonesuchia ficta"]
    owner = embedded.new_client(client="garrigue-survey")
    assert owner.put("/v1/checklists/garrigue", json=names).is_success
    public = embedded.new_client("identify", "garrigue-survey")
    projects = {each["id"]: each for each in public.get("/v2/projects").json()}
    species = public.get("/v2/projects/garrigue/species").json()
    assert [each["scientificNameWithoutAuthor"] for each in species] == names[:2]
    assert projects["garrigue"]["speciesCount"] == 2
    answer = public.post("/v2/identify/garrigue?no-reject=true", files={"images": leaf()}).json()
    assert {each["species"] for each in answer["confidenceSet"]} <= set(names[:2])
    assert answer["preferedReferential"] == "garrigue"
    stranger = embedded.new_client().get("/v2/projects/garrigue/species")
    assert_error(stranger, 404, "Not Found", "Project not found")


def test_the_read_only_routes(embedded, garden_project):
    api = embedded.new_client("identify")

    def names(route, **query):
        return [each["scientificNameWithoutAuthor"] for each in api.get(route, params=query).json()]

    everything = names("/v2/species", lang="en", pageSize=2)
    assert everything == names("/v2/projects/all/species") == sorted(everything)
    assert len(everything) == api.get("/v2/projects").json()[0]["speciesCount"]
    assert names("/v2/species", page=2, pageSize=3) == everything[3:6]
    assert names("/v2/species", page=10**30, pageSize=3) == []
    assert api.get("/v2/projects/painted/species", params={"prefix": "quer"}).json() == [
        {
            **taxon("Quercus picta", "L."),
            **{"id": "Quercus picta", "genus": "Quercus", "family": "Fagaceae", "gbifId": 7},
            **{"commonNames": ["Painted oak"], "powoId": None, "iucnCategory": None},
        }
    ]
    assert api.get("/v2/languages").json() == ["en"]
    assert api.get("/v2/_status").json() == {"status": "ok"}
    assert api.get("/v2/quota/daily").json()["quota"]["identify"]["remaining"] > 0
