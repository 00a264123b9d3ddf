import numpy as np
import pytest

from leafset.evaluation.verdict import verdict_on
from tests.support.simulation import Flora, simulated_model, without_plant_ids


@pytest.fixture(scope="module")
def with_twins():
    flora = Flora(species=20, plant_spread=0.4, leaf_spread=0.2)
    flora.centres[7] = flora.centres[2] + 0.05 * flora.rng.normal(size=flora.dimensions)
    return flora, flora.fit(flora.collect([8] * 19 + [1], leaves=2)).model


def test_the_verdict_names_the_confused_pair_and_asks_for_plants_where_they_help(with_twins):
    flora, model = with_twins
    verdict = verdict_on(model)
    twins = {flora.name(2), flora.name(7)}
    assert verdict.grade == "usable"
    assert [set(pair.species) for pair in verdict.confusions] == [twins]
    wanted = {each.species: each.plants for each in verdict.wanted}
    assert wanted.pop(flora.name(19)) == 4
    assert wanted.keys() <= twins
    assert set(wanted.values()) == {8}
    assert f"About {verdict.plants_wanted} more plants would" in str(verdict)


def test_a_base_is_not_asked_for_plants(with_twins):
    flora, model = with_twins
    verdict = verdict_on(model, {flora.name(19)})
    assert (verdict.confusions, verdict.plants_wanted) == ((), 4)


def test_species_that_cannot_be_told_apart_make_no_usable_model():
    flora = Flora()
    flora.centres = np.zeros_like(flora.centres)
    verdict = verdict_on(flora.fit(flora.collect(5, leaves=2)).model)
    assert (verdict.grade, verdict.plants_wanted) == ("not_usable", 60)


def test_a_model_without_a_level_says_how_to_get_one():
    flora = Flora(species=4)
    untraced = flora.fit(without_plant_ids(flora.collect(4, leaves=2))).model
    for model, remedy in ((untraced, "plant_id"), (simulated_model("paper"), "100 checked")):
        verdict = verdict_on(model)
        assert verdict.grade == "not_usable"
        assert remedy in str(verdict)
