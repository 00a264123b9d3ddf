import io

import numpy as np
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from leafset.model.file import load_model
from tests.support.api import finished
from tests.support.pages import (
    assert_accessible,
    assert_shares_add_up,
    centre,
    drawn,
    encoded,
    expect_cards,
    identify_on,
    leaf_in_clutter,
    press,
    shown_url,
)

DOTS = {"base": (255, 0, 0), "apex": (0, 0, 255), "edge": (255, 0, 255)}


def open_stage(page, button):
    press(page, button)
    stage = page.get_by_role("application")
    expect(stage).to_be_focused()
    return stage


def point_at(stage, point):
    box = stage.bounding_box()
    return box["x"] + point[0] * box["width"], box["y"] + point[1] * box["height"]


def saved_marks(page, api):
    expect(page.get_by_role("dialog")).to_have_count(0)
    return finished(api, shown_url(page))["leaves"][0]["marks"]


def find_on_screen(screen, colour):
    distance = np.abs(np.asarray(screen.convert("RGB"), int) - colour).max(axis=2)
    rows, columns = np.nonzero(distance < 60)
    return columns.mean() + 0.5, rows.mean() + 0.5


@pytest.mark.parametrize(
    ("orientation", "turn"), [(6, np.rot90), (7, lambda x: np.rot90(x, 2).swapaxes(0, 1))]
)
def test_taps_on_a_phone_land_on_the_right_pixels_of_a_rotated_photo(phone, api, orientation, turn):
    width, height = 900, 1200
    upright, marks = leaf_in_clutter("ovate", (width, height))
    for name, colour in DOTS.items():
        x, y = np.round(np.multiply(getattr(marks, name), (width, height))).astype(int)
        upright[y - 15 : y + 15, x - 15 : x + 15] = colour
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    identify_on(phone, api, {"photo.jpg": encoded(turn(upright), exif=exif)})

    open_stage(phone, "Mark: photo.jpg")
    # The dots are found in a screenshot, as an eye would, so the page's own geometry is not used.
    screen = Image.open(io.BytesIO(phone.screenshot(scale="css")))
    for colour in DOTS.values():
        phone.touchscreen.tap(*find_on_screen(screen, colour))
    assert_accessible(phone)
    press(phone, "Use these marks")

    saved = saved_marks(phone, api)
    expect(phone.locator(".leaf .pin")).to_have_count(3)
    expect(phone.locator(".card").first).to_be_visible()
    for name in DOTS:
        assert saved[name] == pytest.approx(getattr(marks, name), abs=0.006)
        shown = centre(phone.locator(f".leaf .pin.{name}"), phone.locator(".leaf img"))
        assert shown == pytest.approx(saved[name], abs=0.004)


def test_marks_are_placed_by_keyboard_and_can_be_cleared(page, api):
    identify_on(page, api, {"oak.jpg": drawn("lobed")})
    page.get_by_role("button", name="Mark: oak.jpg").press("Enter")
    expect(page.get_by_role("application")).to_be_focused()
    keys = [*["ArrowDown"] * 12, "Enter", *["ArrowUp"] * 28, "Shift+ArrowLeft", "Enter"]
    for key in [*keys, *["ArrowDown", "ArrowRight"] * 10, "Enter", "Enter"]:
        page.keyboard.press(key)
    marks = {"base": [0.5, 0.8], "apex": [0.495, 0.1], "edge": [0.745, 0.35]}
    assert saved_marks(page, api) == marks
    expect(page.get_by_role("button", name="Change marks: oak.jpg")).to_be_focused()

    open_stage(page, "Change marks: oak.jpg")
    press(page, "Clear marks")
    assert saved_marks(page, api) is None


def test_marks_are_suggested_only_for_a_long_set_and_their_cost_comes_first(page, api):
    pixels, marks = leaf_in_clutter("lobed")
    plant = identify_on(page, api, {"hedge.jpg": encoded(pixels)}, load_model().id)
    lengths = []
    for level in (0.5, 0.999):
        page.goto(f"/#/plants/{plant['id']}?confidence={level}")
        result = api.get(shown_url(page), params={"confidence": level}).json()["result"]
        lengths.append(len(result["confidence_set"]))
        expect(page.get_by_label(f"{100 * level:g}%", exact=True)).to_be_checked()
        expect(page.locator(".marks-advice", has_text="stays a best guess")).to_have_count(
            int(level > 0.5)
        )
        assert_shares_add_up(page)
    assert lengths[0] < 4 <= lengths[1]

    page.get_by_label("80%").check()
    expect(page.locator(".meaning")).to_contain_text("species with only one training plant")
    stage = open_stage(page, "Mark: hedge.jpg")
    expect(page.get_by_role("dialog")).to_contain_text("not checked on marked photos")
    for point in (marks.base, marks.apex, marks.edge):
        page.mouse.click(*point_at(stage, point))
    press(page, "Use these marks")
    expect(page.locator(".assurance")).to_contain_text("This is because of your marks")


def test_a_paper_model_asks_for_marks_and_explains_bad_ones(page, api, paper_model):
    pixels, marks = leaf_in_clutter("lobed")
    plant = identify_on(page, api, {"hedge.jpg": encoded(pixels)}, paper_model)
    assert plant["error"]["code"] == "marks_needed"
    expect(page.get_by_role("heading", name="Show where the leaf is")).to_be_visible()

    stage = open_stage(page, "Mark the leaf")
    on_the_midrib = np.mean([marks.base, marks.apex], axis=0)
    for point in (marks.base, marks.apex, on_the_midrib):
        page.mouse.click(*point_at(stage, point))
    press(page, "Use these marks")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("in a line")

    page.mouse.move(*point_at(stage, on_the_midrib))
    page.mouse.down()
    page.mouse.move(*point_at(stage, marks.edge), steps=3)
    page.mouse.up()
    press(page, "Use these marks")
    assert saved_marks(page, api)["edge"] == pytest.approx(marks.edge, abs=0.005)
    expect_cards(page, api.get(shown_url(page)).json()["result"])
    expect(page.locator(".meaning")).not_to_contain_text("in 100 plants")
