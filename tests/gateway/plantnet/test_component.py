"""Pl@ntNet's own web component, on another origin, in a real browser."""

import os
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.api import IDENTIFICATIONS, assert_problem, identify, leaf, url_of
from tests.support.processes import PATIENCE_SECONDS
from tests.support.receiver import serving
from tests.support.service import run_embedded

PAGE = Path(__file__).with_name("page")
PATIENCE_MS = PATIENCE_SECONDS * 1000


@pytest.fixture(scope="module")
def port():
    if not (PAGE / "node_modules" / "ai-taxonomist").exists():
        missing = "install npm (apt install npm), and `make test` will fetch ai-taxonomist"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(missing)
    with serving(partial(SimpleHTTPRequestHandler, directory=PAGE)) as listening:
        yield listening


@pytest.fixture(scope="module")
def leafset_service(port, garden_model):
    origin = f"http://127.0.0.1:{port}"
    with run_embedded(["--model", garden_model], cors_origins=origin) as service:
        yield service


@pytest.fixture
def show(browser, port, leafset_service, garden):
    """Opens the component, gives it an oak leaf, and returns the page."""
    ours = (f"http://127.0.0.1:{port}/", f"http://localhost:{port}/", f"{leafset_service.url}/")

    def open_page(host="127.0.0.1", **attributes):
        query = urlencode({"apiUrl": f"{leafset_service.url}/v2/identify/all", **attributes})
        page.goto(f"http://{host}:{port}/?{query}")
        page.locator("input[type=file]").set_input_files(garden / "Quercus picta" / "0" / "0.jpg")
        return page

    with browser.new_context() as context:
        context.route(lambda url: not url.startswith(ours), lambda route: route.abort())
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        yield open_page


@pytest.mark.parametrize("with_key", [False, True], ids=["no key", "identify key"])
def test_the_component_shows_the_confidence_set(show, leafset_service, with_key, tmp_path):
    key = leafset_service.new_key("identify", "site") if with_key else None
    page = show(**({"apiKey": key} if key else {}))
    expect(page.locator(".speciesName").first).to_have_text("Quercus picta", timeout=PATIENCE_MS)
    page.screenshot(path=tmp_path / "component.png", animations="disabled")

    owner = leafset_service.new_client(client="site" if key else "default")
    (record,) = owner.get(IDENTIFICATIONS).json()["items"]
    candidates = record["result"]["confidence_set"]
    expect(page.locator(".speciesName")).to_have_text([each["species"] for each in candidates])
    score = float(page.locator(".score").first.inner_text().removesuffix("%"))
    assert (score, record["result"]["calibrated"]) == (50, False)


def test_a_listed_page_can_read_a_refusal(show):
    refusal = show(apiKey="leafset_0_0").get_by_text("Error: Unauthorized")
    expect(refusal).to_be_visible(timeout=PATIENCE_MS)


def test_a_page_from_an_unlisted_origin_gets_nothing(show, leafset_service):
    page = show("localhost", apiKey=leafset_service.new_key("identify", "unlisted"))
    expect(page.get_by_text("Error: Failed to fetch")).to_be_visible(timeout=PATIENCE_MS)
    assert leafset_service.new_client(client="unlisted").get(IDENTIFICATIONS).json()["items"] == []


def test_a_preflight_allows_a_listed_origin_alone(port, leafset_service):
    def allowed(origin):
        headers = {
            "Origin": origin,
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization",
        }
        answer = leafset_service.connect().options("/v2/identify/all", headers=headers)
        return answer.is_success and answer.headers["Access-Control-Allow-Origin"] == origin

    assert allowed(f"http://127.0.0.1:{port}")
    assert not allowed(f"http://localhost:{port}")


def test_without_a_key_a_listed_origin_can_only_identify(port, leafset_service):
    owner, site = leafset_service.connect(), leafset_service.connect()
    site.headers["Origin"] = f"http://127.0.0.1:{port}"
    private, public = identify(owner, leaf()), identify(site, leaf())
    assert site.get(url_of(public)).status_code == 200
    assert_problem(site.get(url_of(private)), 404, "identification_not_found")
    as_image = {"Sec-Fetch-Mode": "no-cors", "Sec-Fetch-Site": "cross-site"}
    for response in (
        site.get(IDENTIFICATIONS),
        site.delete(url_of(public)),
        site.post("/v1/models/starter/activate"),
        owner.get(private["leaves"][0]["image_url"], headers=as_image),
    ):
        assert_problem(response, 403, "role_forbidden")
    for plant in (private, public):
        owner.delete(url_of(plant)).raise_for_status()
