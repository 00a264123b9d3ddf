"""The draw, what the queue keeps from the person, and what may and may not move the figures."""

import pytest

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
from tests.support.audits import (
    AUDIT,
    QUEUE,
    audit_all,
    drawn_plant,
    figures,
    name_blind,
    round_leaf,
    waiting,
)
from tests.support.batches import results, submit_batch

SMOKE_TREE = "Cotinus coggygria"


@pytest.fixture
def client(embedded):
    with embedded.new_client() as api:
        yield api


def test_the_queue_tells_nothing_until_the_plant_is_named(service, api):
    assert api.get(AUDIT).json().items() >= {"enabled": False, "share": 0.05, "waiting": 0}.items()
    before = identify(api, round_leaf())
    audit_all(api)
    manifest = f"path,plant_id,species,note\ncotinus.jpg,cotinus-1,{SMOKE_TREE},a cotinus\n"
    finished(api, batch := submit_batch(api, {"cotinus.jpg": round_leaf()}, manifest))
    [plant] = results(api, batch)
    assert waiting(api) == [plant["id"]]
    assert api.get(url_of(plant)).json()["result"]["confidence_set"][0]["species"] == SMOKE_TREE

    [picture] = api.get(f"{QUEUE}/{plant['id']}").json()["leaves"]
    blind = {"blind": True, "batch_id": batch.rsplit("/", 1)[1]}
    for response in (
        *(api.get(url) for url in (QUEUE, picture["image_url"], picture["thumbnail_url"])),
        api.get(IDENTIFICATIONS, params=blind),
    ):
        assert response.status_code == 200
        assert "cotinus" not in f"{response.headers}{response.text}".lower()
    assert listed(api, blind=True) == [plant["id"], before["id"]]
    assert listed(api, blind=True, q="cotinus") == [before["id"]]
    for telling in ("decision=accept", "decision=review", "order=label_probability"):
        assert plant["id"] not in api.get(f"{IDENTIFICATIONS}?blind=true&{telling}").text
    seen, hidden = (api.get(batch, params={"blind": each}).json() for each in (False, True))
    assert seen["accepted"] + seen["review"]["not_accepted"] == 1
    told = {name for name, count in hidden["review"].items() if count}
    assert (hidden["accepted"], told) == (0, {"audit_pending"})
    assert_problem(name_blind(service.new_client(), plant, SMOKE_TREE), 404, "audit_not_found")
    assert_problem(service.new_client("identify").get(QUEUE), 403, "role_forbidden")

    named = name_blind(api, plant, "cotinus coggygria L.", determined_by="A. B.").json()
    assert all(named["naming"]["score"][name] for name in ("known", "covered", "first"))
    assert named["answer"]["confidence_set"][0]["species"] == SMOKE_TREE
    record = api.get(url_of(plant)).json()
    kept = [record["determination"][name] for name in ("species", "determined_by", "shown")]
    assert (kept, record["audit_pending"]) == ([SMOKE_TREE, "A. B.", None], False)
    assert name_blind(api, plant, SMOKE_TREE).json() == named
    assert_problem(name_blind(api, plant, "Olea europaea"), 409, "not_waiting")
    assert (figures(api)["coverage"]["count"], figures(api)["coverage"]["of"]) == (1, 1)


def test_only_a_blind_naming_of_the_first_answer_moves_the_rates(api):
    audit_all(api)
    seen, revised, skipped, vague, deleted, swapped = (
        drawn_plant(api, confidence=0.9) for _ in range(6)
    )
    api.put(f"{url_of(seen)}/determination", json={"species": SMOKE_TREE})
    api.post(f"{url_of(revised)}/leaves", files=images(leaf()))
    api.delete(url_of(deleted))
    api.post(f"{url_of(swapped)}/leaves", files=images(leaf()))
    api.delete(f"{url_of(swapped)}/leaves/{swapped['leaves'][0]['id']}")
    assert set(waiting(api)) == {each["id"] for each in (seen, revised, skipped, vague)}
    assert figures(api)["coverage"]["of"] == 0

    assert not name_blind(api, seen, "Olea europaea").json()["naming"]["score"]["covered"]
    assert api.get(url_of(seen)).json()["determination"]["species"] == SMOKE_TREE
    assert name_blind(api, revised, SMOKE_TREE).json()["answer"] == revised["result"]
    assert name_blind(api, skipped, None).json()["status"] == "skipped"
    assert name_blind(api, vague, "Cotinus?").json()["status"] == "skipped"
    assert api.get(url_of(skipped)).json()["determination"] is None
    assert_problem(name_blind(api, swapped, SMOKE_TREE), 409, "not_waiting")

    api.delete(url_of(seen))
    api.delete(f"{url_of(revised)}/determination")
    assert not api.post(f"{url_of(revised)}/leaves", files=images(leaf(1))).json()["audit_pending"]
    shown = figures(api)
    counts = {"drawn": 6, "waiting": 0, "named": 2, "skipped": 2, "lost": 2, "uncalibrated": 0}
    counts |= {"corrected": 0, "above_species": 0}
    assert (shown["audit"], shown["coverage"]["share"], shown["level"]) == (counts, 0.5, 0.9)
    assert shown["coverage_at_worst"] == pytest.approx(1 / 6, abs=1e-5)


def test_a_plant_has_one_chance_of_being_drawn(client):
    earlier = identify(client, round_leaf())
    client.put(AUDIT, json={"share": 0.5})
    plants = [identify(client, round_leaf()) for _ in range(30)]
    drawn = {plant["id"] for plant in plants if plant["audit_pending"]}
    assert 2 < len(drawn) < 28
    for plant in plants:
        assert client.patch(url_of(plant), json={"observer": "A"}).json()["revision"] == 2
    first = client.get(QUEUE, params={"limit": 2}).json()
    rest = client.get(QUEUE, params={"cursor": first["next_cursor"]}).json()
    assert sorted(each["id"] for each in first["items"] + rest["items"]) == sorted(drawn)

    audit_all(client)
    assert not client.patch(url_of(earlier), json={"observer": "A"}).json()["audit_pending"]
    off = client.put(AUDIT, json={"enabled": False}).json()
    assert off.items() >= {"enabled": False, "share": 1, "waiting": len(drawn)}.items()
    assert not identify(client, round_leaf())["audit_pending"]
    assert client.delete(QUEUE).status_code == 204
    assert (waiting(client), figures(client)["audit"]["lost"]) == ([], len(drawn))
    assert not any(each["audit_pending"] for each in client.get(IDENTIFICATIONS).json()["items"])
    assert_problem(client.put(AUDIT, json={"share": 5}), 422, "invalid_request", "share")


def test_a_species_off_the_checklist_counts_as_lacking_even_once_the_list_is_gone(client):
    audit_all(client)
    client.put("/v1/checklists/park", json=[SMOKE_TREE, "Ficus carica"])
    plant = identify(client, round_leaf(), checklist="park")
    client.delete("/v1/checklists/park")
    client.patch(url_of(plant), json={"checklist": None})
    named = name_blind(client, plant, "Olea europaea").json()
    assert (named["answer"]["checklist"], named["naming"]["score"]["known"]) == ("park", False)
