import csv
import io

from leafset.results.review import PUBLIC_NAMES
from tests.support.api import (
    IDENTIFICATIONS,
    assert_problem,
    finished,
    identify,
    leaf,
    listed,
    post,
    url_of,
)
from tests.support.batches import submit_batch
from tests.support.plants import accept, set_plant
from tests.support.varied import store_batches


def test_lists_are_paged_newest_first_and_filtered(api):
    done = [identify(api, leaf(), external_id=label)["id"] for label in ("a", "b'%", "a")]
    failed = post(api, b"text").json()["identification"]["id"]
    first = api.get(IDENTIFICATIONS, params={"limit": 3}).json()
    last = api.get(IDENTIFICATIONS, params={"limit": 3, "cursor": first["next_cursor"]}).json()
    assert [plant["id"] for plant in first["items"] + last["items"]] == [failed, *done[::-1]]
    assert last["next_cursor"] is None
    assert listed(api, external_id="a") == [done[2], done[0]]
    assert listed(api, external_id="b'%") == [done[1]]
    assert listed(api, status="failed") == [failed]
    assert listed(api, status="queued") == []


def test_plants_of_batches_can_be_left_out_of_a_list(api):
    alone = post(api, b"text").json()["identification"]["id"]
    batch = finished(api, submit_batch(api, {"a.jpg": b"text"}))
    [member] = listed(api, batch_id=batch["id"])
    assert (listed(api, in_batch=False), listed(api, in_batch=True)) == ([alone], [member])


def test_plants_filters_and_counts_agree_on_every_reason(api):
    manifest = "path,plant_id,species\na.jpg,1,Olea\ngone.jpg,1,Ficus carica\nb.jpg,2,\n"
    batch = finished(api, submit_batch(api, {"a.jpg": leaf(), "b.jpg": b"text"}, manifest))
    plants = api.get(IDENTIFICATIONS).json()["items"]
    assert {"failed", "leaf_failed"} <= {name for plant in plants for name in plant["reasons"]}
    for name in PUBLIC_NAMES:
        expected = [plant["id"] for plant in plants if name in plant["reasons"]]
        assert (listed(api, reason=name), batch["review"][name]) == (expected, len(expected))


def test_a_nul_in_a_manifest_does_not_break_the_models_agreement(api):
    manifest = "path,plant_id,species\na.jpg,1,Olea\0\ngone\0.jpg,1,Ficus carica\n"
    finished(api, submit_batch(api, {"a.jpg": leaf()}, manifest))
    [plant] = api.get(IDENTIFICATIONS).json()["items"]
    codes = {warning["code"] for warning in plant["result"]["warnings"]}
    assert codes >= {"leaf_failed", "conflicting_labels"}
    api.put(f"{url_of(plant)}/determination", json={"species": None})
    assert api.get(f"/v1/models/{plant['model']}").json()["agreement"]["determined"] == 1


def test_plants_with_two_labels_or_lost_images_have_review_filters(api):
    manifest = "path,plant_id,species\na.jpg,1,Olea\nb.jpg,1,Ficus\nc.jpg,2,\ngone.jpg,2,\n"
    entries = dict.fromkeys(("a.jpg", "b.jpg", "c.jpg"), leaf())
    batch = finished(api, submit_batch(api, entries, manifest))
    plants = listed(api, order="oldest")
    for plant, reason in zip(plants, ("conflicting_labels", "leaf_failed"), strict=True):
        assert listed(api, needs_review=True, reason=reason) == [plant]
        assert reason in api.get(f"{IDENTIFICATIONS}/{plant}").json()["reasons"]
        assert batch["review"][reason] == 1


def test_a_plant_is_found_by_what_people_know_of_it(service, api):
    named = identify(api, ("Été 2026.JPG", leaf()), metadata='{"site": {"name": "Nîmes"}}')
    manifest = (
        "path,Barcode,species,Old number\na.jpg,MPU_001,Platanus × hispanica,77%\nb.jpg,MPU0002,,\n"
    )
    batch = finished(api, submit_batch(api, {"a.jpg": b"text", "b.jpg": b"text"}, manifest))
    plane, other = listed(api, batch_id=batch["id"], order="oldest")
    api.put(f"{IDENTIFICATIONS}/{other}/determination", json={"species": "Chêne blanc"})
    first = named["result"]["confidence_set"][0]["species"]
    for query, found in {
        **dict.fromkeys(("ete 2026", "NÎMES", named["id"], f"{first} jpg 2026"), named["id"]),
        **dict.fromkeys(("mpu_0", "platanus x hispanica a.jpg", "%"), plane),
        "chene": other,
    }.items():
        assert listed(api, q=query) == [found], query
    assert listed(api, q="jpg", batch_id=batch["id"]) == [other, plane]
    assert listed(api, q="nothing") == listed(service.new_client(), q="jpg") == []
    assert len(listed(api, q=" ")) == 3


def test_a_determination_takes_a_plant_off_the_review_list(api):
    plant = post(api, b"text").json()["identification"]
    assert listed(api, needs_review=True) == [plant["id"]]
    api.put(f"{url_of(plant)}/determination", json={"species": "ficus carica L."})
    assert (listed(api, needs_review=True), listed(api, needs_review=False)) == ([], [plant["id"]])


def test_a_determination_is_normalised_and_kept_with_the_set_that_was_shown(api):
    plant = identify(api, leaf())
    url = f"{url_of(plant)}/determination"
    shown = api.get(url_of(plant), params={"confidence": 0.7}).json()["result"]
    first = shown["confidence_set"][0]["species"]
    api.put(url, json={"species": f"{first.lower()} L.", "confidence": 0.7, "revision": 1})
    kept = api.get(url_of(plant)).json()["determination"]
    assert (kept["species"], kept["in_set"], kept["shown"]) == (first, True, shown)

    for given, stored in ((None, None), ("bellis perennis L.", "Bellis perennis")):
        kept = api.put(url, json={"species": given}).json()["determination"]
        assert (kept["species"], kept["in_set"]) == (stored, False)
    assert_problem(api.put(url, json={"species": first, "revision": 2}), 409, "revision_changed")
    assert_problem(api.put(url, json={"species": " "}), 422, "invalid_request", "species")


def test_the_csv_has_every_match_and_no_formula(service):
    api = service.new_client(client="exporter")
    plant = identify(api, leaf(), external_id="=1+1")
    in_batch = [accept(service.deployment, b"", client="exporter") for _ in range(102)]
    store_batches(service.deployment, in_batch[0].client_id, "b", passthrough=["locality"])
    for member in in_batch:
        set_plant(service.deployment, member, batch_id="b", passthrough={"locality": "Sète"})

    def export(**filters):
        response = api.get(IDENTIFICATIONS, params={"format": "csv", **filters})
        assert response.headers["Content-Type"].startswith("text/csv")
        return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))

    [row] = export(external_id="=1+1")
    assert row["plant_id"] == "'=1+1"
    assert plant["result"]["confidence_set"][0]["species"] in row.values()
    assert [row["locality"] for row in export(batch_id="b")] == ["Sète"] * len(in_batch)
