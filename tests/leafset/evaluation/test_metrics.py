import pytest
from scipy.stats import binom

from leafset.evaluation.cases import Case
from leafset.evaluation.metrics import evaluate_cases, summarise
from leafset.evaluation.summary import remarks
from leafset.evaluation.trials import Trial
from leafset.options import Options
from leafset.results.result import Candidate, Result
from tests.support.simulation import Flora


def trial(plant, species, photographer=None, known=True):
    """An item of species A that got this set, or failed if the set is empty."""
    candidates = tuple(Candidate(name, 0.1) for name in species)
    result = Result(candidates, 0.9, 0.9, "ranked", True, False, None, 1, "m", ())
    return Trial(
        Case("A", ("A",) if known else (), plant, (), photographer=photographer),
        result if species else None,
    )


def test_rates_are_over_known_items_and_a_failure_is_a_miss():
    trials = [
        trial(0, "A"),
        trial(1, "BA"),
        trial(2, "BCD"),
        trial(3, ""),
        trial(4, "B", known=False),
    ]
    metrics = summarise(trials)
    assert (metrics.n, metrics.top1, metrics.coverage, metrics.mean_size) == (4, 0.25, 0.5, 2)
    assert (metrics.failed, metrics.unknown_species) == (1, 1)
    assert "imageclef_score" not in metrics.to_dict()


@pytest.mark.parametrize("leaves", [1, 30])
def test_the_interval_counts_plants_and_not_leaves(leaves):
    trials = [trial(str(n), "A" if n < 40 else "B") for n in range(50) for _ in range(leaves)]
    expected = binom.ppf([0.025, 0.975], 50, 0.8) / 50
    assert summarise(trials).coverage_interval == pytest.approx(expected, abs=0.021)


def test_the_imageclef_score_averages_images_then_plants_then_photographers():
    first = [trial("1", "A", "x"), trial("1", "A", "x"), trial("1", "B", "x"), trial("2", "A", "x")]
    score = summarise([*first, trial("3", "B", "y", known=False)]).imageclef_score
    assert score == pytest.approx(((2 / 3 + 1) / 2 + 0) / 2)


def test_no_known_item_gives_no_rates():
    metrics = summarise([trial(0, "B", known=False)])
    assert (metrics.n, metrics.coverage, metrics.coverage_interval) == (0, None, None)


def test_species_with_one_plant_count_but_the_promised_coverage_is_given_too():
    flora = Flora(species=3, plant_spread=0.2)
    model = flora.fit(flora.collect(plants=[1, 4, 4], leaves=2)).model
    evidence = (model.weigh(flora.plant(1, 1)[0]),)
    missed, covered = (Case(name, (name,), name, evidence) for name in map(flora.name, (0, 1)))
    evaluation = evaluate_cases(model, [missed, covered], Options(confidence=0.8))
    assert evaluation.overall.coverage == 0.5
    assert "Coverage is 100.0% without 1 leaf of species with one" in " ".join(remarks(evaluation))
    assert evaluate_cases(model, [covered], Options(confidence=0.8)).promised is None
