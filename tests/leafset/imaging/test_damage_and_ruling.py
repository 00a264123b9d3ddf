import numpy as np
import pytest

from leafset.imaging.decode import decode_image
from leafset.imaging.drawing import draw_leaf
from leafset.imaging.segment import segment
from leafset.imaging.sprigs import holds_several_leaves
from tests.support.pictures import chewed, encoded, laid_on, overlap, ruled_paper, undergrowth

LEAF = draw_leaf(size=(480, 600))


@pytest.mark.parametrize(
    "ruling",
    [
        {"ink": (225, 140, 80), "spacing": 6, "bold_every": 10},
        {"ink": (90, 170, 120), "spacing": 8, "bold_every": 5, "degrees": 3},
        {"ink": (140, 170, 225), "spacing": 28, "squared": False, "degrees": -2},
        {"ink": (110, 110, 110), "spacing": 24, "degrees": 20},
    ],
    ids=["orange", "green", "lined", "grey"],
)
def test_a_leaf_is_found_on_ruled_paper(ruling):
    found = segment(decode_image(encoded(laid_on(ruled_paper(480, 600, **ruling), LEAF), "JPEG")))
    assert (found.background, found.sound, found.warnings) == ("plain", True, ())
    assert overlap(found.mask, LEAF.mask) > 0.93


def test_nothing_else_is_wiped():
    speckled = np.random.default_rng(0).integers(150, 256, (600, 480, 3))
    for image in (LEAF.image, laid_on(speckled, LEAF), laid_on(undergrowth(480, 600), LEAF)):
        assert segment(image).wiped is None


def test_a_chewed_leaf_is_one_leaf():
    leaf = draw_leaf("cordate", size=(480, 600))
    found = [segment(chewed(leaf.image, leaf.mask, seed, holes=4, bites=5)) for seed in range(12)]
    assert any(holds_several_leaves(each.mask) for each in found)
    assert {each.warnings for each in found} == {()}
