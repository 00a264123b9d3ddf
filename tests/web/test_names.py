"""A model of a checklist."""

import secrets

from playwright.sync_api import expect

from tests.support.pages import PHONE, assert_accessible, press
from tests.support.trained import TRAININGS


def test_an_admin_starts_a_model_of_a_checklist_with_one_button(site, open_page):
    key = site.new_key("admin", secrets.token_hex(4))
    api, page = site.connect(key), open_page(key, **PHONE)
    api.put("/v1/checklists/valley", json={"species": ["Poa annua", "Bellis perennis"]})
    # The real job would download its encoder.
    started = {"id": "1", "names": "valley", "status": "cancelled"}
    page.route(f"**{TRAININGS}", lambda route: route.fulfill(json=started, status=202))
    page.goto("/#/checklists/valley")
    expect(page.locator("#flora")).to_contain_text("about a hundred plants")
    assert_accessible(page)
    with page.expect_request(lambda request: request.method == "POST") as sent:
        press(page, "Make a model of these names")
    assert sent.value.post_data_json == {"names": "valley"}
    expect(page.locator("#flora")).to_contain_text("made no model")
