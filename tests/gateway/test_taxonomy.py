"""A client's taxonomy: the shapes that it is sent in, and everything that follows it."""

import csv
import io
import json
import zipfile
from itertools import product

import pytest

from leafset.datasets.reader import read_archive
from leafset.errors import LeafsetError
from leafset_gateway.http.contents import ListFile
from leafset_gateway.taxonomy.bodies import read_taxa
from tests.support.api import (
    IDENTIFICATIONS,
    assert_problem,
    finished,
    identify,
    images,
    leaf,
    listed,
    url_of,
)
from tests.support.audits import round_leaf
from tests.support.batches import submit_batch
from tests.support.processes import eventually
from tests.support.receiver import run_receiver

TAXONOMY = "/v1/taxonomy"
OLD, NEW = "Cotinus coggygria", "Salisburia adiantifolia"
TAXA = [
    {"name": f"{NEW} Sm.", "taxon_id": 17, "synonyms": [OLD], "synonym_ids": ["16"]},
    {"name": "Bellis perennis", "taxon_id": "b-1", "family": "Asteraceae"},
]


@pytest.fixture
def taxa_in(tmp_path):
    def read(body):
        (path := tmp_path / "list").write_text(json.dumps(body))
        return read_taxa(ListFile("the body", path)).taxa

    return read


@pytest.mark.parametrize(
    "body",
    [
        [{"name": NEW, "taxon_id": 17, "synonyms": [OLD]}],
        {"name": NEW, "id": 17, "synonyms": OLD},
        {"taxa": [{"accepted_name": NEW, "taxonId": "17", "synonyms": [{"name": OLD}]}]},
        {"species": [{"scientificName": NEW, "id": 17.0}], "synonyms": {OLD: NEW}},
        {"names": {NEW: 17}, "synonyms": [{"synonym": OLD, "accepted": NEW}]},
        {"accepted": [NEW], "ids": {NEW: "17"}, "synonyms": {NEW: [OLD]}},
        {"taxonomy": {"items": [{"name": NEW, "id": 17}, {"name": OLD, "accepted": NEW}]}},
        {NEW: {"id": 17, "aliases": [OLD]}},
        {"17": {"name": NEW, "synonyms": [OLD]}},
        [
            {"taxonID": 17, "scientificName": NEW, "taxonomicStatus": "accepted"},
            {"taxonID": 18, "scientificName": OLD, "acceptedNameUsageID": 17},
        ],
    ],
)
def test_json_is_read_in_the_shapes_that_clients_try(taxa_in, body):
    [taxon] = taxa_in(body)
    assert (taxon.name, taxon.taxon_id, taxon.synonyms) == (NEW, "17", (OLD,))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ([{"name": OLD, "id": 1}, {"name": NEW, "id": 1}], "the id 1"),
        ([{"name": OLD, "id": 1}, {"name": OLD, "id": 2}], "two ids"),
        ({"synonyms": {OLD: NEW, NEW: OLD}}, "lead back"),
        ([{"name": OLD}, {"id": 2}], "row 2"),
        ({"taxa": []}, "no names"),
        ({"taxa": "none"}, "list"),
        ([{"colour": "green"}], "name"),
        ([7], "not 7"),
        (["a" * 300], "255"),
    ],
)
def test_contradictions_and_nonsense_are_refused(taxa_in, body, words):
    with pytest.raises(LeafsetError, match=words) as refusal:
        taxa_in(body)
    assert refusal.value.code == "invalid_taxonomy"


