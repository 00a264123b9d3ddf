"""A person's answer: given on purpose, kept as typed, and only for the leaves that were judged."""

from playwright.sync_api import expect

from tests.support.api import finished, identify, listed
from tests.support.pages import (
    assert_accessible,
    choose,
    drawn,
    drop,
    expect_cards,
    identify_on,
    press,
    shown_url,
)


def record(page, api):
    return api.get(shown_url(page)).json()


def test_an_answer_is_given_by_its_button_kept_with_its_set_undone_and_reopened(page, api):
    identify_on(page, api, {"oak.jpg": drawn("lobed", leaf=20)})
    page.get_by_text("How sure is this?").click()
    page.get_by_label("99%").check()
    expect(page.locator(".meaning")).to_contain_text("99%")
    card = page.locator(".card", has_text="Quercus gemella")
    with page.expect_request(lambda sent: sent.method == "PUT") as first_answer:
        card.click(position={"x": 8, "y": 8})
        press(page, "None of these")
    assert first_answer.value.post_data_json["species"] is None
    expect(page.locator(".recorded")).to_contain_text("none of these")
    press(page, "Undo")
    expect(page.locator(".recorded")).to_have_count(0)
    assert record(page, api)["determination"] is None

    press(page, "Pick Quercus gemella")
    expect(page.get_by_role("button", name="Picked Quercus gemella")).to_be_focused()
    recorded = record(page, api)["determination"]
    assert (recorded["in_set"], recorded["shown"]["confidence"]) == (True, 0.99)
    assert_accessible(page)
    page.get_by_role("link", name="Identify").click()
    page.get_by_role("link", name="oak.jpg").click()
    expect(page.get_by_label("99%")).to_be_checked()
    expect_cards(page, recorded["shown"])

    drop(page, "maple.jpg", drawn("palmate", leaf=6))
    reopened = page.locator(".reopened")
    expect(reopened).to_contain_text("It was determined as Quercus gemella")
    judged_by = [each["species"] for each in recorded["shown"]["confidence_set"]]
    expect(reopened.locator(".judged i")).to_have_text(judged_by)
    plant = finished(api, shown_url(page))
    assert (plant["determination"], plant["needs_review"]) == (None, True)
    assert listed(api, q="gemella") == [plant["id"]]
    press(page, "The answer still holds")
    expect(page.locator(".recorded")).to_contain_text("Determined as Quercus gemella")
    expect(reopened).to_have_count(0)


def test_a_typed_name_is_kept_and_known_names_are_suggested(phone, api):
    identify_on(phone, api, {"notes.jpg": b"No image, which costs no encoding."})
    press(phone, "Name it yourself…")
    field = phone.get_by_label("Scientific name")
    for typed, kept in [
        ("Quercus robur?", "Quercus robur?"),
        ("Quercus ilex subsp. ballota", "Quercus ilex subsp. ballota"),
        ("Twin Oak", "Quercus gemella"),
    ]:
        field.fill(typed)
        field.press("Enter")
        expect(phone.locator(".verdict h2 i")).to_have_text(kept)
        assert record(phone, api)["determination"]["typed"] == typed

    field.fill("painted w")
    expect(phone.locator(".suggestions i")).to_have_text(["Salix picta"])
    field.fill("Acer pictun")
    field.press("Enter")
    expect(phone.get_by_role("button", name="Record it as typed")).to_be_visible()
    assert record(phone, api)["determination"]["species"] == "Quercus gemella"
    assert_accessible(phone)
    phone.get_by_role("button", name="Acer pictum").click()
    press(phone, "Record")
    expect(phone.locator(".verdict h2 i")).to_have_text("Acer pictum")
    press(phone, "Undo")
    expect(phone.locator(".verdict h2 i")).to_have_text("Quercus gemella")


def test_a_sheets_column_is_chosen_its_doubtful_rows_are_skipped_and_it_is_undone(phone, api):
    plants = [identify(api, drawn("lanceolate", leaf=4), external_id=f"H-{at}") for at in "123"]

    def names():
        found = (api.get(f"/v1/identifications/{plant['id']}").json() for plant in plants)
        return [(plant["determination"] or {}).get("species") for plant in found]

    rows = ("H-1,Acer pictum,Salix picta", "H-2,,Salix pictta", "H-3,,Salix picta")
    sheet = "\n".join(("plant_id,Species,In May", *rows)).encode()
    phone.goto("/#/determinations")
    choose(phone, "Choose a spreadsheet", {"may.csv": sheet})
    expect(phone.get_by_role("alert")).to_contain_text("different names in Species")
    phone.get_by_label("Column of names").select_option("In May")
    phone.get_by_label("Skip 1 row with a new or doubted name").check()
    expect(phone.get_by_label("Skip row 3")).to_be_checked()
    phone.get_by_label("Skip row 4").check()
    assert_accessible(phone)
    press(phone, "Record 1 determination")
    expect(phone.get_by_role("button", name="Undo may.csv")).to_be_visible()
    assert names() == ["Salix picta", None, None]
    press(phone, "Undo this upload")
    expect(phone.get_by_text("1 plant is as before.")).to_be_visible()
    assert names() == [None] * 3


def test_an_answer_to_a_set_that_has_since_changed_is_refused(page, api):
    identify_on(page, api, {"willow.jpg": drawn("lanceolate", leaf=4)})
    api.post(f"{shown_url(page)}/leaves", files={"images": b"no image"})
    finished(api, shown_url(page))
    press(page, "None of these")
    expect(page.get_by_role("alert")).to_contain_text("the leaves have changed")
    expect(page.get_by_role("alert")).not_to_contain_text("revision")
    expect(page.locator(".leaf")).to_have_count(2)
    assert record(page, api)["determination"] is None


def test_a_leaf_whose_answer_was_lost_is_not_added_twice(page, api):
    def lose_the_answer(route):
        headers = {"Idempotency-Key": route.request.headers["idempotency-key"]}
        api.post(route.request.url, files={"images": ("b.jpg", b"b")}, headers=headers)
        route.abort()

    identify_on(page, api, {"a.jpg": b"a"})
    page.route("**/leaves?*", lose_the_answer, times=1)
    choose(page, "Add a leaf", {"b.jpg": b"b"})
    press(page, "Try again")
    expect(page.locator(".filename")).to_have_text(["a.jpg", "b.jpg"])
    assert len(record(page, api)["leaves"]) == 2
