import cv2
import numpy as np
import pytest

from leafset.imaging.drawing import draw_leaf, draw_page
from leafset.imaging.pressed.mount import find_mount
from leafset.imaging.pressed.recognition import recognised_plant
from tests.support.pictures import compound_leaf, overlap, ruled_paper, undergrowth
from tests.support.sheets import on_paper, rosette, sheet, with_furniture, with_label

PLANT = rosette("cordate")


def recognised(image):
    mount = find_mount(image)
    return mount and recognised_plant(image, mount)


@pytest.mark.parametrize("paper", [(255, 255, 255), (222, 206, 176), (170, 160, 178)])
def test_only_the_plant_is_kept_whatever_the_paper(paper):
    plant = recognised(on_paper(with_furniture(with_label(PLANT)), paper))
    assert overlap(plant.tissue, PLANT.min(axis=2) < 235) > 0.9
    assert np.abs(plant.alone.astype(int) - PLANT).mean() < 1


@pytest.mark.parametrize(
    "change",
    [
        lambda image: np.ascontiguousarray(np.rot90(image)),
        lambda image: cv2.resize(image, (420, 600), interpolation=cv2.INTER_AREA),
        lambda image: np.repeat(image[..., 1:2], 3, axis=2),
        lambda image: cv2.copyMakeBorder(image, *[40] * 4, cv2.BORDER_CONSTANT, value=(90, 60, 30)),
    ],
    ids=["on its side", "small", "grey", "on a table"],
)
def test_a_sheet_is_recognised_however_it_was_taken(change):
    assert recognised(change(sheet()))


@pytest.mark.parametrize(
    "draw",
    [
        lambda: with_label(draw_leaf("palmate", size=(700, 1000)).image),
        lambda: with_label(np.pad(draw_page().image, ((0, 170), (0, 0), (0, 0)), "edge")),
        lambda: with_label(np.pad(compound_leaf(), ((0, 170), (0, 100), (0, 0)), "edge")),
        lambda: np.minimum(PLANT, ruled_paper(700, 1000, (120, 140, 200), 14)),
        lambda: undergrowth(700, 1000),
    ],
    ids=["a leaf", "a page", "a compound leaf", "graph paper", "a photo"],
)
def test_a_label_alone_makes_no_sheet_nor_does_a_plant(draw):
    assert not recognised(draw())
