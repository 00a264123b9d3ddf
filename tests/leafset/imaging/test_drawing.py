import numpy as np
import pytest

from leafset.imaging.decode import decode_image
from leafset.imaging.drawing import SHAPES, draw_leaf


def test_the_same_seeds_give_the_same_leaf_and_others_another():
    first = draw_leaf("lobed", plant=1, leaf=2).image
    assert np.array_equal(first, draw_leaf("lobed", plant=1, leaf=2).image)
    assert not np.array_equal(first, draw_leaf("lobed", plant=1, leaf=3).image)
    assert not np.array_equal(first, draw_leaf("lobed", plant=2, leaf=2).image)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_leaf_lies_inside_the_page_with_its_apex_up(shape):
    drawn = draw_leaf(shape, size=(200, 300), angle=0)
    rows, columns = np.nonzero(drawn.mask)
    assert 0 < rows.min() < rows.max() < 299
    assert 0 < columns.min() < columns.max() < 199
    assert drawn.marks.apex[1] == pytest.approx(rows.min() / 300, abs=0.02)
    assert decode_image(drawn.encode()).shape == (300, 200, 3)
