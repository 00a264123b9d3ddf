"""Reviewing a collection as a grid of groups, and plant by plant, by the keyboard alone."""

import pytest
from playwright.sync_api import expect

from tests.support.api import IDENTIFICATIONS, finished
from tests.support.batches import submit_batch
from tests.support.pages import assert_accessible, drawn, press, rows, show

WILLOWS = {f"willow-{plant}.jpg": drawn("lanceolate", plant, 4) for plant in range(6)}
MAPLES = {f"maple-{plant}.jpg": drawn("palmate", plant, 6) for plant in range(5)}
OAKS = {f"oak-{plant}.jpg": drawn("lobed", plant, 20) for plant in range(4)}


def open_collection(page, api, images, manifest=None):
    batch = finished(api, submit_batch(api, images, manifest))
    page.goto(f"/#/collections/{batch['id']}")
    expect(page.locator(".tile img").first).to_be_visible()
    return batch


def names(api):
    plants = api.get(IDENTIFICATIONS, params={"determined": True, "limit": 200}).json()["items"]
    return {x["leaves"][0]["filename"]: x["determination"]["species"] for x in plants}


def test_a_group_is_named_without_a_plant_that_was_taken_out_and_then_undone(page, api):
    open_collection(page, api, WILLOWS | MAPLES | {"torn.jpg": b"torn"})
    first, second = page.locator(".group").nth(0), page.locator(".group").nth(1)
    expect(rows(page).last).to_have_text("torn.jpg")
    stray, *others = rows(first).all_inner_texts()[::-1]
    assert_accessible(page)

    page.keyboard.press("n")
    expect(first.get_by_role("textbox")).to_be_focused()
    for key in ("ArrowDown", "ArrowDown", "Space", "+"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_contain_text(stray)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.type("Ulmus minor\n")
    expect(second.get_by_role("textbox")).to_be_focused()
    assert names(api) == dict.fromkeys(others, "Ulmus minor")
    expect(page.get_by_role("link", name=f"Named {len(others)}")).to_be_visible()
    expect(first.locator(".named")).to_have_count(len(others))
    assert_accessible(page)

    page.keyboard.press("Control+z")
    expect(first.get_by_role("textbox")).to_be_focused()
    assert names(api) == {}
    expect(first.get_by_label(f"Include {stray}")).not_to_be_checked()


def test_labels_that_agree_are_confirmed_at_once_and_the_other_takes_one_key(phone, api):
    labels = dict.fromkeys(WILLOWS, "Salix picta") | dict.fromkeys(MAPLES, "Acer pictum")
    labels["maple-0.jpg"] = "Salix picta"
    sheet = "path,species\n" + "".join(f"{path},{label}\n" for path, label in labels.items())
    batch = open_collection(phone, api, WILLOWS | MAPLES, sheet)
    agreeing = batch["review"]["labels_to_confirm"]
    expect(phone.get_by_label("Include maple-0.jpg")).not_to_be_checked()
    expect(phone.locator(".filters b")).to_have_count(5)
    everything, *parts = map(int, phone.locator(".filters b").all_text_contents())
    assert everything == sum(parts) == len(labels)
    assert_accessible(phone)

    press(phone, f"Confirm {agreeing} labels that agree")
    expect(phone.locator(".named")).to_have_count(agreeing)
    assert agreeing > 5 and names(api).items() < labels.items()
    press(phone, "Undo")
    expect(phone.locator(".named")).to_have_count(0)

    phone.get_by_role("link", name="one by one").click()
    expect(phone.locator("h1")).to_have_text("maple-0.jpg")
    assert_accessible(phone)
    phone.keyboard.press("1")
    expect(phone.locator("h1")).not_to_have_text("maple-0.jpg")
    assert names(api) == {"maple-0.jpg": "Acer pictum"}


def test_each_key_answers_and_moves_on_by_itself(page, api):
    sheet = "path,species\n" + "".join(f"{path},\n" for path in [*OAKS][1:]) + "oak-0.jpg,Ilex nova"
    open_collection(page, api, OAKS, sheet)
    page.get_by_role("link", name="Review 4 one by one").click()
    counter = page.locator(".counter")

    def step(key, position):
        page.keyboard.press(key)
        expect(counter).to_have_text(f"{position} of 4")

    expect(counter).to_have_text("1 of 4")
    step("l", 2)
    second = page.locator(".card h3 i").nth(1).inner_text()
    step("2", 3)
    assert names(api) == {"oak-0.jpg": "Ilex nova", "oak-1.jpg": second}
    assert_accessible(page)
    step("u", 2)
    step("ArrowRight", 3)
    page.keyboard.type("nUlmus minor\n")
    expect(counter).to_have_text("4 of 4")
    expect(page.get_by_role("button", name="Same as these of yours")).to_be_visible()
    page.keyboard.press("x")
    expect(page.get_by_text("You answered 3 plants and passed 1.")).to_be_visible()
    assert names(api) == {"oak-0.jpg": "Ilex nova", "oak-2.jpg": "Ulmus minor", "oak-3.jpg": None}
    page.keyboard.press("Escape")
    expect(rows(page)).to_have_text(["oak-1.jpg"])
    show(page, "Named 3")
    expect(rows(page)).to_have_count(3)


def test_the_grid_and_the_review_go_on_past_a_page(page, api):
    files = {f"{number:03}.jpg": b"torn %d" % number for number in range(105)}
    batch = finished(api, submit_batch(api, files))
    page.goto(f"/#/collections/{batch['id']}")
    page.get_by_role("link", name="069.jpg").focus()
    expect(rows(page)).to_have_text([*files])
    page.get_by_role("link", name="099.jpg").click()
    expect(page.locator(".counter")).to_have_text("100 of 105")
    page.keyboard.press("ArrowRight")
    expect(page.locator("h1")).to_have_text("100.jpg")
    page.reload()
    expect(page.locator(".counter")).to_have_text("101 of 105")


@pytest.mark.thorough
def test_the_middle_of_a_large_group_is_folded_and_is_named_too(page, api):
    copies = {f"{number}.jpg": WILLOWS["willow-0.jpg"] + bytes([number]) for number in range(40)}
    open_collection(page, api, copies | MAPLES)
    first = page.locator(".group").first
    expect(rows(first)).to_have_count(34)
    first.get_by_role("textbox").fill("Salix picta")
    first.get_by_role("button", name="Name them").click()
    expect(first).to_contain_text("40 plants, all named")
    press(page, "Show 6 more like these")
    expect(first.locator(".named")).to_have_count(40)
