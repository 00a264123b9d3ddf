"""Both guarantees on simulated plants, of which the model has seen some species."""

from dataclasses import replace

import numpy as np
import pytest

from leafset.calibration.unknown_share import ShareEstimate, Votes
from leafset.model.file import model_from_bytes, model_to_bytes
from leafset.options import METHODS, Options
from leafset.results.result import NO_STATISTICS
from leafset.scoring.evidence import Evidence
from tests.support.simulation import for_known_species, without_plant_ids
from tests.support.unknown import flora, new_plants, trained


def conclusions(options, leaves, known):
    return [
        (name, trained().conclude(plant[:leaves], options)) for name, plant in new_plants(known)
    ]


def rates(options, share, leaves):
    """Open coverage, the accept rate and the error among the accepted, at a true share."""
    total = np.zeros(3)
    for known, weight in ((True, 1 - share), (False, share)):
        results = [(name, each.result) for name, each in conclusions(options, leaves, known)]
        rows = [
            (
                name in result.species if known else result.holds_other_species,
                result.decision == "accept",
                result.decision == "accept" and result.species[0] != name,
            )
            for name, result in results
        ]
        total += weight * np.mean(rows, axis=0)
    return total[0], total[1], total[2] / total[1]


@pytest.mark.parametrize(("method", "leaves"), [("ranked", 1), ("ranked", 3), ("tree", 2)])
def test_both_guarantees_hold_at_the_stated_share_and_fail_if_it_is_ignored(method, leaves):
    coverage, accepted, error = rates(Options(method=method, unknown_share=0.3), 0.3, leaves)
    assert 0.935 <= coverage <= 0.99
    assert accepted > 0.4
    assert error <= 0.06

    coverage, _, error = rates(Options(method=method, unknown_share=0), 0.3, leaves)
    assert coverage < 0.75
    # With several leaves, an unfamiliar one holds most strangers back at any share.
    assert error > 0.06 or leaves > 1


def test_a_stricter_error_rate_accepts_less_and_is_kept():
    _, usual, _ = rates(Options(unknown_share=0.1), 0.1, 1)
    _, accepted, error = rates(Options(unknown_share=0.1, max_error=0.02), 0.1, 1)
    assert 0.3 < accepted < usual
    assert error <= 0.025


@pytest.mark.parametrize("method", METHODS)
def test_with_no_unknown_share_sets_are_those_for_known_species(method):
    model, options = trained(), Options(method=method, unknown_share=0, confidence=0.99)
    closed = for_known_species(model)
    for _, plant in new_plants(False)[:40]:
        result = model.conclude(plant[:1], options).result
        assert result.confidence_set == closed.conclude(plant[:1], options).result.confidence_set
        assert (result.other_species.probability, result.other_species.in_set) == (0, False)


@pytest.mark.parametrize("share", [0, 1 / 3, 2 / 3])
def test_the_share_is_estimated_from_the_images_alone(share):
    unknown = round(300 * share)
    plants = new_plants(False)[:unknown] + new_plants(True)[: 300 - unknown]
    votes = [trained().conclude(plant).margins.vote for _, plant in plants]
    estimate = trained().estimate_unknown_share(Votes.of(votes))
    low, high = estimate.interval
    assert estimate.share == pytest.approx(share, abs=0.07)
    assert low <= share <= high < low + 0.3
    assert (estimate.warning(0.1) is not None) == (share > 0)
    assert trained().estimate_unknown_share(Votes.of(votes[:9])) is None


@pytest.mark.parametrize(
    ("share", "interval", "warns"),
    [(0.3, (0.05, 0.55), True), (0.3, (0, 0.9), False), (0.17, (0.15, 0.19), False)],
)
def test_the_warning_needs_a_share_that_is_well_above_the_one_assumed(share, interval, warns):
    assert (ShareEstimate(share, interval).warning(0.1) is not None) == warns


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.9])
def test_a_plants_margins_cut_it_again_as_its_evidence_would(share):
    model, options = trained(), Options(unknown_share=share, max_error=0.03, confidence=0.99)
    for number, (_, plant) in enumerate(new_plants(True)[:40] + new_plants(False)[:40]):
        leaves = plant[: 1 + number % 3]
        stored = model.conclude(leaves, Options(confidence=0.99)).margins
        result, cut = (
            model.conclude(leaves, options).result,
            model.cutoffs(stored.leaf_group, options),
        )
        assert cut.holds(stored.runner_up, stored.odds) == (len(result.species) > 1)
        assert cut.holds_other(stored.other, stored.odds) == result.holds_other_species
        assert cut.accepts(stored.first, stored.odds) == (result.decision == "accept")


