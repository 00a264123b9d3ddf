from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafset.arrays import log_normalise
from leafset.errors import OptionError
from leafset.features.leaf import Framing, LeafFeatures
from leafset.options import METHODS, RECIPE_NAMES, Options
from leafset.results.result import Notice, Result
from leafset.scoring.evidence import Evidence
from tests.support import simulation
from tests.support.simulation import Flora

SPECIES = Flora().species


@cache
def simulated_model(recipe="default"):
    """Made-up evidence has no novelty, so these models know nothing of unknown species."""
    return simulation.for_known_species(simulation.simulated_model(recipe))


def evidence(log_weights, **fields):
    values = log_normalise(np.array(log_weights, np.float32))
    return Evidence(values, values.tobytes().hex(), **fields)


def sure_of(index, strength=20, **fields):
    return evidence(strength * np.eye(SPECIES)[index], **fields)


def codes(result):
    return {notice.code for notice in result.warnings}


# Ties, near ties and likelihoods far below the smallest float all occur.
log_weights = st.one_of(st.floats(-8, 0), st.sampled_from([0.0, -1.0, -5000.0]))
leaves = st.lists(log_weights, min_size=SPECIES, max_size=SPECIES).map(evidence)
plants = st.lists(leaves, min_size=1, max_size=6)
levels = st.floats(0.5, 0.999)
every_variant = pytest.mark.parametrize(
    ("recipe", "method"), [(recipe, method) for recipe in RECIPE_NAMES for method in METHODS]
)


@every_variant
@given(plant=plants, pair=st.tuples(levels, levels))
def test_sets_are_never_empty_and_grow_with_the_level(recipe, method, plant, pair):
    model = simulated_model(recipe)
    low, high = (
        model.conclude(plant, Options(confidence=level, method=method)).result
        for level in sorted(pair)
    )
    assert low.species
    assert set(low.species) <= set(high.species)
    probabilities = [candidate.probability for candidate in high.confidence_set]
    assert probabilities == sorted(probabilities, reverse=True)
    assert high.set_probability == pytest.approx(sum(probabilities), abs=1e-4)


@pytest.mark.parametrize("recipe", RECIPE_NAMES)
@given(plant=plants, level=levels)
def test_tree_sets_are_nodes(recipe, plant, level):
    model = simulated_model(recipe)
    names = np.array([species.name for species in model.species])
    nodes = [set(names[members]) for members in model.hierarchy.membership]
    assert (
        set(model.conclude(plant, Options(confidence=level, method="tree")).result.species) in nodes
    )


@every_variant
@given(plant=plants, level=levels, data=st.data())
def test_fusion_ignores_order_and_repeats(recipe, method, plant, level, data):
    model = simulated_model(recipe)
    repeats = data.draw(st.lists(st.sampled_from(plant), max_size=4))
    shuffled = data.draw(st.permutations(plant + repeats))
    first, second = (
        model.conclude(each, Options(confidence=level, method=method)).result
        for each in (plant, shuffled)
    )
    assert replace(first, warnings=()) == replace(second, warnings=())


def test_the_same_image_twice_counts_once_and_says_so():
    model, (leaf,) = simulated_model(), Flora().plant(0, 1)
    conclusion = model.conclude([model.weigh(leaf), model.weigh(leaf)])
    assert conclusion.used == (True, False)
    assert conclusion.result.leaves_used == 1
    assert "repeated_leaf" in codes(conclusion.result)


def test_unfamiliar_leaves_are_left_out_only_if_others_remain():
    model, odd = simulated_model(), sure_of(5, unfamiliar=True)
    mixed = model.conclude([odd, sure_of(2)])
    assert mixed.used == (False, True)
    assert mixed.result.species == [Flora().name(2)]
    assert (mixed.result.unfamiliar, mixed.result.calibrated) == (False, True)
    assert codes(mixed.result) == {"unfamiliar_leaf"}
    alone = model.conclude([odd]).result
    assert (alone.unfamiliar, alone.calibrated, codes(alone)) == (True, False, {"unfamiliar"})


def test_a_plant_is_unfamiliar_if_most_of_its_leaves_are():
    odd = [sure_of(index, unfamiliar=True) for index in (5, 6)]
    conclusion = simulated_model().conclude([*odd, sure_of(2)])
    assert conclusion.used == (False, False, True)
    assert (conclusion.result.unfamiliar, conclusion.result.calibrated) == (True, False)


def test_leaves_of_two_species_get_a_warning():
    model = simulated_model()
    assert "leaves_disagree" in codes(model.conclude([sure_of(0), sure_of(7)]).result)
    assert not codes(model.conclude([sure_of(0), sure_of(0, strength=15)]).result)


def test_a_level_past_the_plants_reach_is_not_called_calibrated():
    model = simulated_model()
    assert model.calibration.highest_level == 0.986
    assert model.conclude([sure_of(0)], Options(confidence=0.986)).result.calibrated
    beyond = model.conclude([sure_of(0)], Options(confidence=0.99)).result
    assert not beyond.calibrated
    assert "72 held-out plants support levels up to 0.986" in beyond.warnings[0].message


def test_the_paper_recipe_never_claims_calibration():
    result = simulated_model("paper").conclude([sure_of(0)]).result
    assert (result.calibrated, codes(result)) == (False, {"not_calibrated"})


def test_evidence_and_results_survive_storage_with_a_leafs_warnings():
    model, notice = simulated_model(), Notice("several_leaves", "two\nlines")
    features = replace(Flora().plant(3, 1)[0], warnings=(notice,))
    stored = model.weigh(LeafFeatures.from_bytes(features.to_bytes())).to_bytes()
    result = model.conclude([Evidence.from_bytes(stored)]).result
    assert result == model.conclude([model.weigh(features)]).result
    assert notice in result.warnings
    assert Result.from_dict(result.to_dict()) == result


@pytest.mark.parametrize(
    ("count", "level", "method", "code"),
    [
        (1, 95, "ranked", "invalid_confidence"),
        (1, 0.49, "ranked", "invalid_confidence"),
        (1, float("nan"), "ranked", "invalid_confidence"),
        (1, 0.95, "best", "invalid_method"),
        (0, 0.95, "ranked", "no_images"),
    ],
)
def test_bad_options_are_refused(count, level, method, code):
    with pytest.raises(OptionError) as caught:
        simulated_model().conclude(
            [sure_of(0)] * count, Options().changed(confidence=level, method=method)
        )
    assert caught.value.code == code


def test_a_kind_of_image_that_calibration_never_saw_is_not_called_calibrated():
    model = simulated_model()
    scan, other = Flora().plant(0, 2)
    photo = model.weigh(replace(other, framing=Framing.CLUTTERED))
    alone = model.conclude([photo]).result
    assert not alone.calibrated
    assert [notice.code for notice in alone.warnings] == ["untried_kind_of_image"]
    assert model.conclude([photo, model.weigh(scan)]).result.calibrated
