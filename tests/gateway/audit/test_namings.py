"""Slips and non-names in the audit, corrections, and files that must not give an answer away."""

import io
import zipfile

from tests.support.api import IDENTIFICATIONS, assert_problem, finished, url_of
from tests.support.audits import (
    MONITORING,
    QUEUE,
    audit_all,
    drawn_plant,
    figures,
    name_blind,
    round_leaf,
)
from tests.support.batches import results, submit_batch

SMOKE_TREE = "Cotinus coggygria"


def correct(api, plant, species, **fields):
    return api.post(f"{QUEUE}/{plant['id']}/corrections", json={"species": species, **fields})


def determined(api, plant):
    return (api.get(url_of(plant)).json()["determination"] or {}).get("species")


def test_no_slip_common_name_or_non_name_is_a_miss(embedded):
    api = embedded.new_client()
    api.put("/v1/taxonomy", content=f"name,common_name\n{SMOKE_TREE},Arbre à perruque\n")
    audit_all(api)
    plant = drawn_plant(api)
    refusal = name_blind(api, plant, "Cotinus cogygria")
    assert_problem(refusal, 422, "unconfirmed_name")
    assert SMOKE_TREE in refusal.json()["detail"]
    naming = name_blind(api, plant, "arbre a perruque").json()["naming"]
    assert (naming["species"], naming["score"]["covered"]) == (SMOKE_TREE, True)
    for words in ("don't know", "not a plant", "Coquelicot"):
        named = name_blind(api, plant := drawn_plant(api), words).json()
        assert (named["status"], named["naming"]["typed"]) == ("skipped", words)
        assert determined(api, plant) is None
    meant = name_blind(api, drawn_plant(api), "Cotinus cogygria", confirmed=True).json()
    assert meant["naming"]["score"]["known"] is False


def test_a_correction_moves_the_figures_and_the_warning_and_stays_on_the_record(service, api):
    audit_all(api)
    first, *others = plants = [drawn_plant(api) for _ in range(7)]
    assert_problem(correct(api, first, SMOKE_TREE), 409, "not_named")
    for plant in plants:
        name_blind(api, plant, "Olea europaea")
    assert api.get(MONITORING).json()["warnings"]
    assert [each["verdict"] for each in figures(api)["findings"]] == ["broken", "broken"]
    assert_problem(correct(service.new_client(), first, SMOKE_TREE), 404, "audit_not_found")

    for _ in range(2):
        naming = correct(api, first, SMOKE_TREE, reason="wrong sheet").json()["naming"]
    assert (naming["reason"], naming["score"]["covered"]) == ("wrong sheet", True)
    assert [each["species"] for each in naming["earlier"]] == ["Olea europaea"]
    assert determined(api, first) == SMOKE_TREE
    assert api.get(MONITORING).json()["warnings"] == []

    api.put(f"{url_of(others[0])}/determination", json={"species": "Acer opalus"})
    for plant in (first, others[0]):
        assert correct(api, plant, None).json()["status"] == "skipped"
    assert [determined(api, plant) for plant in (first, others[0])] == [None, "Acer opalus"]
    shown = figures(api)
    assert [shown["audit"][name] for name in ("named", "skipped", "corrected")] == [5, 2, 2]
    assert (shown["coverage"]["count"], shown["level"]) == (0, 0.95)


def test_downloads_withhold_a_plant_until_it_is_named(embedded):
    api = embedded.new_client()
    audit_all(api)
    manifest = f"path,plant_id,species\ncotinus.jpg,cotinus-1,{SMOKE_TREE}\n"
    finished(api, batch := submit_batch(api, {"cotinus.jpg": round_leaf()}, manifest))
    [plant] = results(api, batch)
    api.put(f"{url_of(plant)}/determination", json={"species": SMOKE_TREE})

    def text(url, **params):
        data = api.get(url, params=params).raise_for_status().content
        if zipfile.is_zipfile(io.BytesIO(data)):
            archive = zipfile.ZipFile(io.BytesIO(data))
            data = b"".join(map(archive.read, archive.namelist()))
        return data.decode().lower()

    for url in (f"{batch}/results", IDENTIFICATIONS):
        for format in ("csv", "xlsx", "dwca", "jsonl"):
            assert "cotinus" not in text(url, format=format)
            assert "cotinus" in text(url, format=format, blind=False)
        assert plant["id"] in text(url, format="csv")
    assert plant["id"] not in text(IDENTIFICATIONS, format="csv", q="cotinus")
    assert_problem(api.get("/v1/training-set"), 404, "nothing_determined")
    name_blind(api, plant, SMOKE_TREE)
    assert "cotinus" in text(f"{batch}/results", format="csv")
