"""The default options on simulated collections, of which a fixed share would fail some."""

from dataclasses import replace

import pytest

from leafset.calibration.unknown_share import SHARES, Votes
from leafset.evaluation.cases import Case
from leafset.evaluation.metrics import evaluate_cases
from leafset.options import Options
from tests.support.unknown import flora, new_plants, trained


def collection(share, size=300):
    """Strangers are taken as familiar, like the close relatives that the share is about."""
    unknown = round(size * share)
    plants = [(False, *each) for each in new_plants(False)[:unknown]]
    plants += [(True, *each) for each in new_plants(True)[: size - unknown]]
    return [
        Case(name, (name,) * known, str(number), (replace(leaves[0], unfamiliar=False),))
        for number, (known, name, leaves) in enumerate(plants)
    ]


def wrong_accepts(metrics, size=300):
    accepted = metrics.taxon_accept_rate * size
    return round(accepted * (metrics.taxon_accept_error or 0)), accepted


@pytest.mark.parametrize("share", [0, 0.1, 1 / 3, 2 / 3, 0.9])
def test_both_rates_hold_at_any_share_with_no_number_given(share):
    evaluation = evaluate_cases(trained(), collection(share))
    wrong, accepted = wrong_accepts(evaluation.overall)
    assert wrong <= max(0.06 * accepted, 2)
    assert evaluation.overall.open_coverage >= 0.93
    assert share - 0.03 <= evaluation.options.unknown_share <= 1.4 * share + 0.1
    assert evaluation.overall.accept_rate > 0.8 or share > 0


def test_a_fixed_tenth_is_obeyed_and_breaks_the_rate_among_many_strangers():
    evaluation = evaluate_cases(trained(), collection(0.9), Options(unknown_share=0.1))
    wrong, accepted = wrong_accepts(evaluation.overall)
    assert evaluation.options.unknown_share == 0.1
    assert wrong > 0.3 * accepted


@pytest.mark.parametrize("plants", [0, 1, 9, 29])
def test_too_few_plants_assume_at_least_a_third(plants):
    assert trained().settled(Options(), Votes.of([0] * plants)).unknown_share >= 1 / 3


def test_a_lone_answer_gives_the_number_that_reproduces_it():
    for _, plant in new_plants(True)[:20]:
        result = trained().conclude(plant).result
        assert result.unknown_share >= 1 / 3
        assert (
            trained().conclude(plant, Options(unknown_share=result.unknown_share)).result == result
        )


def test_the_share_rises_with_the_votes_through_the_fixed_steps():
    votes = (Votes.of([mean / 20] * 200) for mean in range(-2, 25))
    shares = [trained().settled(Options(), each).unknown_share for each in votes]
    assert shares == sorted(shares)
    assert {SHARES[0], SHARES[-1]} <= set(shares) <= set(SHARES)


def test_plants_of_species_with_one_training_plant_count_in_the_error():
    """Such a plant is never held out, and here no pair of plants stands for it."""
    source = flora(species=40, plant_spread=0.9)
    model = source.fit(source.collect([7] * 10 + [1] * 30, leaves=1)).model
    assert model.lone_share == pytest.approx(0.3)
    cases = [
        Case(source.name(index), (source.name(index),), 0, (model.weigh(*source.plant(index, 1)),))
        for index in ([*range(10)] * 7 + [*range(10, 40)]) * 4
    ]
    options = Options(unknown_share=0, max_error=0.1)
    counted = evaluate_cases(model, cases, options).overall
    uncounted = replace(model, species=[replace(each, plants=7) for each in model.species])
    assert counted.accept_rate > 0.1
    assert (
        counted.accept_error <= 0.1 < evaluate_cases(uncounted, cases, options).overall.accept_error
    )


@pytest.mark.parametrize("assumed", [0.34, 0.9])
def test_known_species_keep_the_level_where_the_share_is_overestimated(assumed):
    source = flora(species=30, plant_spread=1.4)
    model = source.fit(source.collect(7, leaves=1)).model
    options = Options(unknown_share=assumed)
    results = [
        (source.name(index), model.conclude([model.weigh(*source.plant(index, 1))], options).result)
        for index in [*range(30)] * 10
    ]
    assert sum(name == result.species[0] for name, result in results) < 0.85 * 300
    assert sum(name in result.species for name, result in results) >= 0.93 * 300
