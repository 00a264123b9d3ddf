"""An accepted genus, and answers that stop at a genus or a family, on the page."""

from playwright.sync_api import expect

from tests.support.api import identify, url_of
from tests.support.audits import audit_all
from tests.support.pages import assert_accessible, drawn, press


def oak(api):
    """The model's two oaks are drawn alike."""
    plant = identify(api, drawn("lobed", leaf=1), unknown_share=0, max_error=0.15)
    assert plant["result"]["accepted_taxon"]["name"] == "Quercus"
    return plant


def test_an_accepted_genus_is_shown_and_can_be_the_determination(page, api):
    plant = oak(api)
    page.goto(f"/#/plants/{plant['id']}")
    expect(page.locator(".verdict h2")).to_have_text("oak Quercus")
    expect(page.locator(".verdict")).to_contain_text("The genus is right 85 in 100 times or more")
    expect(page.locator(".decision")).to_contain_text("Accepted as the genus Quercus")
    assert_accessible(page)
    press(page, "Only the genus Quercus")
    expect(page.locator(".recorded")).to_contain_text("Determined as Quercus")
    assert api.get(url_of(plant)).json()["determination"]["in_set"]


def test_a_family_is_a_naming_in_the_audit(page, api):
    audit_all(api)
    page.goto(f"/#/plants/{oak(api)['id']}")
    page.get_by_label("Scientific name").fill("fagaceae")
    expect(page.get_by_text("recorded as a family")).to_be_visible()
    assert "the genus Quercus" not in page.locator("main").inner_text()
    press(page, "Record")
    expect(page.get_by_text("accepted as the genus Quercus, and was right")).to_be_visible()
    page.goto("/#/monitoring")
    by_model = page.get_by_role("region", name="Figures by model")
    expect(by_model).to_contain_text("0 of 1, promised 15%")
    expect(by_model).to_contain_text("1 to a genus or family")
