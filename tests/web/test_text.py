"""Whatever people have typed stays text."""

from urllib.parse import quote

from playwright.sync_api import expect

from tests.support.pages import MARKUP, drawn, expect_text_only, identify_on


def test_html_in_file_and_species_names_shows_as_text(page, api, markup_model):
    files = {f"{MARKUP}.jpg": drawn("lobed"), f"{MARKUP}.txt": b"no image"}
    identify_on(page, api, files, markup_model)
    page.locator(".pick").first.click()
    expect_text_only(page, "h1", ".filename", ".caution", ".card h3 i", ".card p", ".recorded")
    assert MARKUP in page.title()
    link = f"https://www.gbif.org/taxon/{quote(MARKUP, safe='()')}"
    expect(page.locator(".card a").first).to_have_attribute("href", link)

    page.get_by_role("link", name="Model: markup").click()
    page.get_by_text("About the model").click()
    page.get_by_text("Tree of look-alikes").click()
    expect_text_only(page, ".lead", ".species i", ".dendrogram li")
    page.get_by_role("link", name="Identify").click()
    expect_text_only(page, ".recent i", ".recent small")
