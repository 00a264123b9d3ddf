"""Checklists: made, chosen, replaced and deleted, and the plants that are not on them."""

from playwright.sync_api import expect

from tests.support.api import finished, listed
from tests.support.batches import submit_batch
from tests.support.pages import (
    MARKUP,
    assert_accessible,
    choose,
    drawn,
    expect_text_only,
    open_details,
    press,
    rows,
    show,
    shown_url,
    unfold,
)

NAME = "Côte d'Or (north)"
MAPLE = {"maple.jpg": drawn("palmate", leaf=6)}
WILLOW = {"willow.jpg": drawn("lanceolate", leaf=4)}


def test_a_checklist_is_made_used_replaced_and_deleted(page, api):
    page.goto("/#/checklists")
    page.get_by_label("Name of the list").fill(NAME)
    page.get_by_label("Species").fill(f"Salix picta L.\nquercus picta\n\nUlmus minor\n{MARKUP}")
    assert_accessible(page)
    press(page, "Save the checklist")
    expect(page.locator(".lead")).to_have_text("4 species, of which the model drawn knows 2.")
    expect(page.locator(".species-columns").first).to_contain_text("Ulmus minor")
    expect_text_only(page, ".species-columns i")
    assert_accessible(page)

    page.get_by_role("link", name="Identify a plant with it").click()
    expect(page.get_by_text("The model lacks 2 of its 4 species.")).to_be_visible()
    choose(page, "Choose images", MAPLE)
    expect(page.locator(".verdict .tag")).to_have_text("Not on the checklist")
    expect(page.locator(".verdict h2")).to_contain_text("Acer pictum")
    assert listed(api, q="painted maple") == listed(api)
    expect(page.locator(".cards")).not_to_contain_text("Acer pictum")
    assert_accessible(page)
    press(page, "Pick Acer pictum")
    expect(page.locator(".recorded")).to_contain_text("Determined as Acer pictum")
    assert api.get(shown_url(page)).json()["checklist"] == NAME
    page.get_by_role("link", name="New plant").click()
    expect(page.get_by_role("combobox", name="Checklist")).to_have_value(NAME)
    page.go_back()

    page.locator(".particulars").get_by_role("link", name=NAME).click()
    choose(page, "Choose a file", {"list.csv": b"Family;Scientific name\nAceraceae;Acer pictum\n"})
    press(page, "Replace")
    expect(page.locator(".species-columns i")).to_have_text(["Acer pictum"])
    page.once("dialog", lambda question: question.accept())
    press(page, "Delete this checklist")
    expect(page.locator("h1")).to_have_text("Checklists")
    assert api.get("/v1/checklists").json()["items"] == []


def test_a_collection_points_out_unlisted_species_and_is_identified_again(page, api, markup_model):
    api.put("/v1/checklists/river", json=["Salix picta", "Quercus picta", "Ulmus minor"])
    url = submit_batch(api, MAPLE | WILLOW, checklist="river")
    batch = finished(api, url)
    page.goto(f"/#/collections/{batch['id']}?show=all")
    expect(page.get_by_text("1 plant looks like a species that is not on the")).to_be_visible()
    unfold(page, "Settings")
    page.get_by_text("The model lacks 1 listed species").click()
    expect(page.locator(".species-columns")).to_have_text("Ulmus minor")
    page.get_by_role("link", name="Show it").click()
    expect(rows(page)).to_have_text(["maple.jpg"])
    expect(page.locator(".tile")).to_contain_text("Like Acer pictum, not listed")
    open_details(page, "maple.jpg")
    press(page, "Pick Acer pictum")
    expect(page.locator(".recorded")).to_be_visible()

    page.goto(f"/#/collections/{batch['id']}?show=determined")
    unfold(page, "Settings")
    press(page, "Identify again…")
    expect(page.get_by_role("button", name="Identify again", exact=True)).to_be_disabled()
    page.get_by_role("combobox", name="Checklist").select_option("")
    page.get_by_role("combobox", name="Model").first.select_option(markup_model)
    assert_accessible(page)
    press(page, "Identify again")
    expect(page.locator(".toolbar")).to_contain_text("Model: markup")
    expect(page.locator(".lead")).to_have_text("Finished: 2 plants")
    expect(page.locator(".tile .name")).to_have_text("✓ Acer pictum")
    show(page, "To review")
    expect_text_only(page, ".tile i")
    assert api.get(url).json()["checklist"] is None
