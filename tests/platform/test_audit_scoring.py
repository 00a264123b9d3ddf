"""What counts as a kept promise."""

from dataclasses import replace

import pytest

from leafset.names.species import AcceptedTaxon
from leafset.names.taxonomy import Taxon, Taxonomy
from leafset.results.result import Candidate, OtherSpecies, Result
from leafset_platform.monitoring.scoring import Score, score_answer
from leafset_platform.monitoring.sums import Sums

AMONG = [
    "Quercus ilex",
    "Quercus rotundifolia",
    "Acer opalus subsp. obtusatum",
    "Salix",
    "Olea europaea",
]
TAXONOMY = Taxonomy([Taxon("Quercus ilex", synonyms=("Quercus rotundifolia",))])
SET = tuple(Candidate(name, 0.3) for name in AMONG[1:4])
ANSWER = Result(SET, 0.9, 0.9, "ranked", True, False, None, 1, "m", (), OtherSpecies(0.1, True))


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Quercus ilex", Score(known=True, covered=True, first=True)),
        ("Quercus ilex subsp. ballota", Score(known=True, covered=True, first=True)),
        ("Acer opalus", Score(known=True, covered=True, first=False)),
        ("Salix alba", Score(known=True, covered=True, first=False)),
        ("Olea europaea", Score(known=True, covered=False, first=False)),
        ("Bellis perennis", Score(known=False, covered=True, first=False)),
        ("Carex sp. 2", Score(known=False, covered=True, first=False)),
        ("Quercus sp.", Score(known=True, covered=True, first=True, rank="genus")),
        ("Sapindaceae", Score(known=True, covered=True, first=False, rank="family")),
        ("Compositae", Score(known=False, covered=True, first=False, rank="family")),
        *((vague, None) for vague in ("Quercus?", "Quercus cf. ilex", "Fagales", "Indet.")),
        *((other, None) for other in ("don't know", "not a plant", "Coquelicot", "Corn poppy")),
    ],
)
def test_a_name_is_scored(label, expected):
    assert score_answer(ANSWER, AMONG, label, TAXONOMY) == expected


@pytest.mark.parametrize("other", [OtherSpecies(0.01, False), None])
def test_a_species_that_the_model_lacks_is_missed_without_another_species(other):
    answer = replace(ANSWER, other_species=other)
    assert not score_answer(answer, AMONG, "Bellis perennis", TAXONOMY).covered


def test_every_set_counts_towards_coverage_and_only_accepted_answers_towards_errors():
    miss = Score(known=True, covered=False, first=False)
    doubtful = replace(ANSWER, calibrated=False)
    assert Sums.of_naming(doubtful, miss) == Sums(named=1, uncalibrated=1, levels=0.9)
    accepted = replace(ANSWER, decision="accept", max_error=0.02)
    as_taxon = Sums(named=1, levels=0.9, taxa_named=1, taxa_wrong=1, taxa_max_errors=0.02)
    as_species = Sums(named_accepted=1, wrong=1, max_errors=0.02)
    assert Sums.of_naming(accepted, miss) == as_taxon + as_species
    unsure = replace(ANSWER, max_error=0.02)
    assert Sums.of_naming(unsure, replace(miss, taxon_right=False)) == as_taxon


def test_a_genus_outside_the_set_is_missed_unless_another_species_may_be_of_it():
    assert score_answer(ANSWER, AMONG, "Olea", TAXONOMY).covered
    assert not score_answer(replace(ANSWER, other_species=None), AMONG, "Olea", TAXONOMY).covered


@pytest.mark.parametrize(
    ("label", "verdicts"),
    [
        ("Quercus ilex", [True, True, True]),
        ("Quercus", [True, True, True]),
        ("Fagaceae", [True, True, True]),
        ("Quercus rubra", [False, True, True]),
        ("Castanea sativa", [False, False, True]),
        ("Fagus", [False, False, True]),
        ("Olea europaea", [False, False, False]),
        ("Rosaceae", [False, False, False]),
        ("Novogenus album", [False, False, None]),
    ],
)
def test_an_accepted_taxon_is_judged_at_the_higher_of_the_two_ranks(label, verdicts):
    oak = replace(ANSWER, confidence_set=(Candidate("Quercus ilex", 0.9, "Fagaceae"),))
    answers = (
        replace(oak, decision="accept"),
        replace(oak, accepted_taxon=AcceptedTaxon("genus", "Quercus", 0.97)),
        replace(oak, accepted_taxon=AcceptedTaxon("family", "Fagaceae", 0.97)),
    )
    assert [score_answer(x, AMONG, label, TAXONOMY).taxon_right for x in answers] == verdicts
