import io
import json
from datetime import timedelta

import openpyxl
import pytest

from leafset.names.checklist import Checklist
from leafset.names.taxonomy import Taxon
from leafset_gateway.checklists.routes import _view
from leafset_platform.checklists import lifecycle, packing, shortlists
from leafset_platform.checklists.lifecycle import collect_unused_copies, store_checklist
from leafset_platform.checklists.records import read_checklist
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.db.tables import checklist_copies, now
from leafset_platform.errors import Conflict
from leafset_platform.taxonomy.lifecycle import delete_taxonomy
from tests.support.api import (
    IDENTIFICATIONS,
    assert_problem,
    finished,
    identify,
    images,
    leaf,
    post,
    url_of,
)
from tests.support.batches import results, submit_batch
from tests.support.plants import accept
from tests.support.taxonomies import store_taxa

URL = "/v1/checklists/Étang de Thau"
NAMES = ["Olea europaea", "Quercus ilex", "Nonesuchia ficta"]
TEXT = "Olea europaea L.\r\n\r\nquercus ilex\r\nNonesuchia ficta\r\n"
TABLE = "family;species\n" + "".join(f"Some;{name}\n" for name in NAMES)


def workbook():
    book = openpyxl.Workbook()
    for row in TABLE.splitlines():
        book.active.append(row.split(";"))
    book.save(file := io.BytesIO())
    return file.getvalue()


def named(result):
    return {each["species"] for each in result["confidence_set"]}


def test_every_kind_of_body_gives_the_same_list(embedded):
    api = embedded.new_client()
    as_curl_sends = {"Content-Type": "application/x-www-form-urlencoded"}
    bodies = [
        {"json": NAMES},
        {"json": {"species": NAMES, "title": "ignored"}},
        {"json": {"names": [{"scientificName": name} for name in NAMES]}},
        {"content": json.dumps(NAMES), "headers": as_curl_sends},
        {"content": TEXT.encode("utf-8-sig"), "headers": as_curl_sends},
        {"content": TABLE, "headers": {"Content-Type": "text/csv"}},
        {"files": {"file": ("list.xlsx", workbook())}},
        {"files": {"checklist": ("list.txt", TEXT)}},
    ]
    for number, body in enumerate(bodies):
        response = api.put(URL, **body)
        stored = response.json()
        assert response.status_code == (200 if number else 201), (body, stored)
        assert (stored["species"], stored["missing"]) == (NAMES, NAMES[2:]), body
    assert (api.get(URL).json(), stored["count"], stored["known_count"]) == (stored, 3, 2)
    assert [each["name"] for each in api.get("/v1/checklists").json()["items"]] == ["Étang de Thau"]
    stranger = embedded.new_client()
    assert stranger.get("/v1/checklists").json()["items"] == []
    assert_problem(stranger.delete(URL), 404, "checklist_not_found")
    assert api.delete(URL).status_code == 204
    assert_problem(api.get(URL), 404, "checklist_not_found")


def test_a_bad_list_is_refused_and_the_stored_one_stays(embedded):
    api = embedded.new_client(client="careful")
    api.put(URL, json=NAMES)
    for body, status, code in [
        ({"json": []}, 422, "invalid_checklist"),
        ({"json": {"taxa": NAMES}}, 422, "invalid_checklist"),
        ({"json": [1, 2]}, 422, "invalid_checklist"),
        ({"content": b""}, 422, "invalid_checklist"),
        ({"content": leaf()}, 422, "invalid_checklist"),
        ({"files": {"file": (None, "")}}, 422, "file_required"),
        ({"json": {"species": NAMES, "abridged": True}}, 422, "invalid_checklist"),
    ]:
        assert_problem(api.put(URL, **body), status, code)
    assert_problem(api.put("/v1/checklists/=sum", json=NAMES), 422, "invalid_name")
    assert_problem(embedded.new_client("identify", "careful").get(URL), 403, "role_forbidden")
    assert api.get(URL).json()["species"] == NAMES
    assert api.put(URL, json=NAMES[2:]).json()["known_count"] == 0
    refused = post(api, leaf(), checklist="Étang de Thau")
    assert_problem(refused, 422, "checklist_without_species")


