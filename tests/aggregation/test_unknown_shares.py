"""The share that `auto` comes to, for plants that are sent singly and for batches."""

import json

import pytest

from leafset.calibration.unknown_share import Votes
from leafset.model import recent_share
from leafset.names.checklist import Checklist
from leafset.options import DEFAULT_OPTIONS, LONE_CALL_SHARE
from leafset_aggregation.fusion import fuse_plants
from leafset_aggregation.settling import settle_some
from leafset_aggregation.sweeper import Sweeper
from leafset_platform.batches.lifecycle import finish_batches
from leafset_platform.checklists.lifecycle import store_checklist
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.db.tables import recent_votes, webhooks
from leafset_platform.plants.lifecycle import NewLeaf, accept_plant
from leafset_platform.queue.names import SETTLING
from tests.support.api import IDENTIFICATIONS, assert_problem, listed
from tests.support.audits import audit_all, figures, name_blind
from tests.support.batches import BATCHES, results, set_batch, store_batch, unpack
from tests.support.plants import MemoryFile, new_plant
from tests.support.queues import take_messages
from tests.support.streams import api_of, give_evidence, half_knowing_model, settle_batches, stream

CALM, FLOOD = 60, 60
HOOK = "http://127.0.0.1/hook"


@pytest.fixture
def api(deployment):
    # No extractor gives simulated features, so this model cannot be stored as a file.
    deployment.models.load = lambda _: half_knowing_model()
    return api_of(deployment)


def plants():
    return stream((CALM, 0), (FLOOD, 1))


def send(deployment, numbers, **fields):
    """Gives the last one's address."""
    for number in numbers:
        plant = new_plant(deployment, **fields)
        accept_plant(deployment, plant, [NewLeaf(MemoryFile(b"%d" % number, plant.id))])
        give_evidence(deployment, {plant.id: plants()[number][1]})
    return f"{IDENTIFICATIONS}/{plant.id}"


def share_at(api, url, **query):
    plant = api.get(url, params=query).json()
    return plant["result"]["unknown_share"], plant["unknown_share_basis"]


def start_batch(deployment, numbers, **fields):
    batch = store_batch(deployment, {f"{number:03}.jpg": b"leaf" for number in numbers}, **fields)
    unpack(deployment, batch)
    return batch, f"{BATCHES}/{batch.id}"


def identify_members(deployment, numbers):
    give_evidence(deployment, {f"{number:03}.jpg": plants()[number][1] for number in numbers})
    finish_batches(deployment)


def as_a_collection(numbers, model=None):
    model = model or half_knowing_model()
    weighed = [[plants()[number][1]] for number in numbers]
    votes = Votes.of([model.conclude(each).margins.vote for each in weighed])
    options = model.settled(DEFAULT_OPTIONS.changed(confidence=0.9), votes)
    return options.unknown_share, [model.conclude(each, options).result for each in weighed]


def decisions(lines):
    return [(line["decision"], line["unknown_share"]) for line in lines]


def test_single_plants_follow_their_own_clients_stream_and_keep_their_answers(deployment, api):
    first = send(deployment, [0])
    assert share_at(api, first) == (LONE_CALL_SHARE, "too_few_plants")
    calm = send(deployment, range(1, CALM))
    answer, (low, basis) = api.get(calm).json(), share_at(api, calm)
    assert (low < LONE_CALL_SHARE, basis) == (True, "recent_plants")
    assert answer["result"]["decision"] == "accept"

    strangers = range(CALM, CALM + 40)
    send(deployment, strangers, client="garden")
    start_batch(deployment, strangers)
    identify_members(deployment, strangers)
    settle_batches(deployment)
    assert share_at(api, send(deployment, [CALM - 1])) == (low, basis)

    for number in strangers:
        assert api.delete(send(deployment, [number])).is_success
    assert share_at(api, send(deployment, [0]))[0] >= 0.6
    assert api.get(calm).json() == answer
    for query in ({"confidence": 0.99}, {"max_error": 0.2}, {"unknown_share": "auto"}):
        assert share_at(api, calm, **query) == (low, basis)
    assert share_at(api, calm, unknown_share=0.55) == (0.55, "given")
    assert answer["id"] in listed(api, decision="accept", unknown_share="auto", max_error=0.06)

    api.patch(f"{calm}?wait=0", json={"observer": "A"})
    fuse_plants(deployment, answer["id"])
    assert api.get(calm).json()["result"] == answer["result"]

    # Nor does a new list forget the strangers.
    names = tuple(each.name for each in half_knowing_model().species)
    client_id = ensure_client(deployment.database, "herbarium")
    store_checklist(deployment.database, client_id, Checklist("valley", names[:-1]))
    assert share_at(api, send(deployment, [1], checklist="valley"))[0] >= 0.6


def test_a_repeated_image_votes_once_and_old_votes_are_dropped(deployment, api):
    assert share_at(api, send(deployment, [0] * 35)) == (LONE_CALL_SHARE, "too_few_plants")
    [vote] = deployment.database.read(recent_votes.select())
    older = [vote._asdict() | {"id": f"00{at:04}"} for at in range(recent_share.RECENT_PLANTS)]
    deployment.database.write(recent_votes.insert(), older)
    send(deployment, [1])
    kept = sorted(row.id for row in deployment.database.read(recent_votes.select()))
    assert (len(kept), kept[0]) == (recent_share.RECENT_PLANTS, "000002")


