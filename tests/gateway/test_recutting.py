"""A batch of simulated plants, half of them of unknown species, read with other options."""

import json
from collections import Counter
from functools import cache

import pytest

from leafset.calibration.unknown_share import Votes
from leafset.names.checklist import Checklist
from leafset.options import Options
from leafset.results.review import PUBLIC_NAMES
from leafset_aggregation.fusion import fuse_plants
from leafset_platform.checklists.lifecycle import store_checklist
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.db.tables import webhooks
from tests.support.api import IDENTIFICATIONS, assert_problem, listed
from tests.support.batches import BATCHES, store_batch, unpack
from tests.support.simulation import Flora
from tests.support.streams import api_of, give_evidence, settle_batches

KNOWN, PLANTS = 12, 48
LISTED = Checklist("valley", tuple(Flora().name(index) for index in range(8)))
CHANGES = [
    {},
    {"unknown_share": 0},
    {"unknown_share": 0.6},
    {"unknown_share": 0.02, "max_error": 0.3},
    {"max_error": 0},
]


@cache
def simulated():
    """The model, and each plant's label and evidence. Some labels are wrong and some missing."""
    flora = Flora(species=2 * KNOWN, plant_spread=1.2)
    model = flora.fit(flora.collect([10] * KNOWN + [0] * KNOWN, leaves=5)).model
    plants = []
    for number in range(PLANTS):
        species = number % flora.species
        label = "" if number % 7 == 0 else flora.name(species + (number % 5 == 0))
        features = flora.plant(species, 1 + number % 5)
        plants.append((label, [model.weigh(each) for each in features]))
    return model, plants


@pytest.fixture
def checklist():
    return None


@pytest.fixture
def simulation():
    return simulated()


@pytest.fixture
def options():
    return Options(confidence=0.9)


@pytest.fixture
def batch(deployment, simulation, checklist, options):
    model, plants = simulation
    # No extractor gives simulated features, so this model cannot be stored as a file.
    deployment.models.load = lambda _: model
    if checklist:
        client_id = ensure_client(deployment.database, "herbarium")
        store_checklist(deployment.database, client_id, checklist)
    rows = [
        (f"{number}-{position}.jpg", number, label, evidence)
        for number, (label, weighed) in enumerate(plants)
        for position, evidence in enumerate(weighed)
    ]
    manifest = "path,plant_id,species\n" + "".join(f"{a},{b},{c}\n" for a, b, c, _ in rows)
    batch = store_batch(
        deployment,
        {name: b"leaf" for name, *_ in rows},
        manifest.encode(),
        callback_url="http://127.0.0.1/hook",
        checklist=checklist and checklist.name,
        options=options,
    )
    unpack(deployment, batch)
    give_evidence(deployment, {name: evidence for name, *_, evidence in rows})
    settle_batches(deployment)
    return batch


@pytest.fixture
def api(deployment, batch):
    return api_of(deployment)