def test_it_is_stored_whole_or_not_at_all_and_can_be_sent_back(embedded):
    api = embedded.new_client()
    summary = api.put(TAXONOMY, json={"taxa": TAXA}).json()
    assert (summary["count"], summary["synonym_count"]) == (2, 1)
    assert summary["model"]["renamed"] == [{"name": NEW, "model_species": [OLD]}]
    stored = api.get(TAXONOMY).json()
    assert (stored["taxa"][0]["authorship"], stored["taxa"][0]["synonym_ids"]) == ("Sm.", ["16"])
    clash = [*TAXA, {"name": "Olea nova", "taxon_id": 17}]
    assert_problem(api.put(TAXONOMY, json=clash), 422, "invalid_taxonomy", "row 3", "17")
    assert_problem(api.put(TAXONOMY, content="[{"), 400, "malformed_body")
    assert api.get(TAXONOMY).json()["taxa"] == stored["taxa"]

    other = embedded.new_client()
    assert other.get(TAXONOMY).json()["taxa"] == []
    table = api.get(TAXONOMY, params={"format": "csv"}).content
    for again in ({"json": stored}, {"content": table}, {"files": {"file": ("t.csv", table)}}):
        assert other.put(TAXONOMY, **again).status_code == 200
        assert other.get(TAXONOMY).json()["taxa"] == stored["taxa"]
    for text in ("16", "cotinus coggygria L.", "salis adi"):
        found = api.get(f"{TAXONOMY}/names", params={"q": text}).json()
        assert [each["name"] for each in found["items"]] == [NEW]


def test_earlier_plants_follow_it_and_go_back_when_it_is_deleted(service, api):
    manifest = f"path,species\na.jpg,{NEW}\n"
    finished(api, batch := submit_batch(api, {"a.jpg": round_leaf()}, manifest, unknown_share=0))
    [before] = api.get(IDENTIFICATIONS).json()["items"]
    assert before["name_check"]["status"] == "unknown_to_model"

    def after_rechecking():
        eventually(lambda: not api.get(f"{TAXONOMY}/summary").json()["rechecking"], "rechecking")
        return listed(api, needs_review=True), api.get(batch).json()["review"]["needs_review"]

    api.put(TAXONOMY, json=TAXA)
    plant = api.get(url_of(before)).json()
    [first] = plant["result"]["confidence_set"]
    assert (first["species"], first["taxon_id"], first["model_species"]) == (NEW, "17", OLD)
    assert (plant["name_check"]["status"], plant["name_check"]["species"]) == ("in_set", NEW)
    assert after_rechecking() == ([], 0)
    sheet = api.get(f"{batch}/results", params={"format": "csv", "confidence": 0.9}).text
    [row] = csv.DictReader(io.StringIO(sheet))
    assert row["top_species"] == NEW
    assert (
        identify(service.new_client(), round_leaf(), unknown_share=0)["result"] == before["result"]
    )

    assert api.delete(TAXONOMY).status_code == 204
    assert api.get(IDENTIFICATIONS).json()["items"] == [before]
    assert after_rechecking() == ([before["id"]], 1)


