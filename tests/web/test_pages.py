"""A page of several leaves: each is numbered, has its own set, and can be left out."""

import pytest
from playwright.sync_api import expect

from leafset.imaging.drawing import draw_page
from tests.support.api import finished
from tests.support.batches import submit_batch
from tests.support.pages import (
    assert_accessible,
    centre,
    choose,
    drawn,
    identify_on,
    open_details,
    press,
    show_reason,
    shown_url,
)

TWO_WILLOWS_AND_A_MAPLE = draw_page(["lanceolate", "palmate", "lanceolate"]).encode()


def test_a_stray_leaf_is_found_in_review_left_out_and_taken_back(phone, api):
    batch = finished(api, submit_batch(api, {"sheet.jpg": TWO_WILLOWS_AND_A_MAPLE}))
    phone.goto(f"/#/collections/{batch['id']}")
    show_reason(phone, "Leaves disagree (1)")
    expect(phone.locator(".tile")).to_contain_text("Leaves disagree")
    open_details(phone, "sheet.jpg")

    parts = phone.locator(".parts > li")
    expect(parts).to_contain_text(["Salix picta", "Acer pictum", "Salix picta"])
    expect(parts.filter(has_text="Differs")).to_contain_text(["Acer pictum"])
    expect(phone.locator(".page")).to_contain_text("The leaves disagree")
    picture = phone.get_by_alt_text("in sheet.jpg")
    expect(picture).to_be_visible()
    [leaf] = api.get(shown_url(phone)).json()["leaves"]
    for number, part in enumerate(leaf["parts"], start=1):
        middle = [(min(axis) + max(axis)) / 2 for axis in zip(*part["outline"], strict=True)]
        drawing = phone.locator(".part", has_text=str(number))
        for shown in (drawing.locator(".outline"), drawing.locator(".number")):
            assert centre(shown, picture) == pytest.approx(middle, abs=0.02)
    assert_accessible(phone)

    phone.get_by_role("button", name="Leave out leaf 2").focus()
    phone.keyboard.press("Enter")
    expect(phone.locator(".meaning")).to_contain_text("a set from 2 leaves")
    expect(phone.locator(".page")).not_to_contain_text("disagree")
    expect(phone.locator(".part.left-out")).to_have_text("2")
    expect(phone.get_by_role("button", name="Take back leaf 2")).to_be_focused()
    phone.keyboard.press("Enter")
    expect(phone.locator(".page")).to_contain_text("The leaves disagree")

    # The second press comes before the first has been answered, and must not undo it.
    phone.locator(".parts button").evaluate_all("([, two, three]) => [two.click(), three.click()]")
    expect(phone.locator(".meaning")).to_contain_text("a set from 1 leaf")
    expect(parts.first.get_by_role("button")).to_have_count(0)
    press(phone, "Take back leaf 3 of sheet.jpg")
    expect(phone.locator(".caption")).to_contain_text("3 leaves, 1 left out")
    assert api.get(shown_url(phone)).json()["leaves"][0]["left_out"] == [1]

    api.put("/v1/checklists/river", json=["Salix picta"])
    api.patch(f"{shown_url(phone)}/leaves/{leaf['id']}", json={"left_out": []})
    api.patch(shown_url(phone), json={"checklist": "river"})
    phone.reload()
    expect(parts.filter(has_text="Differs")).to_contain_text(["Acer pictum, which is not listed"])


def test_the_warning_goes_to_a_leaf_that_is_added_and_not_to_the_page(page, api):
    identify_on(page, api, {"sheet.jpg": draw_page(["lanceolate"] * 3).encode()})
    choose(page, "Add a leaf", {"maple.jpg": drawn("palmate", leaf=6)})
    expect(page.locator(".leaf", has_text="Differs")).to_contain_text(["maple.jpg"])
    expect(page.locator(".page")).not_to_contain_text("disagree")
