"""Common names in the browser's language, or in one that the person chooses."""

from playwright.sync_api import expect

from tests.support.api import identify
from tests.support.pages import assert_accessible, drawn

NAMES = {"fr": ["Saule peint"], "de": ["Bunte Weide"]}


def test_names_follow_the_browser_until_a_language_is_chosen(open_page, key, api):
    api.put("/v1/taxonomy", json=[{"name": "Salix picta", "common_names": NAMES}])
    plant = identify(api, drawn("lanceolate", leaf=4))
    page = open_page(key, locale="fr-CA")
    page.goto(f"/#/plants/{plant['id']}")
    name = page.locator(".naming .common").first
    expect(name).to_have_text("Saule peint")
    expect(name).to_have_attribute("lang", "fr")
    assert_accessible(page)

    page.get_by_label("Common names").select_option(label="Deutsch")
    expect(name).to_have_text("Bunte Weide")
    page.goto("/#/model")
    page.reload()
    expect(page.get_by_text("Bunte Weide").first).to_be_visible()
    expect(page.get_by_text("Painted maple").first).to_be_visible()
    page.get_by_label("Common names").select_option(label="English")
    expect(page.get_by_text("Painted willow").first).to_be_visible()