def test_new_work_follows_it_everywhere(embedded):
    api = embedded.new_client()
    api.put(TAXONOMY, json=TAXA)
    assert api.put("/v1/checklists/park", json=[NEW]).json()["missing"] == []
    with run_receiver() as receiver:
        plant = identify(api, round_leaf(), leaf(), callback_url=receiver.url)
        assert receiver.wait_for(1).event["data"]["result"] == plant["result"]
    assert plant["leaves"][0]["result"]["confidence_set"][0]["species"] == NEW
    assert listed(api, q="salisburia") == listed(api, q="cotinus coggygria") == [plant["id"]]
    as_plantnet = api.post("/v2/identify/all?unknown_share=0", files=images(round_leaf())).json()
    assert as_plantnet["bestMatch"] == f"{NEW} Sm."
    manifest = f"path,plant_id,species\na.jpg,1,{NEW}\nb.jpg,1,{OLD}\n"
    batch = submit_batch(api, dict.fromkeys(("a.jpg", "b.jpg"), round_leaf()), manifest)
    assert finished(api, batch)["review"]["conflicting_labels"] == 0

    url = f"{url_of(plant)}/determination"
    for answer in ({"species": OLD}, {"taxon_id": 17}, {"species": "16"}):
        kept = api.put(url, json=answer | {"determined_by": " A. B. "}).json()["determination"]
        shown = [kept[name] for name in ("species", "taxon_id", "in_set", "determined_by")]
        assert shown == [NEW, "17", True, "A. B."]
    for answer in ({"taxon_id": "99"}, {"species": "99"}, {"species": OLD, "taxon_id": "99"}):
        assert_problem(api.put(url, json=answer), 422, "unknown_taxon_id", "99")
    assert_problem(
        api.put(url, json={"species": OLD, "taxon_id": "b-1"}), 422, "conflicting_answer"
    )

    api.put(url, json={"taxon_id": "b-1", "determined_by": "A. B."})
    [trained] = read_archive(io.BytesIO(api.get("/v1/training-set").content)).plants()
    fields = [trained.leaves[0].field(name) for name in ("family", "taxon_id")]
    assert (trained.species, *fields) == ("Bellis perennis", "Asteraceae", "b-1")
    exported = api.get(IDENTIFICATIONS, params={"format": "jsonl", "determined": True}).json()
    assert exported["determination"].items() >= {("taxon_id", "b-1"), ("determined_by", "A. B.")}


def test_two_of_a_sets_species_can_become_one(embedded):
    api = embedded.new_client()
    plant = identify(api, leaf(), confidence=0.999)
    names = [each["species"] for each in plant["result"]["confidence_set"]]
    assert len(names) > 1
    api.put(TAXONOMY, json={"Planta una": names})
    [merged] = api.get(url_of(plant)).json()["result"]["confidence_set"]
    assert merged["probability"] == pytest.approx(plant["result"]["set_probability"], abs=1e-4)
    eventually(lambda: not listed(api, reason="several_species"), "the filter to follow")


def test_the_models_species_and_the_plants_are_found_by_any_name_that_results_use(embedded):
    api = embedded.new_client()
    plant = identify(api, leaf())
    api.put(f"{url_of(plant)}/determination", json={"species": "Quercus ilex"})
    rows = "Quercus nova,Quercus ilex|Quercus smilax,Chêne vert"
    api.put("/v1/taxonomy", content=f"name,synonyms,common_name\n{rows}\n")
    api.put(f"{url_of(plant)}/determination", json={"species": "chene vert"})
    for name in ("Quercus nova", "Quercus smilax", "CHÊNE VERT", "Holm oak"):
        found = api.get("/v1/models/starter/species", params={"q": name}).json()
        assert (found["match"], found["rank"]) == ("Quercus ilex", "species")
        assert found["items"][0]["accepted_name"] == "Quercus nova"
        assert listed(api, q=name) == [plant["id"]]


def test_a_zipped_flora_is_read_apart_and_can_be_paged_and_searched(api):
    epithets = ["".join(letters) + "ensis" for letters in product("bcdfglmnpr", "aeiou", repeat=2)]
    rows = "".join(f"Carex {x},{at},Vignea {x}\n" for at, x in enumerate(epithets))
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("taxa.csv", f"name,taxon_id,synonyms\n{rows}")
    summary = api.put(TAXONOMY, content=packed.getvalue()).json()
    assert (summary["count"], summary["synonym_count"]) == (2500, 2500)

    pages = [api.get(TAXONOMY, params={"limit": 1001}).json()]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(api.get(TAXONOMY, params={"limit": 1001, "cursor": cursor}).json())
    taxa = [taxon for page in pages for taxon in page["taxa"]]
    assert [each["name"] for each in taxa] == [f"Carex {x}" for x in epithets]
    assert (len(pages), api.get(TAXONOMY).json()["taxa"]) == (3, taxa)
    found = api.get(f"{TAXONOMY}/names", params={"q": "rur vig", "limit": 3}).json()
    assert [each["name"] for each in found["items"]] == [f"Carex rur{x}ensis" for x in "aei"]
