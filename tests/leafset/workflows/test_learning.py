from collections import Counter
from dataclasses import replace

import pytest
from scipy.stats import binomtest

from leafset.evaluation.comparison import NamedPlant, Photo, Rate, compare_models
from leafset.names.parsing import Synonyms
from leafset.observations.observation import Observation
from leafset.workflows.learning import learn, plan_learning
from tests.support.simulation import Flora

KNOWN = 5


@pytest.fixture(scope="module")
def flora():
    return Flora(species=8, plant_spread=0.4, leaf_spread=0.3)


@pytest.fixture(scope="module")
def old_leaves(flora):
    return flora.collect([6] * KNOWN + [0] * 3, leaves=2)


@pytest.fixture(scope="module")
def base(flora, old_leaves):
    return flora.fit(old_leaves).model


def plants_of(flora, species, count, **fields):
    return {
        f"{species}-{number}": NamedPlant(
            flora.name(species), tuple(map(Photo, flora.plant(species, 2))), **fields
        )
        for number in range(count)
    }


def test_the_models_are_compared_on_plants_that_neither_was_fitted_on(flora, base, old_leaves):
    seen = {
        f"seen-{at}": NamedPlant(old_leaves.labels[at], (Photo(old_leaves.features[at]),))
        for at in range(0, 40, 2)
    }
    plants = seen | plants_of(flora, 0, 10) | plants_of(flora, 5, 40) | plants_of(flora, 6, 3)
    plan = plan_learning(base, plants)
    assert Counter(plant_id.split("-")[0] for plant_id in plan.held_out) == {"0": 2, "5": 8}
    assert plan.taught | plan.held_out == plants

    model, comparison = learn(plan)
    photos = [photo.features for plant in plan.tested for photo in plant.photos]
    assert not any(each.sample.holds(photo) for each in (base, model) for photo in photos)
    assert comparison.species_gained == (flora.name(5), flora.name(6))
    assert (comparison.plants, comparison.improved, comparison.worsened) == (10, 8, 0)
    assert (comparison.verdict, comparison.old.first_choice_old_species.of) == ("better", 2)
    back = compare_models(model, base, plan.tested)
    assert (back.verdict, back.species_lost) == ("worse", comparison.species_gained)
    assert "too few to tell" in compare_models(base, model, plan.tested[-5:]).summary

    # What was held out is all that the next training can compare on.
    assert plan_learning(model, plants, 0.5).held_out.keys() <= plan.held_out.keys()
    assert not plan_learning(base, plants, learned=plants).held_out


def test_records_of_one_tree_stay_on_one_side_and_are_tested_once(flora, base):
    plants = {
        f"{tree}/{plant_id}": plant
        for tree in range(10)
        for plant_id, plant in plants_of(
            flora, 5, 3, observation=Observation(43 + tree, 3, observer="one observer")
        ).items()
    }
    plan = plan_learning(base, plants)
    assert sorted(Counter(plant_id[0] for plant_id in plan.held_out).values()) == [3, 3]
    assert len(plan.tested) == 2


@pytest.mark.parametrize(("plants", "held_out"), [(1, 0), (2, 0), (3, 0), (4, 1), (10, 5)])
def test_a_new_species_keeps_three_plants_to_learn_from(flora, base, plants, held_out):
    assert len(plan_learning(base, plants_of(flora, 7, plants), 0.5).held_out) == held_out


def test_with_no_plants_nothing_is_claimed_and_a_synonym_is_no_loss(base):
    first, *others = base.species
    renamed = replace(base, species=(replace(first, name="Nomen novum"), *others))
    comparison = compare_models(base, renamed, [])
    assert (comparison.verdict, comparison.new.coverage) == ("untested", Rate(0, 0, None, None))
    assert comparison.species_lost == (first.name,)
    assert not compare_models(base, renamed, [], Synonyms({first.name: "Nomen novum"})).species_lost


@pytest.mark.parametrize(("count", "of"), [(0, 1), (2, 2), (7, 10), (95, 100)])
def test_the_intervals_are_wilsons(count, of):
    expected = binomtest(count, of).proportion_ci(method="wilson")
    rate = Rate.among([True] * count + [False] * (of - count))
    assert rate.interval == pytest.approx(tuple(expected), abs=1e-4)
