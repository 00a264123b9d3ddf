"""`leafset enrich`, against a stand-in on loopback."""

from dataclasses import replace
from pathlib import Path

import pytest

from leafset.api import identify
from leafset.model.file import load_model, save_model
from leafset.model.sources import Source
from tests.released.comparing import RELEASES
from tests.support.command import leafset
from tests.support.exports import CC_BY_ND
from tests.support.stand_ins import BACKBONE, CATALOGUE_OF_LIFE, MATCH, SEARCH, Answer, col_key

OAK_NAMES = [
    *(("fra", "Chêne rare"), ("fra", "Chêne peint, Yeuse"), ("fra", "chêne peint")),
    *(("eng", "Painted oak"), ("deu", "Bunteiche"), ("", "Roble")),
]


@pytest.fixture
def output(tmp_path):
    return tmp_path / "enriched.leafset"


@pytest.fixture
def enrich(site, output):
    return lambda model, *more: leafset("enrich", model, "-o", output, "--rate", 1000, *more)


@pytest.fixture
def known(site):
    """The garden's species. Only the oak has photos."""
    site.add_species("Quercus picta", 10, vernaculars=OAK_NAMES)
    site.add_species("Salix picta", 21, accepted=("Salix nova", 20))
    site.add_species("Acer pictum", 30, only_in=CATALOGUE_OF_LIFE, vernaculars=[("fra", "Érable")])
    for key, licence in enumerate([CC_BY_ND, "", "All rights reserved"]):
        site.add_record(key, 10, licence)
    site.add_record(3, 10, basisOfRecord="PRESERVED_SPECIMEN")
    for key, observer in {4: "Ana", 5: "Ana", 6: "Ben", 7: "Cy", 100: "Di"}.items():
        site.add_record(key, 10, recordedBy=observer)


def answer(image, model):
    """Less what describes a species."""
    result = identify(image, model=model, confidence=0.99).to_dict()
    members = [(each["species"], each["probability"]) for each in result["confidence_set"]]
    return result | {"confidence_set": members, "model": None}


def test_a_model_gains_ids_names_and_credited_photos_once(
    enrich, known, site, garden_model, output
):
    finished = enrich(garden_model, "--language", "FR", "--language", "en")
    assert finished.code == 0
    assert "Salix picta: it has the details of Salix nova" in finished.messages
    assert "(no_gbif_id): Acer pictum" in finished.messages
    assert "GBIF has 3 of the 3 species: 2 with an id" in finished.messages
    before, model = load_model(garden_model), load_model(output)
    maple, oak, willow = model.species
    assert [each.gbif_id for each in model.species] == [None, "10", "20"]
    assert (oak.col_id, willow.name, willow.family) == (col_key(10), "Salix picta", "Salicaceae")
    assert oak.common_names == {
        "fr": ("Chêne peint", "Chêne rare", "Yeuse"),
        "en": ("Painted oak",),
    }
    assert (oak.common_name, maple.common_names) == ("Chêne peint", {"fr": ("Érable",)})
    assert model.pictures[oak.name][:3] == before.pictures[oak.name]
    credits = [Source(f"Creator {key}", "CC BY 4.0") for key in (4, 6, 7)]
    assert model.picture_credits == {oak.name: (None, None, None, *credits)}
    assert [path.name for path in output.parent.iterdir()] == [output.name]

    site.requests.clear()
    assert enrich(output, "--language", "fr,en").code == 0
    assert (load_model(output).id, site.asked("/photos")) == (model.id, [])


@pytest.mark.parametrize(
    "source", [Path("starter"), RELEASES[0] / "default.leafset"], ids=["starter", "old"]
)
def test_any_model_answers_as_before(source, enrich, site, garden, output):
    before = load_model(source)
    for number, each in enumerate(before.species[:5], 10):
        site.add_species(each.name, number, family="Pictaceae")
    enrich(source, "--no-pictures")
    model, image = load_model(output), garden / "Quercus picta" / "0" / "0.jpg"
    assert (model.species[0].gbif_id, model.is_starter) == ("10", before.is_starter)
    assert answer(image, model) == answer(image, before)
    assert not site.asked(SEARCH)