def test_a_batch_accepts_nothing_until_all_its_plants_have_voted(deployment, api):
    everyone = range(CALM + FLOOD)
    batch, url = start_batch(deployment, everyone, callback_url=HOOK)
    identify_members(deployment, range(CALM))
    for step in (None, "cancel", "retry"):
        assert step is None or api.post(f"{url}/{step}").is_success
        settle_batches(deployment)
        lines = [line for line in results(api, url) if "decision" in line]
        assert [(x["decision"], x["accepted_taxon"]) for x in lines] == [("review", None)] * CALM
        assert {line["review_reasons"][0]["code"] for line in lines} == {"provisional"}
        for query in ({}, {"max_error": 0.3}):
            record = api.get(url, params=query).json()
            assert (record["accepted"], record["unknown_share_basis"]) == (0, "provisional")
            assert listed(api, decision="accept", **query) == []
    assert api.get(url, params={"unknown_share": 0.1}).json()["accepted"] > 0

    identify_members(deployment, everyone[CALM:])
    assert api.get(url).json()["status"] == "running"
    # One step is taken, and the message for the next is lost.
    settle_some(deployment, *take_messages(deployment, SETTLING)[0])
    take_messages(deployment, SETTLING)
    early = set(listed(api, decision="accept", limit=200))
    set_batch(deployment, batch, due=0)
    Sweeper(deployment).resend_batches()
    settle_batches(deployment)

    share, expected = as_a_collection(everyone)
    assert share >= 0.4
    assert decisions(results(api, url)) == [(each.decision, share) for each in expected]
    assert early <= set(listed(api, decision="accept", limit=200))
    events = deployment.database.read(webhooks.select().order_by(webhooks.c.id))
    cancelled, done = (json.loads(event.body)["data"] for event in events)
    assert cancelled["accepted"] == 0
    for record in (done, api.get(url).json()):
        assert (record["status"], record["unknown_share"]) == ("done", share)
        assert (record["unknown_share_basis"], record["warnings"]) == ("batch", [])
        assert record["accepted"] == sum(each.decision == "accept" for each in expected)

    newest_first = listed(api, limit=200)
    for stranger in newest_first[:FLOOD]:
        api.delete(f"{IDENTIFICATIONS}/{stranger}")
    api.patch(f"{IDENTIFICATIONS}/{newest_first[-1]}?wait=0", json={"observer": "A"})
    fuse_plants(deployment, newest_first[-1])
    assert decisions(results(api, url)) == [(each.decision, share) for each in expected[:CALM]]
    assert api.get(url).json()["unknown_share"] == share


def test_the_audit_judges_settled_answers_and_a_new_checklist_settles_anew(deployment, api):
    audit_all(api)
    _, url = start_batch(deployment, range(CALM))
    identify_members(deployment, range(CALM - 1))
    share, expected = as_a_collection(range(CALM))
    accepted = [at for at, result in enumerate(expected) if result.decision == "accept"]
    lines = results(api, url)
    assert name_blind(api, lines[accepted[0]], "Quercus robur").is_success
    identify_members(deployment, [CALM - 1])
    settle_batches(deployment)
    later = name_blind(api, lines[accepted[1]], plants()[accepted[1]][0]).json()
    assert (later["answer"]["decision"], later["answer"]["unknown_share"]) == ("accept", share)
    total = figures(api)
    assert (total["accept_rate"]["count"], total["accept_rate"]["of"]) == (len(accepted), CALM)
    assert total["assumed_unknown_share"] == share
    assert (total["accept_error"]["count"], total["accept_error"]["of"]) == (1, 2)

    few = Checklist("valley", tuple(each.name for each in half_knowing_model().species[:10]))
    store_checklist(deployment.database, ensure_client(deployment.database, "herbarium"), few)
    again = api.post(f"{url}/reidentify", json={"checklist": "valley"}).json()
    assert again["unknown_share_basis"] == "provisional"
    identify_members(deployment, range(CALM))
    settle_batches(deployment)
    higher, expected = as_a_collection(range(CALM), half_knowing_model().within(few))
    assert higher > share
    assert decisions(results(api, url)) == [(each.decision, higher) for each in expected]
    assert figures(api)["accept_rate"] == total["accept_rate"]


def test_parts_of_a_collection_have_the_share_of_the_whole(deployment, api):
    def joint(batches, caller=api):
        return caller.post(f"{BATCHES}/unknown-share", json={"batch_ids": [x.id for x in batches]})

    parts = [range(CALM), range(CALM, CALM + FLOOD)]
    batches = [start_batch(deployment, numbers)[0] for numbers in parts]
    assert_problem(joint(batches), 409, "batch_not_finished", "running")
    identify_members(deployment, range(CALM + FLOOD))
    settle_batches(deployment)
    own = [api.get(f"{BATCHES}/{batch.id}").json()["unknown_share"] for batch in batches]
    whole, _ = as_a_collection(range(CALM + FLOOD))
    assert own[0] < joint(batches).json()["unknown_share"] == whole < own[1]
    assert joint(batches, api_of(deployment, "garden")).status_code == 404
