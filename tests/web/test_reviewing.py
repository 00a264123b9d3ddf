"""Reviewing a collection under the blind audit, and with the client's own taxonomy."""

from playwright.sync_api import expect

from tests.support.api import finished
from tests.support.audits import audit_all
from tests.support.batches import submit_batch
from tests.support.pages import MARKUP, drawn, expect_text_only, press, shown_url


def test_a_drawn_plant_gives_nothing_away_and_is_then_determined_by_a_named_person(page, api):
    taxa = b"name,id,synonyms\nSalix nova,41,Salix picta\nUlmus minor,42,Ulmus campestris\n"
    api.put("/v1/taxonomy", files={"file": ("taxa.csv", taxa)}).raise_for_status()
    audit_all(api)
    images = {"Salix.jpg": drawn("lanceolate", leaf=4)}
    batch = finished(api, submit_batch(api, images, b"path,species\nSalix.jpg,Salix picta\n"))
    page.goto(f"/#/collections/{batch['id']}?show=all")
    expect(page.get_by_text("1 plant waits in the blind audit")).to_be_visible()
    assert "Salix" not in page.content()
    page.get_by_role("link", name="Go to the audit").click()
    press(page, "Start naming")
    field = page.get_by_label("Scientific name")
    field.fill("Ulmus campestris")
    expect(page.get_by_text("Your taxonomy has this as Ulmus minor (42).")).to_be_visible()
    press(page, "Record")
    page.get_by_role("link", name="Open this plant").click()

    expect(page.get_by_role("link", name="← Collection")).to_be_visible()
    expect(page.get_by_alt_text("A reference photo of Salix nova").first).to_be_visible()
    page.get_by_text("Sign your answers").click()
    page.get_by_label("Your name").fill(MARKUP)
    press(page, "Name it yourself…")
    field.fill("ulm")
    expect(page.locator(".suggestions i")).to_have_text(["Ulmus minor"])
    field.fill("41")
    press(page, "Record")
    expect(page.locator(".recorded")).to_contain_text("Determined as Salix nova")
    expect_text_only(page, ".recorded")
    recorded = api.get(shown_url(page)).json()["determination"]
    assert (recorded["taxon_id"], recorded["determined_by"]) == ("41", MARKUP)
