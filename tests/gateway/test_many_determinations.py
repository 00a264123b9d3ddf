"""Many answers in one request, as JSON or as a spreadsheet."""

import csv
import io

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
from tests.support.batches import results, submit_batch

MANY = "/v1/determinations"
FILES = {f"Box 1/{name}.JPG": b"text" for name in "abcdé"}
MANIFEST = "path,plant_id\n" + "".join(f"{path},H-{at}\n" for at, path in enumerate(FILES, 1))


def collection(api):
    return finished(api, submit_batch(api, FILES, MANIFEST))["id"]


def outcomes(report):
    return [(row["row"], (row["error"] or {}).get("code", row["status"])) for row in report["rows"]]


def test_a_sheet_is_reported_row_by_row_and_its_sound_rows_are_recorded(api):
    first, _ = collection(api), collection(api)
    api.put("/v1/taxonomy", json={"Bellis perennis": 5})
    sheet = (
        "Names from the spring\n\nPlant ID;File;Species;Taxon ID;Determined by\n"
        "h-1;;quercus ilex L.;;C. D.\n"
        ";C:\\scans\\Box 1\\b.jpg;;5;\n"
        "H-3;;Acer opalus;;\nH-3;;Acer campestre;;\n"
        "H-4;;;404;\nH-9;;Acer opalus;;\n"
        ";é.JPG;none of these;;\nH-1;;Quercus ilex;;\n"
    ).encode("windows-1252")
    expected = [
        *((4, "recorded"), (5, "recorded"), (6, "conflicting_rows"), (7, "conflicting_rows")),
        *((8, "unknown_taxon_id"), (9, "identification_not_found"), (10, "recorded")),
        (11, "unchanged"),
    ]

    def send(**params):
        return api.post(MANY, files={"file": ("names.csv", sheet)}, params=params).json()

    assert outcomes(send())[0] == (4, "ambiguous_plant")
    assert outcomes(send(batch_id=first, dry_run=True)) == expected
    assert listed(api, determined=True) == []
    assert outcomes(send(batch_id=first, determined_by="A. B.")) == expected
    kept = api.get(IDENTIFICATIONS, params={"determined": True, "order": "oldest"}).json()["items"]
    assert [
        (plant["external_id"], *map(plant["determination"].get, ("species", "determined_by")))
        for plant in kept
    ] == [
        ("H-1", "Quercus ilex", "C. D."),
        ("H-2", "Bellis perennis", "A. B."),
        ("H-5", None, "A. B."),
    ]
    again = send(batch_id=first)
    assert (again["recorded"], again["unchanged"], again["failed"]) == (0, 4, 4)


def test_slips_in_a_sheet_are_not_taken_for_species(embedded):
    api = embedded.new_client()
    collection(api)

    def report(*names):
        rows = "".join(f"H-{at}\t{name}\n" for at, name in enumerate(names, 1))
        return api.post(MANY, content=f"plant_id\tspecies\n{rows}").json()

    refused = report("#NV", "idem", "Q. ilex", "\N{DITTO MARK}", "TRUE")
    assert outcomes(refused) == [(row, "not_a_name") for row in range(2, 7)]
    rows = report("Quercus ilx", "Carex sp. 2", "Holm oak", "indet.", "#REF!")["rows"]
    assert [row["warning"] and row["warning"]["message"] for row in rows] == [
        "the model lacks this name; is it Quercus ilex?",
        "the model lacks this name",
        None,
    ]
    assert len(listed(api, determined=True)) == 3


def test_json_rows_fail_alone_and_reach_no_other_clients_plants(embedded):
    api, theirs = embedded.new_client(), identify(embedded.new_client(), leaf())
    plant = identify(api, leaf(), external_id="7")
    rows = [
        {"id": theirs["id"], "species": "Acer opalus"},
        {"external_id": 7, "species": "Acer opalus"},
        {"id": plant["id"], "specis": "Acer opalus"},
        {"species": "Acer opalus"},
        "Acer opalus",
    ]
    report = api.post(MANY, json={"determinations": rows, "determined_by": "A. B."}).json()
    assert [outcome for _, outcome in outcomes(report)] == [
        *("identification_not_found", "recorded", *["invalid_request"] * 3)
    ]
    [row] = api.post(MANY, json=[{"id": plant["id"], "species": "Olea europaea"}]).json()["rows"]
    assert (row["status"], row["previous_species"]) == ("replaced", "Acer opalus")
    assert_problem(api.post(MANY, json={"species": "x"}), 422, "invalid_determinations")
    assert_problem(api.post(MANY, json=rows[:1] * 5001), 413, "too_many_entries")
    sheet = "plant_id,species\n" + "7,\n" * 100_001
    assert_problem(api.post(MANY, content=sheet), 413, "too_many_entries", "takes 5,000")
    # Without a taxonomy too, an id is never stored as a name.
    [row] = api.post(MANY, json=[{"id": plant["id"], "species": "123456789"}]).json()["rows"]
    assert row["error"]["code"] == "unknown_taxon_id"


