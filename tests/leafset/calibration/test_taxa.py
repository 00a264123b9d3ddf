"""Accepted genera and families, in a simulated flora whose relatives look alike."""

from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from leafset.evaluation.cases import Case
from leafset.evaluation.metrics import summarise
from leafset.evaluation.trials import run_trials
from leafset.names.checklist import Checklist
from leafset.names.species import Species, with_families
from leafset.options import Options
from tests.support.simulation import Flora

GENERA = ("Sorbus", "Prunus", "Quercus", "Fagus", "Salix", "Populus", "Acer", "Aesculus")
EPITHETS = ("alba", "nigra", "rubra", "minor", "major", "ignota")


class Relatives(Flora):
    """Genera come in pairs of one family. The last species of each is unknown to the model."""

    def __post_init__(self):
        super().__post_init__()
        genera = self.rng.normal(size=(8, 24)) * 0.5 + self.rng.normal(size=(4, 24)).repeat(2, 0)
        self.centres = genera.repeat(6, axis=0) + 0.35 * self.centres

    def name(self, index):
        return f"{GENERA[index // 6]} {EPITHETS[index % 6]}"


@cache
def relatives():
    source = Relatives(species=48, plant_spread=0.5, leaf_spread=0.2)
    model = source.fit(source.collect([5, 5, 5, 5, 5, 0] * 8, leaves=1)).model
    cases = [
        Case(name, (name,) * (at % 6 < 5), 0, (model.weigh(*source.plant(at, 1)),))
        for at in [*range(48)] * 8
        if (name := source.name(at))
    ]
    return model, cases


@pytest.mark.parametrize("listed", [None, GENERA[:7]])
def test_unsure_species_are_accepted_as_genera_and_families_within_the_rate(listed):
    model, cases = relatives()
    model = model.within(listed and Checklist("woods", listed))
    trials = run_trials(model, cases, Options(unknown_share=0.25 if listed else 1 / 6))
    metrics = summarise(trials)
    assert metrics.taxon_accept_rate > max(metrics.accept_rate + 0.3, 0.6)
    assert metrics.taxon_accept_error <= 0.06
    ranks = Counter(t.result.accepted_taxon.rank for t in trials if t.result.accepted_taxon)
    assert ranks["genus"] > 50
    assert any(trial.taxon_is_right for trial in trials if not trial.case.known)


def test_the_taxon_holds_the_first_species_and_is_that_species_only_if_it_is_accepted():
    model, cases = relatives()
    seen = set()
    for options in (Options(unknown_share=0, max_error=0.15), Options(unknown_share=0.2)):
        for trial in run_trials(model, cases[:96], options):
            taxon, first = trial.result.accepted_taxon, trial.result.confidence_set[0]
            assert (taxon is not None and taxon.rank == "species") == trial.accepted
            if taxon:
                names = {"species": first.species, "genus": first.species.split()[0]}
                assert taxon.name == names.get(taxon.rank, first.family)
                assert first.probability - 1e-5 <= taxon.probability <= 1
                seen.add(taxon.rank)
    assert seen >= {"species", "genus"}


def test_an_unfamiliar_image_is_accepted_at_no_rank():
    model, cases = relatives()
    (leaf,) = next(
        case.evidence for case in cases if model.conclude(case.evidence).result.accepted_taxon
    )
    assert model.conclude([replace(leaf, unfamiliar=True)]).result.accepted_taxon is None


def test_a_model_of_one_genus_does_not_take_every_stranger_for_that_genus():
    model, cases = relatives()
    oaks = [Species(f"Quercus {'a' * at}lba") for at in range(len(model.species))]
    one_genus = replace(model, species=[replace(oak, plants=5) for oak in oaks])
    options = Options(unknown_share=0.9)
    results = [one_genus.conclude(case.evidence, options).result for case in cases[:96]]
    assert np.mean([result.accepted_taxon is not None for result in results]) < 0.1


def test_a_given_family_comes_before_the_built_in_one():
    given = [
        Species("Acer opalus", "Aceraceae"),
        *map(Species, ["Acer rubrum", "Sorbus aria", "V01"]),
    ]
    families = [species.family for species in with_families(given)]
    assert families == ["Aceraceae", "Aceraceae", "Rosaceae", None]
