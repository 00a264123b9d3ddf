import csv

import cv2
import numpy as np
import pytest

from leafset.imaging.decode import decode_image
from leafset.imaging.drawing import SHAPES, draw_leaf, draw_page
from leafset.imaging.pages.survey import survey
from scripts.pages import GROUNDS, compose_page, tiled
from scripts.scans import Scan
from tests.support.pictures import (
    GREEN,
    chewed,
    compound_leaf,
    encoded,
    laid_on,
    paper,
    ruled_paper,
    undergrowth,
)

LEAVES = [draw_leaf(shape, size=(240, 320), angle=0) for shape in SHAPES]
OVATE = LEAVES[0]


def count(image, background="auto"):
    return len(survey(decode_image(encoded(image, "JPEG", quality=88)), background).leaves) or 1


def beside_two_leaves(image):
    return np.hstack([image, draw_page(["ovate"] * 2, leaf_size=(240, len(image))).image])


def overlapping_pair():
    left = np.pad(draw_leaf("lobed", angle=-15).image, ((0, 90), (0, 170), (0, 0)), "edge")
    right = np.pad(draw_leaf("lobed", angle=65).image, ((90, 0), (170, 0), (0, 0)), "edge")
    return np.minimum(left, right)


@pytest.mark.parametrize("photo", [False, True])
@pytest.mark.parametrize("ground", GROUNDS)
def test_leaves_are_counted_among_rulers_charts_labels_coins_and_tape(ground, photo):
    random = np.random.default_rng([list(GROUNDS).index(ground), photo])
    scans = [Scan("", leaf.image, leaf.mask) for leaf in LEAVES[:5]]
    page = compose_page(scans, ground, random, photo=photo)
    assert len(survey(page.image).leaves) == page.leaves


def test_one_leaf_beside_a_copper_coin_and_a_green_square_is_one_leaf_without_a_warning():
    image = np.pad(OVATE.image, ((60, 60), (140, 140), (0, 0)), "edge")
    cv2.circle(image, (400, 200), 38, (160, 100, 62), -1, cv2.LINE_AA)
    image[180:240, 70:130] = GREEN
    found = survey(image)
    assert (found.leaves, found.whole.warnings) == ((), ())


def test_grey_scans_and_sheets_of_different_tones():
    tones = [(250, 250, 250), (205, 208, 220), (228, 222, 208), (190, 190, 190)]
    page = tiled([draw_leaf(size=(240, 320), paper=tone).image for tone in tones])
    assert count(page) == 4
    assert count(draw_page(leaf_size=(240, 320)).image[..., 1]) == 3


def test_leaves_on_graph_paper():
    page = ruled_paper(480, 320, (90, 140, 200), 16).copy()
    for left, leaf in zip((0, 240), LEAVES[2:], strict=False):
        page[:, left : left + 240] = laid_on(page[:, left : left + 240], leaf)
    assert count(page) == 2


def test_a_small_leaf_counts_and_a_crumb_does_not():
    page = np.pad(draw_leaf(size=(480, 640)).image, ((0, 0), (0, 200), (0, 0)), "edge")
    page[400:408, 560:572] = GREEN
    assert count(page) == 1
    page[100:240, 520:625] = draw_leaf(size=(105, 140)).image
    assert count(page) == 2


@pytest.mark.parametrize("rachis", [(120, 130, 70), (225, 228, 210)])
def test_a_compound_leaf_is_one_leaf(rachis):
    assert count(compound_leaf(rachis)) == 1
    assert count(np.hstack([compound_leaf(rachis)] * 2)) == 2
    assert count(beside_two_leaves(compound_leaf(rachis))) == 3


def test_a_chewed_or_taped_leaf_is_one_leaf():
    taped = OVATE.image.copy()
    taped[135:150] = OVATE.image[0, 0]
    for image in (taped, chewed(OVATE.image, OVATE.mask, 0)):
        assert (count(image), count(beside_two_leaves(image))) == (1, 3)


def test_leaves_that_touch_a_ruler_the_edge_or_each_other_at_a_tip():
    page = paper(700, 500)
    page[60:440, 20:60] = 30
    for x, y, colour in [(128, 120, GREEN), (300, 350, GREEN), (438, 350, (150, 100, 50))]:
        along = np.linspace(0, 2 * np.pi, 80)
        pointed = np.column_stack(
            [x + 70 * np.cos(along), y + 35 * np.sin(along) * abs(np.sin(along))]
        )
        cv2.fillPoly(page, [pointed.round().astype(np.int32)], colour)
    cv2.ellipse(page, ((645, 120), (140, 70), 10), GREEN, -1)
    leaves = survey(page).leaves
    assert [leaf.length for leaf in leaves] == pytest.approx([135] * 4, abs=12)


@pytest.mark.parametrize("tone", [(250, 250, 246), (248, 228, 196)], ids=["white", "yellowed"])
def test_a_crowded_sheet_on_a_dark_table(tone):
    """One leaf covers a corner, and a row of others cuts the sheet in two."""
    page = np.full((700, 480, 3), 15, np.uint8)
    page[70:680, 20:460] = tone
    brown = (170, 110, 70)
    row = [(95, 380, GREEN), (241, 380, brown), (387, 380, GREEN)]
    for x, y, colour in row:
        cv2.ellipse(page, ((x, y), (142, 80), 0), colour, -1)
    for x, y, angle in [(80, 130, -45), (300, 560, 20)]:
        cv2.ellipse(page, ((x, y), (150, 80), angle), brown, -1)
    assert count(page) == 5


def test_narrow_dried_leaves_are_no_rulers():
    page = paper(400, 500)
    along = np.linspace(0, 1, 40)
    for left in (80, 190, 300):
        bulge = np.column_stack([left + 34 * np.sin(np.pi * along), 90 + 300 * along])
        cv2.fillPoly(page, [bulge.round().astype(np.int32)], (150, 105, 60))
    assert count(page) == 3


def test_overlapping_leaves_are_one_crowded_shape():
    found = survey(overlapping_pair())
    assert (found.leaves, [notice.code for notice in found.whole.warnings]) == (
        (),
        ["several_leaves"],
    )


def test_a_pressed_plant_stays_whole_though_a_leaf_fell_off():
    sheet = paper(500, 600)
    for shoot in [(250, 580, 240, 330), (240, 330, 130, 190), (240, 330, 300, 130)]:
        cv2.line(sheet, shoot[:2], shoot[2:], (90, 70, 40), 4)
    cv2.line(sheet, (246, 470), (380, 350), (90, 70, 40), 4)
    blades = [(105, 150, -30), (312, 85, 15), (418, 318, 50), (200, 430, -65), (320, 225, 70)]
    for x, y, angle in [*blades, (140, 262, -100), (400, 520, 60)]:
        cv2.ellipse(sheet, ((x, y), (55, 105), angle), GREEN, -1)
    found = survey(sheet)
    assert (found.leaves, len(found.whole.warnings)) == ((), 1)


def test_clutter_is_no_page():
    assert count(np.hstack([laid_on(undergrowth(240, 320), leaf) for leaf in LEAVES[:2]])) == 1
    assert count(draw_page(leaf_size=(240, 320)).image, "cluttered") == 1


def test_real_pages(inputs):
    with (inputs / "pages" / "counts.csv").open() as file:
        truth = {row["page"]: int(row["leaves"]) for row in csv.DictReader(file)}
    images = {name: decode_image((inputs / "pages" / name).read_bytes()) for name in truth}
    right = [(len(survey(images[name]).leaves) or 1) == truth[name] for name in truth]
    assert sum(right) >= len(truth) - 1
