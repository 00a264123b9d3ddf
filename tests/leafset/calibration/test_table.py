import numpy as np
import pytest

from leafset.calibration.guarantees import cutoffs, set_thresholds
from leafset.calibration.queries import HeldOutPlant, draw_queries, tabulate
from leafset.calibration.table import Calibration, Group, Rows
from leafset.options import Options
from leafset.scoring.fusion import leaf_group
from tests.support.unknown import KNOWN, flora, trained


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


def test_a_table_of_checked_plants_holds_what_the_model_answers_for_them():
    model, source, rng = trained(), flora(), np.random.default_rng(3)
    source.rng = rng
    plants = [source.plant(species, 2) for species in range(2 * KNOWN)]

    def checked(species):
        vectors = np.stack([leaf.vector for leaf in plants[species]])
        scores = model.scorer.score(vectors, np.zeros(2, int))
        return HeldOutPlant(model.scorer, scores, np.arange(2), species, np.arange(KNOWN))

    # A model's species are in the order of their names.
    order = sorted(range(KNOWN), key=source.name)
    plants[:KNOWN] = [plants[at] for at in order]
    known, unknown = (
        draw_queries(list(map(checked, range(start, start + KNOWN))), rng) for start in (0, KNOWN)
    )
    table = tabulate(known, unknown, KNOWN)
    margins = [model.conclude(list(map(model.weigh, plant))).margins for plant in plants]
    pairs = table[2].known, table[2].unknown
    for column, answered in (("novelties", "odds"), ("first", "first")):
        rows = np.exp(np.concatenate([getattr(rows, column) for rows in pairs]))
        given = np.array([getattr(each, answered) for each in margins])
        # An answer that may never be accepted has no `first`.
        np.testing.assert_allclose(rows[given > 0], given[given > 0], rtol=1e-2)
    assert table[2].unknown_species == KNOWN and table[2].known.wrong_first.mean() < 0.3
    assert cutoffs(table, 2, Options(confidence=0.8)).named > 0
