"""Organ tags, place, date and observer, and whose pictures and answers these are."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from leafset.model.file import load_model, model_to_bytes
from leafset.model.sources import Source
from leafset.scoring.organs import Organs, SeenOrgan
from tests.support.api import IDENTIFICATIONS
from tests.support.pages import (
    MARKUP,
    assert_accessible,
    choose,
    drawn,
    expect_text_only,
    press,
    rows,
    shown_url,
)
from tests.support.pictures import taken_at
from tests.support.simulation import with_scorer
from tests.support.zips import zip_bytes

WILLOWS = {f"willow-{leaf}.jpg": drawn("lanceolate", leaf=leaf) for leaf in (4, 5)}
PASTE = """(field, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    clipboardData.items.add(new File(["cells"], "image.png"));
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def flowering_model(site, drawn_model):
    model = load_model(drawn_model)
    credits = {
        name: (Source(MARKUP, "CC BY 4.0"),) * len(pictures)
        for name, pictures in model.pictures.items()
    }
    organs = Organs({"leaf": SeenOrgan(20), "flower": SeenOrgan(20)})
    model = replace(with_scorer(model, organs=organs), picture_credits=credits)
    return site.deployment.models.add(model_to_bytes(model), "flowering")[0]


def test_place_date_and_observer_are_mended_kept_and_changed(open_page, key, api):
    position = {"latitude": -33.9, "longitude": 18.4, "accuracy": 12}
    page = open_page(key, geolocation=position, permissions=["geolocation"], locale="en-GB")
    page.goto("/")
    page.get_by_text("Place, date and observer").click()
    expect(page.get_by_label("Tag photos")).to_be_hidden()
    # As from a spreadsheet, whose picture of the cells is no leaf.
    page.get_by_label("Latitude").evaluate(PASTE, "43.61\t3.87")
    page.get_by_label("Date").fill("31 June 2024")
    page.get_by_label("Observer").fill(MARKUP)
    choose(page, "Choose images", WILLOWS)
    expect(page.get_by_role("alert")).to_contain_text("31 June 2024")
    expect(page.get_by_label("Date")).to_be_focused()
    assert_accessible(page)
    page.get_by_label("Date").fill("2024-06")
    press(page, "Identify from 2 leaves")
    facts = page.locator(".particulars dd")
    expect(facts).to_have_text(["43.61° N, 3.87° E", "Jun 2024", MARKUP])
    expect(page.locator(".card").first).to_be_visible()
    assert len(api.get(IDENTIFICATIONS).json()["items"]) == 1

    press(page, "Change these")
    press(page, "Use my position")
    expect(page.get_by_label("Latitude")).to_have_value("-33.90000")
    page.get_by_role("textbox", name="Date").clear()
    assert_accessible(page)
    press(page, "Save")
    expect(facts).to_have_text(["33.9° S, 18.4° E (± 12 m)", MARKUP])
    expect(page.get_by_role("button", name="Change these")).to_be_focused()
    assert api.get(shown_url(page)).json()["date"] is None

    page.get_by_role("link", name="New plant").click()
    expect(page.locator("summary")).to_have_text(f"Place, date and observer: {MARKUP}")
    press(page, "Forget my key")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert MARKUP not in page.evaluate("Object.values(localStorage)")


def test_photos_are_tagged_and_one_that_is_left_out_says_why(phone, api, flowering_model):
    phone.goto(f"/#/?model={flowering_model}")
    expect(phone.locator("h1")).to_have_text("Identify a plant from its photos")
    phone.get_by_label("Tag photos").check()
    choose(phone, "Choose images", WILLOWS)
    tag = phone.get_by_label("What willow-5.jpg shows")
    expect(tag.locator("> option")).to_have_text(["Not tagged", "Leaf", "Flower"])
    tag.select_option("Bark")
    assert_accessible(phone)
    press(phone, "Identify from 2 photos")

    expect(phone.locator(".meaning")).to_contain_text("a set from 1 photo")
    expect(phone.locator(".leaf.unused")).to_contain_text("Not used: the model was not trained on")
    expect(tag).to_have_value("bark")
    expect_text_only(phone, ".card figcaption")
    licence = phone.get_by_role("link", name="CC BY 4.0").first
    expect(licence).to_have_attribute("href", "https://creativecommons.org/licenses/by/4.0/")
    assert_accessible(phone)
    tag.select_option("Leaf")
    expect(phone.locator(".meaning")).to_contain_text("a set from 2 photos")
    assert [leaf["organ"] for leaf in api.get(shown_url(phone)).json()["leaves"]] == [None, "leaf"]


def test_a_collection_takes_them_from_chosen_columns_or_for_all_rows(page, api):
    page.goto("/#/collections")
    choose(page, "Choose a zip", {"trip.zip": zip_bytes({"a.jpg": b"a", "b.jpg": b"b"})})
    sheet = b"file,lat,lon,Wer\na.jpg,43.5,3.5,First team\nb.jpg,,,\n"
    choose(page, "Add a spreadsheet", {"trip.csv": sheet})
    columns = page.locator(".columns")
    expect(columns.get_by_label("Longitude")).to_have_value("lon")
    press(page, "Choose columns for place, date, observer or organ")
    columns.get_by_label("Observer").select_option("Wer")
    expect(columns).to_contain_text("First team")
    page.get_by_text("One place, date or observer for all").click()
    page.locator("details").get_by_label("Observer").fill("Second team")
    assert_accessible(page)
    press(page, "Upload and identify")
    expect(rows(page)).to_have_count(2)
    plants = api.get(IDENTIFICATIONS, params={"order": "oldest"}).json()["items"]
    seen = [(plant["latitude"], plant["observer"]) for plant in plants]
    assert seen == [(43.5, "First team"), (None, "Second team")]


def test_a_photos_own_place_is_shown_as_private_and_can_be_cleared(open_page, key):
    page = open_page(key, locale="en-GB")
    page.goto("/")
    choose(page, "Choose images", {"willow.jpg": taken_at(drawn("lanceolate"))})
    facts, note = page.locator(".particulars dd"), " (from the photo; private)"
    expect(facts).to_have_text([f"43.60833° N, 3.87917° W{note}", f"13 May 2024{note}"])
    press(page, "Change these")
    for label in ("Latitude", "Longitude"):
        page.get_by_label(label).fill("")
    press(page, "Save")
    expect(facts).to_have_text([f"13 May 2024{note}"])
