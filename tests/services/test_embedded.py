import re
import socket

import pytest

from leafset.model.file import model_from_bytes
from tests.support.api import (
    assert_problem,
    crashing_leaf,
    identify,
    leaf,
    post,
)
from tests.support.models import starter_variant
from tests.support.processes import eventually
from tests.support.service import run_embedded

ORIGIN = "https://herbarium.example"


def test_a_crashing_image_does_not_take_the_server_down(embedded):
    api = embedded.new_client()
    assert_problem(post(api, ("bad.jpg", crashing_leaf())), 422, "processing_crashed", "bad.jpg")
    assert identify(api, leaf())["status"] == "done"


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    model = tmp_path_factory.mktemp("model") / "starter!.leafset"
    model.write_bytes(starter_variant("own"))
    arguments = ["--host", "0.0.0.0", "--model", model]
    settings = {"cors_origins": ORIGIN, "max_concurrent_uploads": 1, "max_image_megapixels": 0.1}
    with run_embedded(arguments, **settings) as service:
        yield service


def test_off_loopback_keys_are_required_and_the_first_is_printed(public):
    assert_problem(public.connect().get("/v1/models"), 401, "key_required")
    [key] = re.findall(r"^leafset_\w+$", public.processes["serve"].log.read_text(), re.MULTILINE)
    listed = public.connect(key).get("/v1/models", headers={"Host": "leaves.example"}).json()
    active = [model["id"] for model in listed["items"] if model["active"]]
    assert active == [model_from_bytes(starter_variant("own")).id]


def test_a_served_model_takes_its_files_name_as_far_as_it_can(public):
    assert public.new_client().get("/v1/models/starter-2").json()["description"] == "own"


def test_only_listed_origins_may_call_from_a_browser(public):
    def allowed(origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        response = public.connect().options("/v1/identifications", headers=headers)
        return response.headers.get("Access-Control-Allow-Origin")

    assert (allowed(ORIGIN), allowed("https://other.example")) == (ORIGIN, None)


def test_uploads_past_the_limit_are_told_to_come_back(public):
    key = public.new_key()
    api = public.connect(key)
    with socket.create_connection(("127.0.0.1", public.port)) as slow:
        slow.sendall(
            f"POST /v1/identifications HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {key}\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 999\r\n"
            "Expect: 100-continue\r\n\r\n".encode()
        )
        assert slow.recv(100).startswith(b"HTTP/1.1 100")
        refused = post(api, leaf())
    assert_problem(refused, 503, "too_many_uploads")
    assert int(refused.headers["Retry-After"]) > 0
    eventually(lambda: post(api, b"").status_code == 422, "the abandoned upload's slot")


def test_the_pixel_limit_is_a_setting(public):
    assert_problem(post(public.new_client(), leaf()), 422, "image_too_large", "0.1 megapixels")
