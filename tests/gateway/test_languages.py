"""Common names by language, from the model and from a client's taxonomy."""

import csv
import io
from dataclasses import replace

import pytest

from leafset.model.file import load_model, model_to_bytes
from tests.support.api import IDENTIFICATIONS, assert_problem, identify, images, leaf, url_of
from tests.support.audits import round_leaf
from tests.support.receiver import run_receiver

SMOKE_TREE, FRENCH, GERMAN = "Cotinus coggygria", "Arbre à perruques", "Perückenstrauch"
ENGLISH = load_model().species_by_name[SMOKE_TREE].common_name


@pytest.fixture(scope="module")
def french_model(embedded):
    model = load_model()
    names = {"fr": (FRENCH, "Fustet")}
    species = (replace(x, common_names=names) if x.name == SMOKE_TREE else x for x in model.species)
    data = model_to_bytes(replace(model, species=tuple(species)))
    return embedded.deployment.models.add(data, "french")[0]


def called(record):
    first = record.get("result", record)["confidence_set"][0]
    return first["common_name"], first.get("common_name_language")


def test_a_record_is_in_the_language_of_its_reader_its_sender_or_the_browser(
    embedded, french_model
):
    api, browser = embedded.new_client(), {"Accept-Language": "it, fr-CH;q=0.9, en;q=0.8"}
    plant = identify(api, round_leaf(), leaf(1, "round"), model="french", headers=browser)
    assert called(plant) == called(plant["leaves"][0]) == (FRENCH, "fr")
    assert called(api.get(url_of(plant)).json()) == (ENGLISH, None)
    assert called(api.get(url_of(plant), headers={"Accept-Language": "it"}).json())[0] == ENGLISH
    assert called(api.get(url_of(plant), params={"language": "it"}).json()) == (None, None)
    assert called(api.get(IDENTIFICATIONS, headers=browser).json()["items"][0]) == (FRENCH, "fr")
    sheet = api.get(IDENTIFICATIONS, params={"format": "csv", "language": "fr"}).text
    assert [row["top_common_name"] for row in csv.DictReader(io.StringIO(sheet))] == [FRENCH]
    refused = api.get(url_of(plant), params={"language": "no such"})
    assert_problem(refused, 422, "invalid_request", "language")

    api.put("/v1/taxonomy", json=[{"name": SMOKE_TREE, "common_names": {"deu": [GERMAN]}}])
    with run_receiver() as receiver:
        sent = {"model": "french", "language": "de", "callback_url": receiver.url}
        german = identify(api, round_leaf(), headers=browser, **sent)
        assert called(german) == called(receiver.wait_for(1).event["data"]) == (GERMAN, "de")
    assert called(api.get(url_of(german), params={"language": "fr"}).json()) == (FRENCH, "fr")
    assert len(api.get(IDENTIFICATIONS, params={"max_error": 0.1}).json()["items"]) == 2


def test_species_are_found_by_a_name_in_any_language(embedded, french_model):
    api, other = embedded.new_client(), embedded.new_client()
    api.put("/v1/taxonomy", json=[{"name": SMOKE_TREE, "common_names": {"de": [GERMAN]}}])
    for text in ("fustet", "arbre perru", "peruckenstr"):
        found = api.get("/v1/models/french/species", params={"q": text, "language": "de"}).json()
        assert [(x["name"], x["common_name"]) for x in found["items"]] == [(SMOKE_TREE, GERMAN)]
    [taxon] = api.get("/v1/taxonomy/names", params={"q": "PERÜCK"}).json()["items"]
    assert taxon["common_names"] == {"de": [GERMAN]}
    model = api.get("/v1/models/french", params={"language": "fr"}).json()
    assert model["languages"] == ["de", "fr"]
    assert {each["common_name"] for each in model["species"]} == {FRENCH, None}
    other.put("/v1/taxonomy", content=api.get("/v1/taxonomy?format=csv").content)
    assert other.get("/v1/taxonomy").json()["taxa"] == [taxon]


def test_plantnet_clients_are_told_the_language_that_they_got(embedded, french_model):
    api = embedded.new_client()
    for project, lang, language, names in [
        ("french", "fr", "fr", [FRENCH, "Fustet"]),
        ("french", "de", "en", [ENGLISH]),
        ("starter", "fr", "en", [ENGLISH]),
    ]:
        query = {"lang": lang, "unknown_share": 0}
        answer = api.post(
            f"/v2/identify/{project}", params=query, files=images(round_leaf())
        ).json()
        assert answer["language"] == language
        assert answer["results"][0]["species"]["commonNames"] == names
        assert answer["confidenceSet"][0]["common_name"] == names[0]
    species = api.get("/v2/projects/french/species", params={"lang": "fr"}).json()
    assert [name for each in species for name in each["commonNames"]] == [FRENCH, "Fustet"]
