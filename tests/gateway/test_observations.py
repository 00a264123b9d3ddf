"""A plant's place, date and observer, its images' organs, and the leaves of a page."""

import io
import json
import time
import zipfile

import pytest

from leafset.imaging.drawing import draw_page
from tests.support.api import (
    IDENTIFICATIONS,
    assert_problem,
    finished,
    identify,
    images,
    leaf,
    listed,
    post,
    url_of,
)
from tests.support.batches import counts, results, submit_batch

SEEN = {"latitude": "43,61", "longitude": "3° 30' W", "date": "12 May 2024", "observer": "Zoé"}
READ = {"latitude": 43.61, "longitude": -3.5, "date": "2024-05-12", "observer": "Zoé"}


def observed(record):
    return {name: record.get(name) for name in READ}


def leaf_url(plant, position=0):
    return f"{url_of(plant)}/leaves/{plant['leaves'][position]['id']}"


def determine(api, plant):
    assert api.put(f"{url_of(plant)}/determination", json={"species": "Olea europaea"}).is_success


def test_an_observation_is_stored_found_exported_and_corrected(api):
    plant = identify(api, leaf(0), leaf(1), organs=["", "Flower"], uncertainty="30", **SEEN)
    assert (observed(plant), plant["uncertainty"]) == (READ, 30)
    assert [(each["organ"], each["used"]) for each in plant["leaves"]] == [
        (None, True),
        ("flower", False),
    ]
    assert plant["leaves"][1]["unused_because"]["code"] == "unseen_organ"
    assert listed(api, q="zoe 2024-05") == [plant["id"]]
    exported = json.loads(api.get(IDENTIFICATIONS, params={"format": "jsonl"}).text)
    assert (observed(exported), exported["leaves"][1]["organ"]) == (READ, "flower")

    determine(api, plant)
    plant = api.patch(url_of(plant), json={"latitude": 44, "date": 2023, "observer": None}).json()
    assert observed(plant) == READ | {"latitude": 44, "date": "2023", "observer": None}
    assert (plant["uncertainty"], plant["revision"]) == (None, 2)
    assert api.patch(url_of(plant), json={"latitude": "44 N"}).json() == plant
    assert_problem(api.patch(url_of(plant), json={"latitude": None}), 422, "invalid_latitude")
    plant = api.patch(leaf_url(plant, 1), json={"organ": "leaf"}).json()
    assert (plant["result"]["leaves_used"], plant["revision"]) == (2, 3)
    assert plant["determination"]["species"] == "Olea europaea"

    fields = {"organs": '["bark"]', "date": "2025-01-31"}
    plant = api.post(f"{url_of(plant)}/leaves", files=images(leaf(2)), data=fields).json()
    assert (plant["leaves"][2]["organ"], plant["date"]) == ("bark", "2025-01-31")
    assert (plant["latitude"], plant["determination"]) == (44, None)


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"latitude": "91", "longitude": "0"}, "invalid_latitude"),
        ({"latitude": "43"}, "invalid_longitude"),
        ({"date": "2024-13-45"}, "invalid_date"),
        ({"observer": "a" * 501}, "invalid_observer"),
        ({"organs": "wing"}, "invalid_organ"),
        ({"organs": "leaf,leaf"}, "invalid_organ"),
        ({"organs": "[1"}, "invalid_request"),
        ({"organs": "[" * 9000}, "invalid_request"),
        ({"checklist": "absent"}, "checklist_not_found"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_value_is_refused_and_nothing_is_stored(embedded, fields, code):
    api = embedded.new_client()
    assert_problem(post(api, leaf(), **fields), 422, code)
    assert listed(api) == []


def test_each_of_the_most_images_may_have_a_tag(embedded):
    api = embedded.new_client()
    response = post(api, *[b"x"] * 50, wait=0, organs=["leaf"] * 50, **SEEN)
    plant = finished(api, response.headers["Location"])
    assert [each["organ"] for each in plant["leaves"]] == ["leaf"] * 50


def test_a_batch_takes_its_rows_values_or_else_its_own_and_withholds_a_private_place(embedded):
    api = embedded.new_client()
    manifest = (
        "path,plant_id,organ,latitude,longitude,date,observer,geoprivacy\n"
        "a.jpg,1,leaf,43.61,-3.5,2024-05-12,Zoé,\nb.jpg,1,flower,,,,,\n"
        "c.jpg,2,,12.3456,7.8912,,,private\n"
    )
    entries = {"a.jpg": leaf(0), "b.jpg": leaf(1), "c.jpg": leaf(0)}
    url = submit_batch(api, entries, manifest, observer="Ana", organ="scan")
    finished(api, url)
    first, second = results(api, url)
    assert (observed(first), second["observer"]) == (READ, "Ana")
    organs = [each["organ"] for plant in (first, second) for each in plant["leaves"]]
    assert (organs, first["leaves_used"]) == (["leaf", "flower", "leaf"], 1)
    answer = api.get(f"{url}/results?format=dwca&exact_places=true")
    archive = zipfile.ZipFile(io.BytesIO(answer.content))
    published = b"".join(map(archive.read, archive.namelist())).decode()
    assert "43.61" in published
    assert "12.3456" not in published


def test_a_part_of_a_page_is_left_out_and_taken_back(api, service, garden_model):
    model, _ = service.deployment.models.add(garden_model.read_bytes())
    page = draw_page(["lobed", "lobed", "palmate"], leaf_size=(240, 320)).encode()
    plant = identify(api, page, model=model)
    [image] = plant["leaves"]
    firsts = [part["result"]["confidence_set"][0]["species"] for part in image["parts"]]
    assert firsts == ["Quercus picta", "Quercus picta", "Acer pictum"]
    assert all(part["outline"] and part["used"] for part in image["parts"])
    assert "leaves_disagree" in plant["reasons"]
    assert listed(api, reason="leaves_disagree", needs_review=True) == [plant["id"]]
    again = api.get(url_of(plant), params={"confidence": 0.8}).json()
    assert {part["result"]["confidence"] for part in again["leaves"][0]["parts"]} == {0.8}

    determine(api, plant)
    without = api.patch(leaf_url(plant), json={"left_out": [2]}).json()
    assert (without["result"]["leaves_used"], without["determination"]) == (2, None)
    assert [part["used"] for part in without["leaves"][0]["parts"]] == [True, True, False]
    assert listed(api, reason="leaves_disagree") == []
    [summary] = api.get(IDENTIFICATIONS).json()["items"][0]["leaves"]
    assert (summary["part_count"], summary["left_out"]) == (3, [2])
    exported = json.loads(api.get(IDENTIFICATIONS, params={"format": "jsonl"}).text)
    assert exported["leaves"][0]["parts"] == without["leaves"][0]["parts"]

    assert_problem(api.patch(leaf_url(plant), json={"left_out": [3]}), 422, "invalid_part")
    assert_problem(api.patch(leaf_url(plant), json={"left_out": [0, 1, 2]}), 409, "last_part")
    assert_problem(api.patch(leaf_url(plant), json={}), 422, "invalid_request")
    assert api.patch(leaf_url(plant), json={"left_out": []}).json()["result"] == plant["result"]


@pytest.mark.thorough
def test_a_page_with_the_most_leaves_ends_within_the_time_limit(embedded, tables):
    api, page = embedded.new_client(), draw_page(["ovate"] * 40, leaf_size=(450, 600)).encode()
    started = time.monotonic()
    assert counts(finished(api, submit_batch(api, {"page.jpg": page}))) == ("done", 1, 1, 0)
    seconds = round(time.monotonic() - started)
    tables["A page of 40 leaves, on one core"].append({"seconds": seconds})
    [plant] = api.get(IDENTIFICATIONS).json()["items"]
    assert plant["leaves"][0]["part_count"] == 40
