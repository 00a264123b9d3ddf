"""The API reference at /docs, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support.api import leaf
from tests.support.zips import zip_bytes


@pytest.fixture
def page(browser, embedded):
    """Fails if the page asks for anything from elsewhere, or reports an error."""
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        context.route(lambda url: not url.startswith(f"{embedded.url}/"), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.goto(f"{embedded.url}/docs")
        yield page
    assert faults == []


def try_out(page, path, name, content):
    """Attaches one file, fills in no other field, and gives the response."""
    operation = page.locator(".opblock-post", has=page.locator(f'[data-path="{path}"]'))
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    operation.locator("input[type=file]").first.set_input_files(file)
    # A drawn leaf is of no species that the starter knows.
    for choice in operation.locator("[data-param-name=no-reject] select").all():
        choice.select_option("true")
    with page.expect_response(lambda response: response.request.method == "POST") as sent:
        operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table")).to_contain_text(str(sent.value.status))
    return sent.value


def test_a_file_alone_is_enough_for_each_form(page):
    """In one visit, since Swagger UI takes seconds to read the schema."""
    plant = try_out(page, "/v1/identifications", "leaf.jpg", leaf())
    assert plant.status == 200, plant.text()
    assert plant.json()["result"]["confidence_set"]

    batch = try_out(page, "/v1/batches", "leaves.zip", zip_bytes({"leaf.jpg": leaf()}))
    assert batch.status == 202, batch.text()
    for record in (plant.json(), batch.json()):
        assert (record["external_id"], record["metadata"]) == (None, None)

    response = try_out(page, "/v2/identify/{project}", "leaf.jpg", leaf())
    assert response.status == 200, response.text()


def test_swagger_ui_comes_with_its_licence(embedded):
    with embedded.connect() as api:
        assert "Apache License" in api.get("/docs/swagger-ui/LICENSE").text
        assert api.get("/docs/", follow_redirects=True).url.path == "/docs"
