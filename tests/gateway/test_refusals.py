import json

import pytest

from tests.support.api import IDENTIFICATIONS, assert_problem, identify, images, leaf, post, url_of

MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}
PART = b'--b\r\nContent-Disposition: form-data; name="images"; filename="a.jpg"\r\n\r\nleaf'


@pytest.fixture
def api(embedded):
    with embedded.new_client() as client:
        yield client
        assert client.get(IDENTIFICATIONS).json()["items"] == []


@pytest.mark.parametrize(
    ("fields", "code", "word"),
    [
        ({"confidence": "95"}, "invalid_request", "confidence"),
        ({"confidence": "nan"}, "invalid_request", "confidence"),
        ({"confidence": ["0.9", "0.8"]}, "invalid_request", "confidence"),
        ({"confidance": "0.9"}, "invalid_request", "confidance"),
        ({"method": "best"}, "invalid_request", "'ranked' or 'tree'"),
        ({"external_id": "a\0b"}, "invalid_request", "external_id"),
        ({"metadata": "[1]"}, "invalid_request", "metadata"),
        ({"metadata": '{"a": NaN}'}, "invalid_request", "metadata"),
        ({"metadata": '{"a":' * 20 + "1" + "}" * 20}, "invalid_request", "nested"),
        ({"metadata": json.dumps({"a": "x" * 20_000})}, "invalid_request", "16 kB"),
        ({"marks": "{"}, "invalid_request", "marks"),
        ({"marks": "[null, null]"}, "invalid_marks", "one entry for each image"),
        ({"marks": '[{"base":[0,0],"apex":[0,0],"edge":[1,1]}]'}, "invalid_marks", "leaf-0.jpg"),
        ({"model": "absent"}, "model_not_found", "model"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_field_is_named(api, fields, code, word):
    assert_problem(post(api, leaf(), **fields), 422, code, word)


@pytest.mark.parametrize(
    ("request_parts", "status", "code", "word"),
    [
        ({"json": {"images": []}}, 415, "not_multipart", "multipart/form-data"),
        ({"files": {"method": (None, "tree")}}, 422, "file_required", "images"),
        ({"files": {"images": (None, "leaf.jpg")}}, 422, "file_required", "@FILE"),
        ({"files": {"image": ("a.jpg", b"\xff\xd8")}}, 422, "invalid_request", "field images"),
        ({"files": images(*[b"x"] * 51)}, 422, "too_many_images", "50"),
        ({"files": images(("big.tif", bytes(5_000_001)))}, 413, "file_too_large", "big.tif"),
        ({"content": PART, "headers": MULTIPART}, 400, "malformed_body", "cut short"),
        ({"content": b"leaf", "headers": MULTIPART}, 400, "malformed_body", "multipart"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_is_refused_with_its_cause(api, request_parts, status, code, word):
    assert_problem(api.post(IDENTIFICATIONS, **request_parts), status, code, word)


def test_json_bodies_have_a_limit(api):
    response = api.put(f"{IDENTIFICATIONS}/any/determination", json={"species": "x" * 70_000})
    assert_problem(response, 413, "body_too_large", "limit of 64 kB")


def test_unknown_routes_and_methods_are_problems_too(api):
    assert_problem(api.get("/v1/nothing"), 404, "not_found")
    assert_problem(api.put(IDENTIFICATIONS), 405, "method_not_allowed")


def test_blank_fields_count_as_absent(embedded):
    api = embedded.new_client()
    plant = identify(api, leaf(), confidence="", model="", marks="")
    assert api.get(url_of(plant)).json()["result"]["confidence"] == 0.95
