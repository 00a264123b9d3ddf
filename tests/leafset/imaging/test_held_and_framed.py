from dataclasses import replace

import cv2
import numpy as np
import pytest

from leafset.features.extractor import shared_extractor
from leafset.features.spec import spec_for
from leafset.imaging.decode import decode_image
from leafset.imaging.drawing import draw_leaf
from leafset.imaging.fingers import without_fingers
from leafset.imaging.pressed.mount import find_mount
from leafset.imaging.screenshots import find_inset
from tests.support.pictures import encoded, undergrowth

LEAF = draw_leaf("ovate", angle=0).image
PAGE = np.pad(LEAF, ((0, 160), (0, 0), (0, 0)), "edge")


def extract(image, **changes):
    return shared_extractor(replace(spec_for("default"), **changes), 1).extract(image)


def screenshot(photo, tone):
    screen = np.full((1000, 460, 3), tone, np.uint8)
    screen[260:740, 50:410] = photo
    cv2.putText(screen, "9:41    Photos", (20, 40), 0, 0.8, (40, 130, 250), 2)
    cv2.rectangle(screen, (40, 930), (75, 965), (40, 130, 250), 3)
    return decode_image(encoded(screen, "JPEG", quality=90))


@pytest.mark.parametrize("skin", [(228, 180, 155), (185, 130, 100), (105, 68, 48)])
def test_the_outline_ends_at_the_fingers(skin):
    held = PAGE.copy()
    for start in ((150, 660), (270, 660)):
        cv2.line(held, start, (182, 435), skin, 44)
    features, alone = extract(held), extract(PAGE)
    assert not features.warnings
    assert np.allclose(np.max(features.outline, axis=0), np.max(alone.outline, axis=0), atol=0.02)


def test_a_brown_leaf_at_the_edge_and_a_table_are_no_fingers():
    withered = np.ascontiguousarray(LEAF[:300, :, [1, 0, 2]])
    on_table = PAGE.copy()
    on_table[-30:, :200] = (185, 130, 100)
    for image in (withered, on_table):
        assert without_fingers(image, find_mount(image)) is image


@pytest.mark.parametrize("tone", [0, 28, 255])
def test_a_screenshot_is_read_as_its_photo(tone):
    shown = screenshot(undergrowth(), tone)
    assert np.allclose(find_inset(shown).image.shape, (480, 360, 3), atol=16)
    assert extract(shown).background == "cluttered"


def test_an_outline_is_placed_on_the_screenshot():
    placed = np.multiply(extract(LEAF).outline, (360, 480)) + np.array([50, 260])
    found = np.multiply(extract(screenshot(LEAF, 0)).outline, (460, 1000))
    assert np.allclose(found.min(axis=0), placed.min(axis=0), atol=8)


def test_a_leaf_on_black_and_a_black_border_are_no_screenshots():
    drawn = draw_leaf("round", paper=(0, 0, 0)).image
    assert find_inset(drawn) is None
    assert find_inset(np.pad(LEAF, ((200, 200), (0, 0), (0, 0)))) is None


def test_an_ordinary_image_has_the_features_of_the_version_before():
    for image in (LEAF, undergrowth()):
        assert extract(image).to_bytes() == extract(image, version=2).to_bytes()