def test_a_service_shows_what_was_added(enrich, known, embedded, garden_model, output):
    enrich(garden_model)
    embedded.deployment.models.add(output.read_bytes(), "enriched")
    with embedded.new_client() as api:
        oak = api.get("/v1/models/enriched").json()["species"][1]
        assert api.get(oak["pictures"][-1]).headers["content-type"] == "image/jpeg"
        listed = api.get("/v2/projects/enriched/species", params={"lang": "de"}).json()[1]
    assert oak["picture_credits"][-1] == {
        "credit": "Creator 7",
        "licence": "CC BY 4.0",
        "licence_url": "https://creativecommons.org/licenses/by/4.0/",
    }
    assert (listed["gbifId"], listed["commonNames"]) == (10, ["Bunteiche"])


def test_new_families_are_shown_and_decide_nothing(enrich, site, garden, garden_model, output):
    before = load_model(garden_model)
    names = ["Alia picta", "Bina picta", "Cura picta"]
    pairs = zip(before.species, names, strict=True)
    species = tuple(replace(each, name=name, family=None) for each, name in pairs)
    save_model(before := replace(before, species=species, pictures={}, outlines={}), output)
    for number, name in enumerate(names, 10):
        site.add_species(name, number, family="Pictaceae")
    assert enrich(output).code == 0
    model, image = load_model(output), garden / "Quercus picta" / "0" / "0.jpg"
    assert {each.family for each in model.species} == {"Pictaceae"}
    assert repr(model.lineage) == repr(before.lineage)
    assert answer(image, model) == answer(image, before)


def test_ids_are_numbers_of_one_species_each(enrich, site, garden_model, output):
    model = load_model(garden_model)
    own = zip(model.species, ["77", "72PQL", None], strict=True)
    save_model(replace(model, species=tuple(replace(x, gbif_id=key) for x, key in own)), output)
    site.add_species("Acer pictum", 30)
    site.add_species("Quercus picta", 10)
    site.add_species("Salix picta", 21, accepted=("Quercus picta", 10))
    enrich(output)
    assert [each.gbif_id for each in load_model(output).species] == ["77", "10", "21"]


def test_a_run_goes_on_where_an_outage_stopped_it(enrich, known, site, garden_model, output):
    site.script[SEARCH] = [None, None, Answer(503, headers=(("Retry-After", "3600"),))]
    site.script["/photos/4/medium.jpg"] = [Answer(429), None]
    stopped = enrich(garden_model)
    assert (stopped.code, output.exists()) == (2, False)
    assert "Run the same command again" in stopped.messages
    site.requests.clear()
    assert enrich(garden_model).code == 0
    assert (site.asked(MATCH), site.asked("/photos"), len(site.asked(SEARCH))) == ([], [], 1)
    assert len(load_model(output).pictures["Quercus picta"]) == 6


def test_what_gbif_lacks_or_refuses_costs_nothing_else(enrich, known, site, garden_model, output):
    del site.names[CATALOGUE_OF_LIFE]["Salix picta"], site.names[BACKBONE]["Salix picta"]
    site.vernaculars.clear()
    site.script["/photos/4/medium.jpg"] = [Answer(200, b"<html>")]
    site.script["/photos/4/original.jpg"] = [Answer(404)]
    finished = enrich(garden_model)
    assert finished.code == 1
    assert "(not_matched): Salix picta" in finished.messages and "(dead_link)" in finished.messages
    model = load_model(output)
    assert (model.species[1].gbif_id, len(model.pictures["Quercus picta"])) == ("10", 6)


def test_mistakes_are_refused_and_nothing_is_written(enrich, site, garden_model, output):
    assert "takes a code such as fr" in enrich(garden_model, "--language", "no such").error
    assert "must start with http" in enrich(garden_model, "--gbif-url", "gbif").error
    assert not site.requests
    assert "404 Not Found" in enrich(garden_model, "--gbif-url", f"{site.url}/elsewhere").messages
    assert "GBIF gave nothing" in enrich(garden_model).messages
    assert not [*output.parent.iterdir()]
    output.write_text("notes")
    assert "is not overwritten" in enrich(garden_model).error
