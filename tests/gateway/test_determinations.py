"""A person's answers: what is kept of them, and how long they hold."""

import io
import json

import pytest

from leafset.datasets.reader import read_archive
from tests.support.api import (
    IDENTIFICATIONS,
    assert_problem,
    finished,
    identify,
    images,
    leaf,
    listed,
    post,
    url_of,
)
from tests.support.batches import results, submit_batch

TRAINING_SET = "/v1/training-set"
MARKS = {"base": [0.5, 0.9], "apex": [0.5, 0.1], "edge": [0.8, 0.5]}


@pytest.fixture
def page(embedded):
    with embedded.new_client() as client:
        yield client


def determine(api, plant, **answer):
    return api.put(f"{url_of(plant)}/determination", json=answer)


def test_a_change_to_the_leaves_reopens_a_determination(api):
    plant = identify(api, leaf())
    leaves = f"{url_of(plant)}/leaves"
    first = f"{leaves}/{plant['leaves'][0]['id']}"
    for change in (
        lambda: api.post(leaves, files=images(leaf(1))),
        lambda: api.patch(first, json={"marks": MARKS}),
        lambda: api.delete(first),
    ):
        judged = determine(api, plant, species="Quercus ilex").json()
        assert (judged["needs_review"], judged["previous_determination"]) == (False, None)
        assert api.get(TRAINING_SET).status_code == 200
        changed = change().json()
        assert (changed["determination"], changed["needs_review"]) == (None, True)
        assert changed["previous_determination"] == judged["determination"]
        assert "reopened" in changed["reasons"]
        assert listed(api, needs_review=True, reason="reopened", determined=False) == [plant["id"]]
        assert_problem(api.get(TRAINING_SET), 404, "nothing_determined")
    exported = api.get(IDENTIFICATIONS, params={"format": "jsonl"}).json()
    assert ("determination" in exported, exported["warnings"][-1]["code"]) == (False, "reopened")
    assert api.get(f"/v1/models/{plant['model']}").json()["agreement"]["determined"] == 0


def test_a_determination_can_be_withdrawn_by_its_own_client(service, api):
    plant = post(api, b"text").json()["identification"]
    url = f"{url_of(plant)}/determination"
    determine(api, plant, species="Planta nova")
    assert_problem(service.new_client().delete(url), 404, "identification_not_found")
    for _ in range(2):
        after = api.delete(url).json()
        assert after == plant | {"updated_at": after["updated_at"]}
    assert listed(api, determined=True) == listed(api, q="nova") == []


def test_what_was_typed_is_kept(page):
    plant = post(page, b"text").json()["identification"]
    for typed, species in {
        "quercus ILEX L.": "Quercus ilex",
        "Platanus × hispanica": "Platanus x hispanica",
        "Pubescent Oak": "Quercus pubescens",
        "small-leaved lime": "Tilia cordata",
        "bellis perennis L.": "Bellis perennis",
        "Quercus ilex subsp. ballota": "Quercus ilex subsp. ballota",
        **{text: text for text in ("Quercus robur?", "Quercus cf. ilex", "Holm Oak?")},
        **{text: text for text in ("Quercus ilx", "Downy Oak", "Rubus fruticosus agg.")},
    }.items():
        kept = determine(page, plant, species=typed).json()["determination"]
        assert (kept["typed"], kept["species"]) == (typed, species)


def test_a_subspecies_is_in_the_set_of_its_species(page):
    plant = identify(page, leaf())
    first = plant["result"]["confidence_set"][0]["species"]
    answer = determine(page, plant, species=f"{first} subsp. minor").json()
    assert answer["determination"]["in_set"]


def test_the_label_can_be_confirmed(page):
    manifest = "path,species\na.jpg,Ficus carica L.\nb.jpg,\n"
    finished(page, url := submit_batch(page, {"a.jpg": leaf(), "b.jpg": b"text"}, manifest))
    labelled, bare = results(page, url)
    kept = determine(page, labelled, label_is_right=True).json()["determination"]
    assert (kept["species"], kept["label_confirmed"]) == ("Ficus carica", True)
    other = determine(page, labelled, species="Olea europaea").json()["determination"]
    assert not other["label_confirmed"]
    assert_problem(determine(page, bare, label_is_right=True), 409, "no_label")
    for unclear in ({}, {"species": None, "label_is_right": True}):
        assert_problem(determine(page, labelled, **unclear), 422, "invalid_request", "either")


def test_the_training_set_keeps_the_users_columns_and_they_do_not_change_the_answer(page):
    manifest = (
        "file,Scientific name,Genus,identificationQualifier,Family,Locality\n"
        "a.jpg,Acer opalus,Acer,cf.,Sapindaceae,Sète\n"
    )
    finished(page, url := submit_batch(page, {"a.jpg": leaf()}, manifest))
    determine(page, results(page, url)[0], species="Platanus × hispanica")
    alone = identify(page, leaf(1), metadata='{"site": "Nîmes"}')
    determine(page, alone, species="Quercus robur?")

    corrected, doubted = read_archive(io.BytesIO(page.get(TRAINING_SET).content)).plants()
    assert (corrected.species, doubted.species) == ("Platanus x hispanica", "Quercus robur?")
    assert corrected.leaves[0].field("family") == "Platanaceae"
    own = ("Scientific name", "original_Family", "Locality")
    assert [corrected.columns[name] for name in own] == ["Acer opalus", "Sapindaceae", "Sète"]
    assert json.loads(doubted.columns["metadata"]) == {"site": "Nîmes"}


def test_adding_a_leaf_again_with_its_key_adds_it_once(api):
    once = {"Idempotency-Key": "once"}
    plant = identify(api, leaf(), headers=once)
    url = f"{url_of(plant)}/leaves"
    first = api.post(url, files=images(leaf(1)), headers=once).json()
    judged = determine(api, plant, species="Olea europaea").json()
    assert api.post(url, files=images(leaf(1)), headers=once).json() == judged
    assert (len(first["leaves"]), judged["revision"]) == (2, 2)
    changed = api.post(url, files=images(leaf(2)), headers=once)
    assert_problem(changed, 422, "idempotency_key_reused")
