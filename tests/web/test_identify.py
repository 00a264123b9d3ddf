import re

import pillow_heif
import pytest
from playwright.sync_api import expect

from leafset.model.file import load_model
from tests.support.api import IDENTIFICATIONS, HeldLeaf, finished, identify
from tests.support.pages import (
    PHONE,
    assert_accessible,
    assert_shares_add_up,
    centre,
    choose,
    clutter,
    drawn,
    drop,
    encoded,
    expect_cards,
    identify_on,
    press,
    shown_url,
)

OAK = {"oak.jpg": drawn("lobed", leaf=20)}
WILLOW = {"willow.jpg": drawn("lanceolate", leaf=4)}


def test_a_leaf_gets_its_outline_its_landmarks_and_cards_with_pictures(page, api):
    plant = identify_on(page, api, WILLOW)
    (leaf,) = plant["leaves"]
    expect_cards(page, plant["result"])
    card = page.locator(".card").first
    expect(card).to_contain_text("Painted willow")
    expect(card.locator(".chance")).to_contain_text(re.compile(r"\d+%"))
    expect(card.get_by_alt_text("A reference photo of Salix picta").first).to_be_visible()
    expect(page.locator(".meaning")).to_contain_text("about 95 in 100 plants")

    picture = page.get_by_alt_text("The leaf in willow.jpg")
    for name in ("base", "apex"):
        shown = centre(page.locator(f".pin.{name}"), picture)
        assert shown == pytest.approx(leaf["landmarks"][name], abs=0.005)
    middle = [(min(axis) + max(axis)) / 2 for axis in zip(*leaf["outline"], strict=True)]
    assert centre(page.locator("polygon.outline"), picture) == pytest.approx(middle, abs=0.02)
    assert_accessible(page)


def test_a_phone_opens_on_the_name_a_picture_to_compare_and_the_next_step(open_page, key, api):
    phone = open_page(key, **PHONE | {"viewport": {"width": 390, "height": 720}})
    identify_on(phone, api, WILLOW)
    expect(phone.locator(".verdict h2")).to_have_text("Painted willow Salix picta")
    first_screen = (".portrait img", ".verdict .advice", ".gallery img", ".pick", ".next button")
    for selector in first_screen:
        expect(phone.locator(selector).first).to_be_in_viewport(ratio=1)
    assert not re.search("calibrat|unknown share|recipe|held out", phone.inner_text("main"), re.I)

    phone.locator(".gallery button").first.click()
    own, reference = phone.locator(".pane").all()
    expect(own).to_contain_text("willow.jpg")
    expect(reference).to_contain_text("Salix picta")
    width = reference.locator("img").bounding_box()["width"]
    reference.get_by_role("button", name="Zoom in").click()
    assert reference.locator("img").bounding_box()["width"] == pytest.approx(1.5 * width, abs=2)
    assert_accessible(phone)


def test_a_persons_name_replaces_the_verdict_and_their_plant_is_then_one_to_compare(page, api):
    identify_on(page, api, OAK)
    press(page, "Pick Quercus gemella")
    expect(page.locator(".verdict h2")).to_have_text("Twin oak Quercus gemella")
    expect(page.locator(".verdict .tag")).to_have_text("Named by a person")
    identify_on(page, api, {"next.jpg": drawn("lobed", leaf=21)})
    expect(page.locator(".card", has_text="Quercus gemella")).to_contain_text("Yours: oak.jpg")


def test_a_long_set_folds_by_genus(page, api):
    plant = identify(api, drawn("lobed"), model=load_model().id, confidence=0.999)
    names = [each["species"] for each in plant["result"]["confidence_set"]]
    page.goto(f"/#/plants/{plant['id']}")
    expect(page.locator(".card h3 i").first).to_have_text(names[0])
    assert_shares_add_up(page)
    fold = page.locator(".fold").first
    genus = fold.locator("summary i").text_content()
    fold.locator("summary").click()
    expect(fold.locator("h3 i")).to_have_text([x for x in names[1:] if x.split()[0] == genus])
    assert_accessible(page)


def test_level_and_method_cut_the_set_again_and_survive_a_reload(page, api):
    identify_on(page, api, OAK)
    page.get_by_text("How sure is this?").click()
    page.get_by_label("99%").check()
    page.get_by_label("Look-alike group").check()
    recut = api.get(shown_url(page), params={"confidence": 0.99, "method": "tree"}).json()
    assert len(recut["result"]["confidence_set"]) > 1
    for _ in range(2):
        expect(page.locator(".assurance")).to_contain_text("Not calibrated")
        expect(page.locator(".verdict")).to_contain_text("has not been checked")
        expect_cards(page, recut["result"])
        expect(page.get_by_label("Look-alike group")).to_be_checked()
        page.reload()

    page.get_by_label("80%").check()
    expect(page.locator(".meaning")).to_contain_text("about 80 in 100 plants")
    assert api.get(shown_url(page)).json()["result"]["confidence"] == 0.95
    page.go_back()
    page.get_by_role("link", name="oak.jpg").click()
    expect(page.get_by_label("95%")).to_be_checked()