def reasons(model, leaves, **options):
    result = model.conclude(leaves, Options(**options)).result
    assert (result.decision == "accept") == (not result.review_reasons)
    return [reason.code for reason in result.review_reasons]


def test_uncalibrated_unfamiliar_and_disagreeing_results_are_never_accepted():
    model = trained()
    sure, other, *_ = (plant for _, plant in new_plants(True) if not reasons(model, plant[:1]))
    assert reasons(model, sure[:1], confidence=0.999) == ["not_calibrated"]
    assert reasons(model, [replace(sure[0], unfamiliar=True)]) == ["unfamiliar"]
    assert model.conclude([replace(sure[0], unfamiliar=True)]).result.holds_other_species
    assert "leaves_disagree" in reasons(model, [*sure, other[0]], max_error=0.5)


def test_a_leaf_that_is_left_out_as_unfamiliar_still_speaks_for_another_species():
    model = trained()
    sure = next(plant[0] for _, plant in new_plants(True) if not reasons(model, plant[:1]))
    odd = max((plant[0] for _, plant in new_plants(False)), key=lambda leaf: leaf.novelty)
    alone, both = model.conclude([sure]), model.conclude([sure, replace(odd, unfamiliar=True)])
    assert both.used == (True, False)
    assert both.margins.odds > 10 * alone.margins.odds
    half = [sure, replace(sure, fingerprint="another", unfamiliar=True)]
    assert reasons(model, half) == ["other_species"]
    assert model.conclude(half).result.holds_other_species


def test_a_rate_that_the_plants_cannot_support_accepts_nothing_and_says_so():
    for _, plant in new_plants(True)[:20]:
        assert "too_few_plants" in reasons(trained(), plant, max_error=0.002)


def test_a_stranger_is_reviewed_as_another_species():
    found = [reasons(trained(), plant) for _, plant in new_plants(False)[:50]]
    assert np.mean(["other_species" in each for each in found]) > 0.6


@pytest.mark.parametrize(("species", "recipe"), [(3, "default"), (6, "paper")])
def test_a_model_without_the_statistics_reviews_everything(species, recipe):
    small = flora(species=species)
    model = small.fit(small.collect(8, 1), recipe).model
    result = model.conclude([model.weigh(small.plant(0, 1)[0])]).result
    assert (result.other_species, result.decision) == (None, "review")
    assert NO_STATISTICS in result.review_reasons


def test_without_plant_ids_nothing_is_accepted_and_no_share_is_estimated():
    small = flora(species=5)
    model = small.fit(without_plant_ids(small.collect(4, 3))).model
    assert "not_calibrated" in reasons(model, list(map(model.weigh, small.plant(0, 3))))
    assert model.estimate_unknown_share(Votes.of([0.5] * 50)) is None


def test_few_species_support_no_acceptance_where_many_plants_are_unknown():
    """Five easy species say little about how like them the next one is."""
    small = flora(species=5, plant_spread=0.3)
    model = small.fit(small.collect(12, 1)).model
    leaves = [model.weigh(small.plant(0, 1)[0])]
    assert reasons(model, leaves, unknown_share=0.05) == []
    assert reasons(model, leaves, unknown_share=0.33) == ["too_few_plants"]


def test_the_statistics_survive_the_model_file_and_stored_evidence():
    small = flora(species=5, dimensions=1820, plant_spread=6)
    fitted = small.fit(small.collect([2, 3, 3, 4, 1], 3)).model
    loaded, leaves = model_from_bytes(model_to_bytes(fitted)), small.plant(0, 6)
    for count in (1, 2, 6):
        stored = [Evidence.from_bytes(loaded.weigh(leaf).to_bytes()) for leaf in leaves[:count]]
        result = fitted.conclude(list(map(fitted.weigh, leaves[:count]))).result
        again = loaded.conclude(stored).result
        assert (again.species, again.review_reasons) == (result.species, result.review_reasons)
        assert again.other_species.probability == pytest.approx(
            result.other_species.probability, rel=1e-3
        )