def test_exported_results_can_be_filled_in_and_sent_back(embedded):
    api = embedded.new_client()
    url = f"/v1/batches/{collection(api)}"
    exported = api.get(f"{url}/results", params={"format": "csv"}).content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(exported)))
    rows[1] |= {"determined_species": "Acer opalus", "determined_by": "A. B."}
    writer = csv.DictWriter(filled := io.StringIO(), rows[0])
    writer.writeheader()
    writer.writerows(rows)
    assert outcomes(api.post(MANY, content=filled.getvalue()).json()) == [(3, "recorded")]
    assert results(api, url)[1]["determination"]["determined_by"] == "A. B."
    for format in ("csv", "xlsx"):
        unedited = api.get(f"{url}/results", params={"format": format}).content
        [(_, outcome)] = outcomes(api.post(MANY, content=unedited).json())
        assert outcome == "unchanged"


def names(api):
    plants = api.get(IDENTIFICATIONS, params={"order": "oldest"}).json()["items"]
    return [(plant["determination"] or {}).get("species") for plant in plants]


def test_doubts_are_kept_and_superseded_doubtful_and_chosen_rows_are_skipped(embedded):
    api = embedded.new_client()
    collection(api)
    sheet = (
        "plant_id,species,identificationQualifier,identificationIsCurrent\n"
        "H-1,Acer opalus,,0\nH-1,Quercus ilex,,1\nH-2,Quercus ilex,cf.,1\n"
        "H-3,Quercus ilx,,1\nH-4,don't know,,1\nH-5,Acer opalus,,1\n"
    )
    report = api.post(MANY, content=sheet, params={"skip_doubtful": True, "skip_rows": "7"}).json()
    assert [(row["row"], row["reason"]["code"]) for row in report["skipped_rows"]] == [
        *((2, "superseded"), (4, "doubtful_name"), (5, "new_name"), (6, "not_a_name")),
        (7, "skipped"),
    ]
    assert names(api) == ["Quercus ilex", None, None, None, None]
    api.post(MANY, content=sheet)
    assert names(api)[1] == "Quercus cf. ilex"

    two = "plant_id,species,May\nH-4,Acer opalus,Quercus ilex\n"
    assert_problem(refusal := api.post(MANY, content=two), 422, "ambiguous_column", "May")
    assert refusal.json()["columns"] == ["plant_id", "species", "May"]
    report = api.post(MANY, content=two, params={"name_column": "may"}).json()
    assert (report["name_column"], names(api)[3]) == ("May", "Quercus ilex")


def test_an_upload_is_undone_but_for_answers_that_came_later(service, api):
    collection(api)
    plants = api.get(IDENTIFICATIONS, params={"order": "oldest"}).json()["items"]
    first, _, third, *_ = (f"{url_of(plant)}/determination" for plant in plants)
    typed = api.put(first, json={"species": "Carex sp. 2", "determined_by": "A. B."}).json()
    api.put(third, json={"species": "Acer opalus"})
    sheet = "plant_id,species\n" + "".join(f"H-{at},Quercus ilex\n" for at in (1, 2, 3))
    upload_id = api.post(MANY, files={"file": ("may.csv", sheet)}).json()["upload_id"]
    assert api.post(MANY, content=sheet).json()["upload_id"] is None
    api.put(third, json={"species": "Olea europaea"})
    [upload] = api.get(f"{MANY}/uploads").json()["items"]
    assert (upload["id"], upload["name"], upload["plants"]) == (upload_id, "may.csv", 3)

    undo = f"{MANY}/uploads/{upload_id}/undo"
    assert_problem(service.new_client().post(undo), 404, "upload_not_found")
    assert api.post(undo).json() == {"restored": 2, "kept": 1}
    assert names(api)[:3] == ["Carex sp. 2", None, "Olea europaea"]
    assert api.get(url_of(typed)).json()["determination"] == typed["determination"]
    assert (listed(api, q="carex"), listed(api, q="ilex")) == ([typed["id"]], [])
    assert_problem(api.post(undo), 404, "upload_not_found")
    assert api.post(f"{third}/undo").json()["determination"]["species"] == "Acer opalus"


def test_undo_brings_back_the_name_before_and_a_non_name_replaces_none(api):
    plant = identify(api, leaf())
    url = f"{url_of(plant)}/determination"
    for species in ("Carex sp. 2", "Quercus ilex", "Quercus ilex", "don't know"):
        latest = api.put(url, json={"species": species}).json()["determination"]
    assert latest["species"] == "Quercus ilex"
    seen = {"determined_at": latest["determined_at"]}
    assert api.post(f"{url}/undo", params=seen).json()["determination"]["typed"] == "Carex sp. 2"
    assert_problem(api.post(f"{url}/undo", params=seen), 409, "determination_changed")

    api.put(url, json={"species": "Quercus ilex"})
    api.post(f"{url_of(plant)}/leaves", files=images(leaf(1)))
    undone = api.post(f"{url}/undo").json()
    assert undone["determination"] is None
    assert undone["previous_determination"]["species"] == "Carex sp. 2"
    assert api.post(f"{url}/undo").json()["previous_determination"] is None
