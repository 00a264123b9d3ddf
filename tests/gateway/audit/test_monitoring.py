"""The figures, the warning and the metrics, and whose they are."""

import re
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support.api import identify, url_of
from tests.support.audits import MONITORING, audit_all, drawn_plant, name_blind, round_leaf

ALERTS = Path(__file__).parents[3] / "deploy/alerts.yml"


def metrics(response):
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
    }


def test_misses_raise_a_warning_for_their_client_alone(service, api):
    audit_all(api)
    for number in range(9):
        assert bool(api.get(MONITORING).json()["warnings"]) == (number >= 7)
        plant = drawn_plant(api)
        name_blind(api, plant, "Olea europaea")
    assert plant["result"]["decision"] == "accept"

    shown, model = api.get(MONITORING).json(), plant["model"]
    assert [(each["promise"], each["model"]) for each in shown["warnings"]] == [
        ("coverage", model),
        ("accept_error", model),
    ]
    [month] = shown["months"]
    assert (month["month"], month["model"]) == (plant["created_at"][:7], model)
    assert (month["level"], month["max_error"]) == (0.95, 0.05)
    rates = [month[name]["share"] for name in ("coverage", "accept_error", "accept_rate")]
    assert rates == [0, 1, 1]
    assert 0.29 < month["coverage"]["interval"][1] < 0.31
    assert (month["estimated_unknown_share"], month["assumed_unknown_share"]) == (None, 0)
    drawn_plant(api)
    # Neither a second answer nor retention rewrites the past.
    api.patch(url_of(plant), json={"observer": "A"}).raise_for_status()
    api.delete(url_of(plant)).raise_for_status()
    [month] = api.get(MONITORING).json()["months"]
    assert (month["accept_rate"]["of"], bool(month["unknown_share_interval"])) == (10, True)

    own = metrics(api.get(f"{MONITORING}/metrics"))
    assert own["leafset_promise_broken", model, "coverage"] == 1
    assert own["leafset_assumed_unknown_share", model] == 0
    assert own["leafset_audit_failures_total", model, "accept_error"] == 9
    assert own["leafset_audit_plants", model, "waiting"] == 1
    everyones = metrics(api.get("/metrics"))
    assert everyones["leafset_promise_broken", model, "accept_error"] >= 1
    watched = set(re.findall(r"leafset_\w+", ALERTS.read_text()))
    assert {"leafset_promise_broken"} <= watched <= {name for name, *_ in everyones}
    assert api.get("/v1/me").json()["client"] not in api.get("/metrics").text

    stranger = service.new_client()
    theirs = stranger.get(MONITORING).json()
    assert theirs["warnings"] == theirs["months"] == theirs["missing_names"] == []
    assert metrics(stranger.get(f"{MONITORING}/metrics")) == {}


def test_the_commonest_names_that_the_model_lacks_are_listed(embedded):
    api = embedded.new_client()
    names = ["Bellis perennis", "Aria edulis", "Aria nivea", "Olea europaea", "Carex", None]
    for species in names:
        api.put(f"{url_of(identify(api, round_leaf()))}/determination", json={"species": species})
    api.put("/v1/taxonomy", json=[{"name": "Aria edulis", "id": 7, "synonyms": ["Aria nivea"]}])
    assert api.get(MONITORING).json()["missing_names"] == [
        {"name": "Aria edulis", "taxon_id": "7", "plants": 2},
        {"name": "Bellis perennis", "taxon_id": None, "plants": 1},
    ]