@pytest.mark.parametrize("checklist", [None, LISTED], ids=["all species", "a checklist"])
def test_filters_and_counts_follow_the_options_as_each_plants_own_result_does(
    api, batch, checklist
):
    model, simulated_plants = simulated()
    models = [model.within(checklist)] * PLANTS
    if checklist:
        # The batch keeps its list, and one of its plants need not.
        assert api.delete(f"/v1/checklists/{checklist.name}").is_success
        api.patch(f"{IDENTIFICATIONS}/{listed(api)[-2]}?wait=0", json={"checklist": None})
        fuse_plants(api.app.state.gateway.deployment, *listed(api))
        models[1] = model
    seen, own_share = set(), api.get(f"{BATCHES}/{batch.id}").json()["unknown_share"]
    for changes in CHANGES:
        plants = api.get(IDENTIFICATIONS, params={"order": "oldest", **changes}).json()["items"]
        options = Options(confidence=0.9, unknown_share=own_share).changed(**changes)
        for plant, own, (_, evidence) in zip(plants, models, simulated_plants, strict=True):
            expected = own.conclude(evidence, options).result
            assert plant["result"]["decision"] == expected.decision
            assert plant["result"]["other_species"]["in_set"] == expected.holds_other_species

        def ids(holds, plants=plants):
            return [plant["id"] for plant in plants[::-1] if holds(plant)]

        by_reason = {
            reason: ids(lambda plant, reason=reason: reason in plant["reasons"])
            for reason in PUBLIC_NAMES
        } | {"other_species": ids(lambda plant: plant["result"]["other_species"]["in_set"])}
        accepted = ids(lambda plant: plant["result"]["decision"] == "accept")
        doubtful = ids(lambda plant: plant["needs_review"])
        assert {each: listed(api, reason=each, **changes) for each in by_reason} == by_reason
        assert listed(api, decision="accept", batch_id=batch.id, **changes) == accepted
        assert listed(api, needs_review=True, **changes) == doubtful

        record = api.get(f"{BATCHES}/{batch.id}", params=changes).json()
        counts = {reason: len(found) for reason, found in by_reason.items()}
        others = {"needs_review": len(doubtful), "determined": 0, "audit_pending": 0}
        assert record["review"].items() >= (counts | others).items()
        assert (record["accepted"], record["unknown_share"]) == (
            len(accepted),
            options.unknown_share,
        )
        seen |= {(name, count) for name, count in (counts | {"accepted": len(accepted)}).items()}
    varied = {name for name, values in Counter(name for name, _ in seen).items() if values > 1}
    assert varied >= {"accepted", "other_species", "several_species", "label_disagrees"}
    assert bool(counts["unlisted_species"]) == bool(checklist)


def test_the_order_and_the_results_follow_the_options_too(api, batch):
    changes, ranked, cursor = {"unknown_share": 0.8}, [], None
    while cursor or not ranked:
        query = {"order": "label_probability", "limit": 20, **changes} | (
            {"cursor": cursor} if cursor else {}
        )
        page = api.get(IDENTIFICATIONS, params=query).json()
        ranked, cursor = ranked + page["items"], page["next_cursor"]
    checks = (plant["name_check"] or {} for plant in ranked)
    probabilities = [
        check["probability"] for check in checks if check.get("probability") is not None
    ]
    assert probabilities == pytest.approx(sorted(probabilities), rel=2e-3)

    lines = api.get(f"{BATCHES}/{batch.id}/results", params=changes).text.splitlines()
    exported = {line["id"]: line["other_species"] for line in map(json.loads, lines)}
    assert exported == {plant["id"]: plant["result"]["other_species"] for plant in ranked}
    one = api.get(f"{IDENTIFICATIONS}/{ranked[0]['id']}", params=changes).json()
    assert one["result"] == ranked[0]["result"]
    stored = api.get(f"{IDENTIFICATIONS}/{one['id']}").json()["result"]["unknown_share"]
    assert stored == api.get(f"{BATCHES}/{batch.id}").json()["unknown_share"] != 0.8
    refused = api.get(f"{BATCHES}/{batch.id}", params={"unknown_share": 1})
    assert_problem(refused, 422, "invalid_request", "unknown_share")


def test_a_batch_estimates_its_unknown_share_and_warns_of_a_lower_number(deployment, api, batch):
    model, plants = simulated()
    votes = Votes.of([model.conclude(evidence).margins.vote for _, evidence in plants])
    expected = model.estimate_unknown_share(votes)
    [event] = deployment.database.read(webhooks.select())
    url = f"{BATCHES}/{batch.id}"
    for record in (api.get(url).json(), json.loads(event.body)["data"]):
        assert record["estimated_unknown_share"] == expected.share
        assert record["unknown_share_interval"] == list(expected.interval)
        assert record["warnings"] == []
    told = api.get(url, params={"unknown_share": 0.1}).json()
    assert "unknown_share_too_low" in {warning["code"] for warning in told["warnings"]}
