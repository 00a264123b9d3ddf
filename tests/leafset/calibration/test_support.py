import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafset.calibration.support import eased, support_weights


def held_out_in_turn(plants_per_species):
    final = np.repeat(plants_per_species, plants_per_species)
    return final - 1, final, np.zeros_like(final)


def test_each_support_moves_half_way_to_its_share_in_the_final_model():
    supports, final, scenes = held_out_in_turn([2] * 30 + [3] * 20 + [4] * 20 + [9] * 30)
    shares = np.bincount(np.minimum(supports, 4), support_weights(supports, final, scenes))
    assert shares[1:] == pytest.approx([30, 60, 70, 310])


def test_nothing_changes_where_all_species_have_as_many_plants():
    for plants in (2, 3, 4, 12):
        assert support_weights(*held_out_in_turn([plants] * 50)) == pytest.approx(1)


def test_a_few_easy_plants_cannot_stand_for_many_hard_ones():
    supports, final, scenes = held_out_in_turn([2] * 100 + [5])
    assert support_weights(supports, final, scenes)[supports == 1] == pytest.approx(1)


def test_scans_never_stand_for_photos():
    supports, final, _ = held_out_in_turn([3] * 40 + [2] * 15)
    assert support_weights(supports, final, scenes=final == 2) == pytest.approx(1)


@given(st.lists(st.integers(2, 12), min_size=1, max_size=60))
def test_weights_count_every_plant_and_never_flatter_the_final_model(plants_per_species):
    supports, final, scenes = held_out_in_turn(plants_per_species)
    weights = support_weights(supports, final, scenes)
    assert weights.sum() == pytest.approx(len(weights))
    assert 0.5 <= weights.min() <= weights.max() <= 1.5
    for most in (1, 2, 3):
        assert weights[supports <= most].sum() >= np.count_nonzero(final <= most) - 1e-9


@given(st.floats(0, 50), st.integers(2, 500))
def test_easing_lowers_a_surprise_but_never_puts_a_species_first(surprise, plants):
    assert min(surprise, np.log(2)) <= eased(surprise, plants - 1, plants) <= surprise
    assert eased(surprise, plants, plants) == surprise
