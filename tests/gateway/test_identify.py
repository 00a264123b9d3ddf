import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from leafset.features.extractor import create_extractor
from leafset.imaging.decode import decode_image
from leafset.imaging.drawing import draw_leaf
from leafset.model.file import load_model
from leafset.options import Options
from tests.support.api import (
    IDENTIFICATIONS,
    HeldLeaf,
    assert_problem,
    finished,
    identify,
    leaf,
    post,
    resized,
    url_of,
)
from tests.support.processes import eventually


@pytest.fixture(scope="module")
def library():
    model = load_model()
    extractor = create_extractor(model.spec)

    def conclude(files, confidence=0.95, method="ranked", marks=None):
        features = (extractor.extract(decode_image(data), "auto", marks) for data in files)
        return model.conclude(
            [model.weigh(each) for each in features], Options(confidence=confidence, method=method)
        ).result

    return conclude


def assert_same(result, expected):
    assert [entry["species"] for entry in result["confidence_set"]] == expected.species
    assert result["set_probability"] == pytest.approx(expected.set_probability, abs=1e-3)
    for field in ("confidence", "method", "calibrated", "unfamiliar", "leaves_used", "model"):
        assert result[field] == getattr(expected, field)


def test_the_service_gives_the_set_that_the_library_gives(api, library):
    files = [leaf(number) for number in range(3)]
    plant = identify(api, *files, confidence=0.9, external_id="007", metadata='{"site": "Sète"}')
    assert_same(plant["result"], library(files, 0.9))
    assert (plant["status"], plant["revision"]) == ("done", 1)
    assert (plant["external_id"], plant["metadata"]) == ("007", {"site": "Sète"})
    assert api.get(url_of(plant)).json() == plant
    for data, view in zip(files, plant["leaves"], strict=True):
        assert_same(view["result"], library([data], 0.9))
        assert len(view["outline"]) > 10


def test_a_large_scan_gives_the_librarys_set_and_leaves_no_working_copy(service, api, library):
    image = draw_leaf(size=(1200, 1600)).image
    noise = np.random.default_rng(0).integers(0, 4, image.shape, np.uint8)
    scan = io.BytesIO()
    Image.fromarray(np.minimum(image, 250) + noise).save(scan, "PNG", compress_level=1)
    assert scan.tell() > 1_000_000
    assert_same(identify(api, scan.getvalue())["result"], library([scan.getvalue()]))
    assert not [name for name in service.deployment.blobs.names("images") if ".tiff" in name]


def test_resized_copies_count_once_and_several_pages_are_refused(api):
    page, file = Image.open(io.BytesIO(leaf())), io.BytesIO()
    page.save(file, "PDF", save_all=True, append_images=[page])
    plant = identify(api, leaf(), resized(leaf(), 0.7), file.getvalue())
    assert plant["leaves"][2]["error"]["code"] == "several_pages"
    cut_again = api.get(url_of(plant), params={"confidence": 0.9}).json()
    for result in (plant["result"], cut_again["result"]):
        assert result["leaves_used"] == 1
        assert "repeated_leaf" in [warning["code"] for warning in result["warnings"]]


def test_marks_reach_the_extractor(api, library):
    drawn = draw_leaf()
    marks = {name: list(point) for name, point in vars(drawn.marks).items()}
    plant = identify(api, leaf(1), drawn.encode("JPEG"), marks=json.dumps([None, marks]))
    assert [view["marks"] for view in plant["leaves"]] == [None, marks]
    assert plant["leaves"][1]["landmarks"]["source"] == "marked"
    assert_same(plant["leaves"][1]["result"], library([drawn.encode("JPEG")], marks=drawn.marks))


def test_a_set_is_cut_again_without_changing_the_record(api, library):
    plant = identify(api, leaf())
    recut = api.get(url_of(plant), params={"confidence": 0.6, "method": "tree"}).json()
    assert_same(recut["result"], library([leaf()], 0.6, "tree"))
    assert api.get(url_of(plant)).json() == plant


def test_a_failed_leaf_is_left_out_and_named(api, library):
    plant = identify(api, ("notes.jpg", b"plain text"), leaf(), ("empty.jpg", b""))
    assert_same(plant["result"], library([leaf()]))
    assert [view["used"] for view in plant["leaves"]] == [False, True, False]
    codes = [view["error"] and view["error"]["code"] for view in plant["leaves"]]
    assert codes == ["not_an_image", None, "empty_file"]
    failures = [each for each in plant["result"]["warnings"] if each["code"] == "leaf_failed"]
    assert [each["message"].split(":")[0] for each in failures] == [
        "left out notes.jpg",
        "left out empty.jpg",
    ]


def test_a_plant_with_no_usable_image_is_a_problem_that_names_the_file(api):
    response = post(api, ("half.jpg", leaf()[:2000]))
    assert_problem(response, 422, "truncated_image", "half.jpg", "cut short")
    record = api.get(response.headers["Location"]).json()
    assert (record["status"], record["result"], record["needs_review"]) == ("failed", None, True)


def test_work_that_outlasts_the_wait_is_a_202_to_follow(api, tmp_path):
    held = HeldLeaf(tmp_path)
    response = post(api, held.data, wait=0)
    assert (response.status_code, response.json()["result"]) == (202, None)
    url = response.headers["Location"]
    held.wait_until_held()
    running = api.get(IDENTIFICATIONS, params={"status": "running"}).json()["items"]
    refused = api.put(f"{url}/determination", json={"species": None})
    held.let_go()
    assert [(url_of(plant), plant["status"]) for plant in running] == [(url, "running")]
    assert_problem(refused, 409, "not_finished")
    assert finished(api, url)["status"] == "done"


def test_features_are_reused_within_a_client_only(service, api, tmp_path):
    counted = HeldLeaf(tmp_path)
    counted.let_go()
    assert identify(api, counted.data)["result"] == identify(api, counted.data)["result"]
    assert counted.attempts == 1
    identify(service.new_client(), counted.data)
    assert counted.attempts == 2


def test_an_idempotency_key_makes_retries_safe(service, api):
    headers = {"Idempotency-Key": "first"}
    with ThreadPoolExecutor() as pool:
        plants = list(pool.map(lambda _: identify(api, leaf(), headers=headers), range(4)))
    assert len({plant["id"] for plant in plants}) == 1
    assert len(api.get(IDENTIFICATIONS).json()["items"]) == 1
    assert_problem(post(api, leaf(1), headers=headers), 422, "idempotency_key_reused")
    assert_problem(post(api, leaf(), method="tree", headers=headers), 422, "idempotency_key_reused")
    assert identify(service.new_client(), leaf(1), headers=headers)["id"] != plants[0]["id"]


def test_delete_removes_the_record_and_its_image(service, api):
    stored = service.deployment.blobs.names
    before = set(stored("images"))
    plant = identify(api, leaf())
    [image] = set(stored("images")) - before
    assert api.delete(url_of(plant)).status_code == 204
    for response in (api.get(url_of(plant)), api.delete(url_of(plant))):
        assert_problem(response, 404, "identification_not_found")
    assert api.get(IDENTIFICATIONS).json()["items"] == []
    eventually(lambda: image not in set(stored("images")), "the collector")
