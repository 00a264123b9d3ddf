import cv2
import numpy as np
import pytest

from leafset.errors import ImageError
from leafset.imaging.decode import decode_image
from leafset.imaging.drawing import SHAPES, draw_leaf
from leafset.imaging.segment import segment
from scripts.scans import read_scans
from tests.support.pictures import (
    GREEN,
    compound_leaf,
    laid_on,
    overlap,
    paper,
    turned,
    undergrowth,
)

LEAF = draw_leaf(angle=10)


def assert_finds(image, truth, at_least=0.9):
    found = segment(image)
    assert (found.background, found.sound, found.warnings) == ("plain", True, ())
    assert overlap(found.mask, truth) > at_least


def warnings(image):
    return [warning.code for warning in segment(image).warnings]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_is_one_clean_leaf(shape):
    for plant in range(5):
        leaf = draw_leaf(shape, plant=plant)
        assert_finds(leaf.image, leaf.mask)


@pytest.mark.parametrize("colour", [(5, 5, 5), (128, 128, 128), (230, 200, 150), (70, 110, 210)])
def test_dark_and_tinted_backgrounds(colour):
    assert_finds(laid_on(paper(colour=colour), LEAF), LEAF.mask)


def test_a_grey_image():
    assert_finds(LEAF.image[..., [1, 1, 1]], LEAF.mask)


def test_uneven_light():
    light = np.linspace(0.35, 1, 480)[:, None, None] * np.linspace(1, 0.8, 360)[:, None]
    assert_finds((LEAF.image * light).astype(np.uint8), LEAF.mask)


def test_a_shadow_is_not_leaf():
    shadow = cv2.blur(np.roll(LEAF.mask, (25, 30), (0, 1)).astype(np.float32), (7, 7))
    assert_finds(laid_on(paper() * (1 - 0.45 * shadow[..., None]), LEAF), LEAF.mask)


def test_a_ruler_and_a_colour_chart_larger_than_the_leaf_are_left_out():
    leaf = draw_leaf(size=(120, 160))
    image, truth = paper(), np.zeros((480, 360), bool)
    image[140:300, 100:220], truth[140:300, 100:220] = leaf.image, leaf.mask
    image[400:450, 20:300] = 20
    image[400:420, 25:300:10] = 240
    for index, colour in enumerate([(200, 30, 30), GREEN, (30, 40, 200), (230, 220, 40)]):
        image[60 + 60 * index : 115 + 60 * index, 295:350] = colour
    assert_finds(image, truth, 0.85)


@pytest.mark.parametrize("margins", [((0, 120), (0, 0)), ((0, 0), (0, 90)), ((40, 40), (40, 40))])
@pytest.mark.parametrize("tone", [0, 120])
def test_padding_and_borders(margins, tone):
    image = np.pad(LEAF.image, (*margins, (0, 0)), constant_values=tone)
    assert_finds(image, np.pad(LEAF.mask, margins))


@pytest.mark.parametrize("degrees", [0.5, 8, 45, 200])
@pytest.mark.parametrize("fill", ["black", "white"])
def test_the_corners_of_a_turned_scan(degrees, fill):
    truth = turned(LEAF.mask * np.uint8(255), degrees) > 127
    assert_finds(turned(LEAF.image, degrees, fill), truth)


@pytest.mark.parametrize("rachis", [(120, 130, 70), (225, 228, 210)])
def test_a_compound_leaf_keeps_every_leaflet(rachis):
    image = compound_leaf(rachis)
    assert_finds(image, (image == GREEN).all(axis=2), 0.85)


def test_a_pale_needle_beside_a_black_ruler():
    image = paper(224, 224)
    cv2.line(image, (80, 60), (130, 150), (150, 165, 120), 1, cv2.LINE_AA)
    image[205:215, 30:200] = 0
    found = segment(image)
    assert found.sound
    assert cv2.boundingRect(found.mask.view(np.uint8)) == pytest.approx((80, 60, 51, 91), abs=3)


def test_a_tiny_leaf_is_not_sound():
    image = paper(224, 224)
    cv2.ellipse(image, ((112, 112), (6, 14), 30), GREEN, -1)
    found = segment(image)
    assert (found.background, found.sound) == ("plain", False)


def test_clutter_is_recognised_and_the_caller_can_overrule():
    photo = laid_on(undergrowth(), LEAF)
    assert (segment(photo).background, segment(photo).mask) == ("cluttered", None)
    forced = segment(photo, "plain")
    assert (forced.background, forced.sound) == ("plain", False)
    assert segment(LEAF.image, "cluttered").mask is None


@pytest.mark.parametrize("background", ["auto", "plain", "cluttered"])
@pytest.mark.parametrize("tone", [0, 255])
def test_a_blank_page_has_no_leaf(background, tone):
    with pytest.raises(ImageError, match="no leaf found"):
        segment(paper(colour=tone), background)


def test_a_grainy_page_with_dust_has_no_leaf():
    page = np.random.default_rng(0).normal(235, 3, (800, 600, 3)) - np.linspace(0, 40, 600)[:, None]
    page[400:403, 300:303] = 60
    with pytest.raises(ImageError, match="no leaf found"):
        segment(page.astype(np.uint8))


def test_separate_leaves_get_a_warning_and_the_largest_is_used():
    small = np.pad(draw_leaf(size=(240, 320)).image, ((80, 80), (0, 0), (0, 0)), "edge")
    found = segment(np.hstack([LEAF.image, small]))
    assert [warning.code for warning in found.warnings] == ["several_leaves"]
    assert overlap(found.mask, np.pad(LEAF.mask, ((0, 0), (0, 240)))) > 0.9


def test_most_overlapping_pairs_get_a_warning():
    warned = []
    for shape in ("ovate", "cordate", "lobed", "palmate", "round"):
        left = np.pad(draw_leaf(shape, angle=-15).image, ((0, 90), (0, 170), (0, 0)), "edge")
        right = np.pad(draw_leaf(shape, angle=65).image, ((90, 0), (170, 0), (0, 0)), "edge")
        warned.append(warnings(np.minimum(left, right)) == ["several_leaves"])
    # Two broad leaves that overlap far enough have the silhouette of one.
    assert sum(warned) >= 4


def test_a_pressed_plant_gets_a_warning():
    sheet = paper(500, 600)
    shoots = [
        (250, 580, 240, 330),
        (240, 330, 130, 190),
        (240, 330, 300, 130),
        (246, 470, 380, 350),
    ]
    for shoot in shoots:
        cv2.line(sheet, shoot[:2], shoot[2:], (90, 70, 40), 4)
    leaves = [(105, 150, -30), (312, 85, 15), (418, 318, 50), (200, 430, -65), (320, 225, 70)]
    for x, y, angle in [*leaves, (140, 262, -100)]:
        cv2.ellipse(sheet, ((x, y), (55, 105), angle), GREEN, -1)
    assert warnings(sheet) == ["several_leaves"]


def test_one_scan_saved_many_ways_gives_one_mask(inputs):
    reference = segment(decode_image((inputs / "same-leaf" / "reference.png").read_bytes())).mask
    for file in (inputs / "same-leaf").iterdir():
        assert_finds(decode_image(file.read_bytes()), reference, 0.98)


def test_real_scans_of_single_leaves_rarely_get_a_warning(datasets):
    scans = list(read_scans(datasets / "imageclef2011" / "train.csv", per_species=2))
    assert len(scans) > 120
    assert np.mean([bool(warnings(scan.image)) for scan in scans]) < 0.05
