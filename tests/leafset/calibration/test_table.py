import numpy as np
import pytest

from leafset.calibration.guarantees import set_thresholds
from leafset.calibration.table import Calibration, Group, Rows
from leafset.scoring.fusion import leaf_group


def held_out(scores, weights):
    blanks = dict.fromkeys(Rows.__dataclass_fields__, np.zeros(len(scores)))
    return Group(Rows(**blanks | {"ranked": scores, "weights": weights}))


def test_the_correction_counts_plants_and_not_leaves():
    group = held_out(np.arange(1.0, 91), np.full(90, 0.1))
    calibration = Calibration({1: group}, "plants")
    assert calibration.plants == 9
    assert set_thresholds(group, "ranked", 0.8)[0] == 80
    assert calibration.reaches(1, 0.9)
    assert not calibration.reaches(1, 0.91)


@pytest.mark.parametrize(("plants", "level"), [(1, 0.5), (19, 0.95), (251, 0.996), (5000, 0.999)])
def test_the_highest_level_follows_from_the_number_of_plants(plants, level):
    table = {1: held_out(np.zeros(plants), np.ones(plants))}
    assert Calibration(table, "plants").highest_level == level
    assert Calibration(table, "plants").reaches(1, level)
    assert Calibration(table, "images").highest_level is None


def test_leaves_are_calibrated_in_four_groups():
    assert [leaf_group(leaves) for leaves in (1, 2, 3, 4, 5, 50)] == [1, 2, 3, 3, 5, 5]