def test_work_keeps_its_list_and_can_be_read_with_another(api):
    api.put("/v1/checklists/here", json=NAMES)
    once = {"headers": {"Idempotency-Key": "once"}, "checklist": "here"}
    plant = identify(api, leaf(), **once)
    batch = submit_batch(api, {"a.jpg": leaf()}, checklist="here")
    assert (plant["checklist"], plant["result"]["checklist"]) == ("here", "here")
    assert named(plant["result"]) <= set(NAMES[:2])
    record = finished(api, batch)
    assert record["checklist_missing"] == plant["checklist_missing"] == NAMES[2:]
    assert "checklist_species_missing" in {each["code"] for each in record["warnings"]}

    api.put("/v1/checklists/here", json=["Ficus carica"])
    for url in (url_of(plant), f"{batch}/results"):
        answer = api.get(url, params={"checklist": "here"}).json()
        assert named(answer.get("result", answer)) == {"Ficus carica"}
        assert_problem(api.get(url, params={"checklist": "gone"}), 422, "checklist_not_found")
    unlisted = api.get(url_of(plant), params={"checklist": ""}).json()
    assert unlisted["result"] == identify(api, leaf())["result"]
    assert_problem(api.get(IDENTIFICATIONS, params={"checklist": "here"}), 422, "invalid_request")
    choice = {"species": "Ficus carica", "checklist": "here"}
    assert api.put(f"{url_of(plant)}/determination", json=choice).json()["determination"]["in_set"]
    moved = api.patch(url_of(identify(api, leaf())), json={"checklist": "here"}).json()
    assert named(moved["result"]) == {"Ficus carica"}

    api.delete("/v1/checklists/here")
    assert identify(api, leaf(), **once)["result"] == plant["result"]
    assert results(api, batch)[0]["confidence_set"] == plant["result"]["confidence_set"]
    more = api.post(f"{url_of(plant)}/leaves", files=images(leaf(1))).json()
    assert named(more["result"]) <= set(NAMES[:2])


def test_every_name_of_a_packed_list_counts(deployment, monkeypatch):
    monkeypatch.setattr(packing, "MOST_UNPACKED_NAMES", 3)
    monkeypatch.setattr(packing, "SHOWN_SPECIES", 1)
    database, matching = deployment.database, deployment.shortlists
    client_id, model_id = ensure_client(database, "herbarium"), deployment.models.active_id()
    names = (
        "Aa bb",
        "Cc dd",
        "Olea europaea",
        "Aria edulis",
        "Sorbus aria",
        "Ee ff",
        "Ginkgoaceae",
    )
    world = Checklist("world", names, synonyms={"Sorbus aria": "Aria edulis"})
    store_checklist(database, client_id, world)
    assert read_checklist(database, client_id, "world") == world
    view = _view(deployment, client_id, "world", model_id)
    assert (view.abridged, view.count, view.missing_count, view.missing) == (True, 6, 3, ["Aa bb"])
    assert view.species == ["Aa bb", "Olea europaea", "Aria edulis", "Ginkgoaceae"]
    before = matching.keep(client_id, "world", model_id)
    store_taxa(deployment, client_id, [Taxon("Ficus carica", synonyms=("Ee ff",))])
    copies = before, matching.keep_for_model(before, model_id)
    known = {"Olea europaea", "Sorbus aria", "Ginkgo biloba"}
    kept = [matching.model_of(model_id, copy).shortlist for copy in copies]
    assert [(set(each.species), each.missing_count) for each in kept] == [
        (known, 3),
        ({*known, "Ficus carica"}, 2),
    ]


def test_only_copies_that_no_work_has_are_collected(deployment):
    database = deployment.database
    client_id = ensure_client(database, "herbarium")
    for name in ("used", "unused", "recent"):
        store_checklist(database, client_id, Checklist(name, tuple(NAMES)))
    accept(deployment, b"a", checklist="used")
    deployment.shortlists.keep(client_id, "unused", deployment.models.active_id())
    database.write(checklist_copies.update().values(used_at=now() - timedelta(days=2)))
    deployment.shortlists.keep(client_id, "recent", deployment.models.active_id())
    collect_unused_copies(database)
    assert {copy.name for copy in database.read(checklist_copies.select())} == {"used", "recent"}


