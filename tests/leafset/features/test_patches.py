import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafset.features.patches import leaf_patches, oval_patches, whole_image_patches

BUDGET = 96


def bar(height, width):
    """A green bar with a red head, on a page twice the size of its mask."""
    mask = np.zeros((200, 160), bool)
    mask[30 : 30 + height, 20 : 20 + width] = True
    image = np.full((400, 320, 3), 255, np.uint8)
    image[60 : 60 + 2 * height, 40 : 40 + 2 * width] = (0, 150, 0)
    image[60 : 60 + height // 2, 40 : 40 + 2 * width] = (200, 0, 0)
    return image, mask


@given(height=st.integers(1, 170), width=st.integers(1, 140), turn=st.floats(-4, 4))
def test_any_leaf_fits_the_budget(height, width, turn):
    patches = leaf_patches(*bar(height, width), BUDGET, 14, turn)
    assert 1 <= patches.kept.sum() == len(patches.weights) <= BUDGET
    assert patches.image.shape[:2] == tuple(14 * np.array(patches.kept.shape))
    assert patches.weights.sum() == pytest.approx(1)


def test_a_narrow_leaf_gets_a_finer_grid_than_a_broad_one():
    narrow, broad = (leaf_patches(*bar(160, width), BUDGET, 14) for width in (20, 140))
    assert narrow.kept.shape[0] > 2 * broad.kept.shape[0]
    assert min(narrow.kept.sum(), broad.kept.sum()) > 0.8 * BUDGET


def test_the_crop_is_tight_and_turns_clockwise():
    turned = leaf_patches(*bar(160, 80), BUDGET, 14, math.pi / 2).image
    middle = turned[len(turned) // 2]
    assert turned.shape[1] > turned.shape[0]
    assert [tuple(middle[at]) for at in (0, 12, -12)] == [(255,) * 3, (0, 150, 0), (200, 0, 0)]


def test_patches_off_the_leaf_are_dropped():
    patches = leaf_patches(*bar(160, 20), BUDGET, 14, math.pi / 4)
    assert patches.kept.mean() < 0.5


@pytest.mark.parametrize("shape", [(480, 640), (640, 480), (16, 1000), (1000, 16)])
def test_a_frame_keeps_its_aspect_within_the_budget(shape):
    rows, columns = whole_image_patches(np.zeros((*shape, 3), np.uint8), 192, 14).kept.shape
    assert 150 < rows * columns <= 192
    assert rows / columns == pytest.approx(shape[0] / shape[1], rel=0.35)


@pytest.mark.parametrize("shape", [(480, 640), (640, 480), (500, 500), (200, 1000)])
def test_a_photo_keeps_a_centred_oval_of_about_the_budget(shape):
    patches = oval_patches(np.zeros((*shape, 3), np.uint8), 256, 14)
    assert patches.kept.sum() == len(patches.weights) == pytest.approx(256, abs=12)
    assert np.array_equal(patches.kept, patches.kept[::-1, ::-1])
    assert patches.kept.any(axis=0).all() or patches.kept.any(axis=1).all()
    assert not patches.kept[0, 0]


def test_in_a_whole_frame_a_mask_decides_what_weighs():
    mask = np.zeros((64, 64), bool)
    mask[:8, :8] = True
    weights = whole_image_patches(np.zeros((224, 224, 3), np.uint8), 256, 14, mask).weights
    assert weights.reshape(16, 16)[:2, :2].sum() > 0.99
