import secrets
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from leafset.model.file import model_to_bytes
from leafset.model.sources import Source
from tests.support.pages import (
    MARKUP,
    PHONE,
    assert_accessible,
    download,
    expect_text_only,
    identify_on,
    press,
)
from tests.support.service import run_embedded
from tests.support.trained import (
    NEW_SPECIES,
    REAL_FIT_SECONDS,
    add_trained,
    base_model,
    determine_passion_flowers,
    drawn_plant,
    first_species,
    real_plants,
    teach,
)


def test_an_admin_trains_compares_activates_and_is_warned_of_a_loss(site, open_page):
    client = secrets.token_hex(4)
    source = Source(MARKUP, "CC BY 4.0", 18)
    pictured = {"pictures": {"ovate": (drawn_plant("ovate", 0),)}, "sources": (source,)}
    base = replace(base_model(), **pictured, picture_credits={"ovate": (source,)})
    base_id = add_trained(site.deployment, model_to_bytes(base), client, client)
    key = site.new_key("admin", client)
    api, page = site.connect(key), open_page(key, **PHONE)
    api.post(f"/v1/models/{base_id}/activate")

    page.goto("/#/model")
    page.get_by_text("About the model").click()
    page.get_by_text("CC BY 4.0: 18 images").click()
    expect_text_only(page, ".sources li", ".species .credit")
    page.get_by_role("link", name="Manage").click()
    expect(page.locator(".preview")).to_contain_text("nothing to learn yet")
    press(page, "Train")
    expect(page.get_by_role("alert")).to_contain_text("nothing to learn")
    teach(api, "Acer pictum", "palmate", range(5), model=base_id)
    press(page, "Train")
    expect(page.get_by_role("alert")).to_contain_text("There are new names")
    page.get_by_label("Acer pictum").check()
    press(page, "Train")
    press(page, "Cancel training")
    expect(page.get_by_text("was cancelled, and made no model")).to_be_visible()

    page.get_by_text("Options").click()
    page.get_by_label("Name of the new model").fill(f"{client}-maples")
    press(page, "Train")
    expect(page.get_by_role("progressbar")).to_be_visible()
    comparison = page.locator(".comparison")
    expect(comparison).to_contain_text("too few to tell", timeout=REAL_FIT_SECONDS * 1000)
    expect(page.locator("#training")).to_contain_text("help most for Acer pictum (+")
    expect(comparison.locator(".notice strong")).to_contain_text("Use the new model")
    expect(comparison.locator(".names")).to_have_text(["Acer pictum"])
    expect(comparison.locator("tbody tr").first.locator("td")).to_contain_text(["0 of 1", "1 of 1"])
    assert_accessible(page)

    press(page, f"Activate {client}-maples")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Model: {client}-maples")
    expect(page.locator(".standing").first).to_contain_text(f"{client} only")
    history = [f"{client}-maples", client, "drawn", "starter"]
    expect(page.locator(".history a")).to_have_text(history)
    expect(page.locator(".history time").first).to_be_visible()
    saved = download(page, f"Download {client}-maples")
    assert saved.suggested_filename == f"{client}-maples.leafset"
    species = api.get(f"/v1/models/{client}-maples").json()["species"]
    (maple,) = (each for each in species if each["name"] == "Acer pictum")
    assert "<polygon" in api.get(maple["outlines"][0]).text
    press(page, f"Roll back to {client}")
    expect(page.get_by_role("alert")).to_contain_text("lacks 1 species")
    expect(page.get_by_role("alert")).to_contain_text("Acer pictum")
    assert not api.get(f"/v1/models/{base_id}").json()["active"]
    press(page, "Roll back anyway")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Model: {client}")
    assert api.get(f"/v1/models/{base_id}").json()["active"]

    page.once("dialog", lambda question: question.accept())
    press(page, f"Remove {client}-maples")
    expect(page.locator(".other-models")).not_to_contain_text("maples")
    assert api.get(f"/v1/models/{client}-maples").status_code == 404


def test_there_is_no_rolling_back_without_an_earlier_model(site, open_page):
    key = site.new_key("admin", secrets.token_hex(4))
    site.connect(key).post("/v1/models/rollback")
    page = open_page(key)
    page.goto("/#/manage")
    expect(page.get_by_role("button", name="Activate drawn")).to_be_visible()
    expect(page.locator(".history li")).to_have_count(1)
    expect(page.get_by_role("button", name="Roll back")).to_have_count(0)
    assert_accessible(page)


@pytest.mark.thorough
def test_the_starter_learns_a_species_on_the_page(open_page, datasets):
    with run_embedded(bulk_slots=1) as service, service.connect() as api:
        determine_passion_flowers(api, datasets)
        page = open_page(url=service.url)
        page.goto("/#/manage")
        page.get_by_label(NEW_SPECIES).check()
        press(page, "Train")
        gained = page.locator(".comparison .names")
        expect(gained).to_have_text([NEW_SPECIES], timeout=REAL_FIT_SECONDS * 1000)
        expect(page.locator(".comparison")).to_contain_text("Lost: none")
        page.locator(".comparison").get_by_role("button", name="Activate").click()
        expect(page.locator(".standing").first).to_contain_text("72 species")

        for data_set, species in [("passiflora", NEW_SPECIES), ("imageclef2011", "Ginkgo biloba")]:
            [image, *_], *_ = real_plants(datasets / data_set / "test.csv", species)
            assert first_species(identify_on(page, api, {"leaf.jpg": image})) == species
            expect(page.locator(".card h3 i").first).to_have_text(species)