def test_a_client_at_its_limit_can_still_replace_a_list(embedded, monkeypatch):
    monkeypatch.setattr(lifecycle, "MAX_CHECKLISTS", 1)
    database = embedded.deployment.database
    client_id, only = ensure_client(database, "collector"), Checklist("only", tuple(NAMES))
    assert [store_checklist(database, client_id, only) for _ in range(2)] == [True, False]
    with pytest.raises(Conflict, match="1 checklists"):
        store_checklist(database, client_id, Checklist("another", only.names))


def test_lists_that_differ_only_in_their_synonyms_share_no_copy(deployment):
    client_id, copies = ensure_client(deployment.database, "herbarium"), set()
    for accepted in NAMES[:2]:
        here = Checklist("here", tuple(NAMES), synonyms={NAMES[2]: accepted})
        store_checklist(deployment.database, client_id, here)
        copies.add(deployment.shortlists.keep(client_id, "here", deployment.models.active_id()))
    assert len(copies) == 2


def test_a_taxonomy_applies_to_the_names_and_accepted_work_keeps_its_match(deployment):
    client_id, model_id = (
        ensure_client(deployment.database, "herbarium"),
        deployment.models.active_id(),
    )
    shortlists = deployment.shortlists
    store_checklist(deployment.database, client_id, Checklist("here", tuple(NAMES)))
    before = shortlists.keep(client_id, "here", model_id)
    store_taxa(deployment, client_id, [Taxon("Nonesuchia ficta", synonyms=("Ficus carica",))])
    after = shortlists.keep(client_id, "here", model_id)
    assert shortlists.keep_for_model(before, model_id) == after
    delete_taxonomy(deployment, client_id)
    kept = [shortlists.model_of(model_id, copy).shortlist for copy in (before, after)]
    assert [(set(each.species), each.missing) for each in kept] == [
        (set(NAMES[:2]), ("Nonesuchia ficta",)),
        ({*NAMES[:2], "Ficus carica"}, ()),
    ]


def test_another_clients_many_lists_do_not_have_mine_matched_again(deployment, monkeypatch):
    monkeypatch.setattr(shortlists, "_CACHED_MATCHES", 3)
    database, model_id = deployment.database, deployment.models.active_id()
    matching = shortlists.Shortlists(database, deployment.models)

    def matched(client, name):
        client_id = ensure_client(database, client)
        store_checklist(database, client_id, Checklist(name, tuple(NAMES)))
        return matching.match(client_id, name, model_id)

    mine = matched("herbarium", "flora")
    for number in range(6):
        matched("busy", f"plot {number}")
    assert matching.match(mine.client_id, "flora", model_id) is mine


def test_a_published_list_keeps_its_synonyms_and_details_and_says_what_it_left_out(embedded):
    api = embedded.new_client(client="publisher")
    table = """taxonID,scientificName,acceptedNameUsageID,taxonomicStatus,common_name_fr
1,Aria edulis,,accepted,Alisier blanc
2,Sorbus aria,1,synonym,
3,Nonesuchia ficta,,accepted,
4,Nonesuchia olim,3,synonym,
5,Quercus petraea,3,misapplied,
"""
    stored = api.put(URL, content=table).json()
    assert (stored["count"], stored["known_count"], stored["missing"]) == (2, 1, NAMES[2:])
    assert stored["synonyms"]["Sorbus aria"] == stored["species"][0] == "Aria edulis"
    for reply in (stored, api.put("/v1/taxonomy", content=table).json()):
        assert [(each["code"], each["count"]) for each in reply["left_out"]] == [("misapplied", 1)]
    api.delete("/v1/taxonomy")
    again = api.put("/v1/checklists/again", json=stored).json()
    assert (again["known_count"], again["synonyms"]) == (1, stored["synonyms"])
    database = embedded.deployment.database
    kept = read_checklist(database, ensure_client(database, "publisher"), stored["name"])
    assert kept.details[0].common_names == {"fr": ("Alisier blanc",)}
