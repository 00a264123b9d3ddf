from dataclasses import replace
from functools import cache

import numpy as np

from leafset.model.places import CELL_DEGREES
from leafset.observations.observation import Observation
from leafset.options import Options
from tests.support.simulation import Flora

KNOWN_ONLY = Options(unknown_share=0)


def at_home(species, rng):
    """Each species grows in one of three valleys, and is seen in one of two seasons."""
    north, east = rng.normal([45, 2 * (species % 3)], 0.05)
    return Observation(north, east, f"2020-{4 + 6 * (species % 2):02}")


def fitted(place_of):
    flora = Flora(plant_spread=1.4)
    leaves = flora.collect([9] * 11 + [2], leaves=1)
    places = [place_of(int(label[-2:]), flora.rng) for label in leaves.labels]
    return flora, flora.fit(replace(leaves, observations=places), trust_ids=True).model


@cache
def regional():
    flora, model = fitted(at_home)
    species = np.arange(330) % 11
    plants = [(i, [model.weigh(flora.plant(i, 1)[0])], at_home(i, flora.rng)) for i in species]
    return flora, model, plants


def test_place_and_date_shorten_sets_and_the_level_holds():
    flora, model, plants = regional()
    without = [model.conclude(leaves, KNOWN_ONLY).result for _, leaves, _ in plants]
    placed = [model.conclude(leaves, KNOWN_ONLY, where).result for _, leaves, where in plants]
    assert {result.context_used for result in placed} == {("place", "date")}
    assert sum(len(x.species) for x in placed) < 0.8 * sum(len(x.species) for x in without)
    covered = [flora.name(i) in x.species for (i, *_), x in zip(plants, placed, strict=True)]
    assert np.mean(covered) > 0.94


def test_far_from_all_training_plants_they_have_no_say():
    _, model, plants = regional()
    for _, leaves, where in plants[:20]:
        far = replace(where, latitude=where.latitude - 4.5)
        assert model.conclude(leaves, KNOWN_ONLY, far).result == (
            model.conclude(leaves, KNOWN_ONLY).result
        )


def test_a_place_never_wins_an_answer_acceptance():
    _, model, plants = regional()
    for _, leaves, where in plants[:60]:
        placed, plain = model.conclude(leaves, observation=where), model.conclude(leaves)
        assert placed.margins.first <= plain.margins.first + 1e-9
        assert placed.margins.odds == plain.margins.odds


def test_the_model_holds_coarse_cells_and_none_of_a_rare_species():
    cells = regional()[1].places.cells
    assert CELL_DEGREES >= 0.2
    assert cells.totals.tolist() == [9] * 11 + [0]
    assert len(set(cells.bins)) < 20


def test_places_that_say_nothing_are_not_used():
    assert fitted(lambda _, rng: at_home(rng.integers(6), rng))[1].places is None
