import numpy as np
import pytest

from leafset.calibration.sets import (
    credible_set,
    most_probable_species,
    nonconformity,
    smallest_confident_node,
)
from leafset.scoring.hierarchy import Hierarchy

# The paper's figure 5: species c1 to c8 are 0 to 7, t4 = {c3, c4} is 9 and t1 = {c1..c4} is 12.
FIGURE_5 = Hierarchy(
    np.array([[0, 1], [2, 3], [4, 5], [6, 7], [8, 9], [10, 11], [12, 13]]), np.arange(7.0)
)
POSTERIOR = np.array([0.015, 0.005, 0.60, 0.37, 0.004, 0.003, 0.002, 0.001])


def test_figure_5_has_a_path_of_two_confident_nodes_and_takes_the_deeper():
    masses = FIGURE_5.node_posteriors(POSTERIOR)
    assert set(np.flatnonzero(masses[:-1] >= 0.95)) == {12, 9}
    assert masses[9] == pytest.approx(0.97)
    assert smallest_confident_node(FIGURE_5, np.log(POSTERIOR), 0.95) == 9
    assert list(credible_set(FIGURE_5, np.log(POSTERIOR), "tree", 0.95)) == [2, 3]


def test_the_set_is_every_species_when_neither_child_of_the_root_reaches_the_level():
    assert len(credible_set(FIGURE_5, np.log(POSTERIOR), "tree", 0.995)) == 8


@pytest.mark.parametrize(
    ("level", "expected"), [(0.5, [2]), (0.95, [2, 3]), (0.98, [2, 3, 0]), (0.993, [2, 3, 0, 1, 4])]
)
def test_ranked_species_are_added_until_their_mass_reaches_the_level(level, expected):
    assert list(most_probable_species(np.log(POSTERIOR), level)) == expected


def test_a_branch_enters_a_tree_set_by_the_mass_that_was_missing_without_it():
    scores = nonconformity(FIGURE_5, np.log(POSTERIOR), "tree")
    assert scores.argmin() == 2
    missing = np.exp(-np.delete(scores, 2))
    np.testing.assert_allclose(missing, [0.03, 0.03, 0.4, 0.01, 0.01, 0.01, 0.01])
