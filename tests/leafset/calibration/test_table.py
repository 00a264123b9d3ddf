import numpy as np
import pytest

from leafset.calibration.table import Calibration, HeldOutScores, leaf_group


def test_the_correction_counts_plants_and_not_leaves():
    held_out = HeldOutScores(np.arange(1.0, 91), np.full(90, 0.1))
    assert held_out.plants == 9
    assert held_out.threshold(0.8) == 80
    assert held_out.supports(0.9)
    assert not held_out.supports(0.91)


@pytest.mark.parametrize(("plants", "level"), [(1, 0.5), (19, 0.95), (251, 0.996), (5000, 0.999)])
def test_the_highest_level_follows_from_the_number_of_plants(plants, level):
    held_out = HeldOutScores(np.zeros(plants), np.ones(plants))
    assert Calibration({("ranked", 1): held_out}, True, 1).highest_level == level
    assert held_out.supports(level)
    assert Calibration({("ranked", 1): held_out}, False, 1).highest_level is None


def test_leaves_are_calibrated_in_four_groups():
    assert [leaf_group(leaves) for leaves in (1, 2, 3, 4, 5, 50)] == [1, 2, 3, 3, 5, 5]