def test_adding_and_removing_a_leaf_update_the_set(page, api):
    identify_on(page, api, WILLOW)
    page.get_by_text("How sure is this?").click()
    page.get_by_label("80%").check()
    choose(page, "Add a leaf", {"second.jpg": drawn("lanceolate", leaf=5)})
    expect(page.locator(".meaning")).to_contain_text("At the 80% level, a set from 2 leaves")
    expect(page.locator(".leaf img")).to_have_count(2)
    expect_cards(page, api.get(shown_url(page), params={"confidence": 0.8}).json()["result"])

    page.once("dialog", lambda question: question.accept())
    press(page, "Remove: willow.jpg")
    expect(page.locator(".meaning")).to_contain_text("a set from 1 leaf")
    expect(page.locator(".filename")).to_have_text(["second.jpg"])


def test_an_unfamiliar_image_makes_no_promise(phone, api):
    plant = identify_on(phone, api, {"gravel.jpg": encoded(clutter())})
    assert plant["result"]["unfamiliar"]
    expect(phone.get_by_role("heading", name="Not recognised")).to_be_visible()
    expect(phone.locator(".meaning")).to_have_count(0)
    expect(phone.locator(".verdict")).to_contain_text("photograph one whole leaf")
    assert_accessible(phone)


def test_a_phone_shows_all_leaves_without_a_swipe(phone, api):
    identify_on(phone, api, {f"leaf-{number}.jpg": bytes([number]) for number in range(7)})
    boxes = [leaf.bounding_box() for leaf in phone.locator(".leaf").all()]
    assert len(boxes) == 7
    assert max(box["x"] + box["width"] for box in boxes) <= phone.viewport_size["width"]


def test_formats_that_the_browser_cannot_show_get_a_picture(page, api):
    pillow_heif.register_heif_opener()
    files = {"a.heic": drawn("lobed", format="HEIF"), "b.tif": drawn("lobed", 0, 1, "TIFF")}
    identify_on(page, api, files)
    for name in files:
        expect(page.get_by_alt_text(f"The leaf in {name}")).to_have_js_property("naturalWidth", 240)


def test_a_plant_with_no_readable_image_says_why_and_can_be_mended(phone, api):
    identify_on(phone, api, {"notes.jpg": b"Collected by the river."})
    expect(phone.locator(".verdict")).to_contain_text("notes.jpg: the file is not an image")
    assert_accessible(phone)
    choose(phone, "Take a photo", WILLOW)
    expect(phone.locator(".card").first).to_contain_text("Salix picta")
    expect(phone.locator(".leaf").first).to_contain_text("Not used: the file is not an image")


def test_a_slow_answer_outlasts_a_reload_and_a_lost_connection(page, api, tmp_path):
    held = HeldLeaf(tmp_path)
    page.goto("/")
    try:
        choose(page, "Choose images", {"slow.jpg": held.data})
        page.wait_for_url("**/plants/*")
        page.reload()
        expect(page.get_by_role("heading", name="Identifying…")).to_be_visible()
        expect(page.get_by_alt_text("The leaf in slow.jpg")).to_be_visible()
        assert_accessible(page)
        page.context.set_offline(True)
        expect(page.get_by_text("Waiting for the service")).to_be_visible()
    finally:
        held.let_go()
    plant = finished(api, shown_url(page))
    page.context.set_offline(False)
    expect_cards(page, plant["result"])
    expect(page.get_by_alt_text("The leaf in slow.jpg")).to_be_visible()
    expect(page.get_by_text("Waiting for the service")).to_have_count(0)


def test_a_failed_upload_is_sent_again_without_choosing_again(page, api):
    page.goto("/")
    expect(page.locator(".dropzone")).to_be_visible()
    page.context.set_offline(True)
    choose(page, "Choose images", WILLOW)
    expect(page.locator(".dropzone")).to_contain_text("The service did not answer")
    page.context.set_offline(False)
    page.locator(".dropzone").get_by_role("button", name="Try again").click()
    expect(page.locator(".card").first).to_be_visible()
    assert len(api.get(IDENTIFICATIONS).json()["items"]) == 1


def test_a_file_that_has_gone_is_not_blamed_on_the_connection(page, tmp_path):
    path = tmp_path / "willow.jpg"
    path.write_bytes(WILLOW["willow.jpg"])
    page.goto("/")
    expect(page.locator(".dropzone")).to_be_visible()
    page.context.set_offline(True)
    page.locator("input[multiple]").set_input_files(path)
    retry = page.locator(".dropzone").get_by_role("button", name="Try again")
    expect(retry).to_be_visible()
    path.unlink()
    retry.click()
    expect(page.locator(".dropzone")).to_contain_text("willow.jpg cannot be read")


def test_uploads_past_a_limit_are_refused_with_the_reason(page):
    page.goto("/")
    choose(page, "Choose images", {"huge.jpg": bytes(2_100_000)})
    expect(page.get_by_role("alert")).to_contain_text("huge.jpg")
    choose(page, "Choose images", {f"{number}.jpg": b"x" for number in range(51)})
    expect(page.get_by_role("alert")).to_contain_text("A plant can have 50 images")


def test_a_dropped_leaf_is_identified_and_can_be_deleted(page, api):
    page.goto("/")
    expect(page.locator(".dropzone")).to_be_visible()
    drop(page, "dropped.jpg", WILLOW["willow.jpg"])
    expect(page.locator(".card").first).to_be_visible()
    url = shown_url(page)
    page.once("dialog", lambda question: question.accept())
    press(page, "Delete this plant")
    expect(page.locator(".dropzone")).to_be_visible()
    assert api.get(url).status_code == 404
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("no such identification")
