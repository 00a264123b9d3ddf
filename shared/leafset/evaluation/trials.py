"""Labelled cases, each with the model's answer."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from leafset.calibration.unknown_share import Votes
from leafset.evaluation.cases import Case
from leafset.model.model import Model
from leafset.names.species import Species, taxon_at, with_families
from leafset.options import Options
from leafset.results.margins import Margins
from leafset.results.result import Result

# In rounds, to bound the memory that many plants take.
_ROUNDS, _RESAMPLES = 40, 50


@dataclass(frozen=True)
class Trial:
    """A failed case has no result, and is a miss."""

    case: Case
    result: Result | None = None
    truth_probability: float = 0.0
    margins: Margins | None = None
    truth: Species | None = None
    """With its family, whether or not the model knows it."""

    @property
    def covered(self) -> bool:
        """For a species that the model lacks, whether "another species" is in the set."""
        if not self.case.known:
            return self.holds_other_species
        return self.result is not None and any(x in self.result.species for x in self.case.classes)

    @property
    def first(self) -> bool:
        return self.result is not None and self.result.species[0] in self.case.classes

    @property
    def unfamiliar(self) -> bool:
        return self.result is not None and self.result.unfamiliar

    @property
    def holds_other_species(self) -> bool:
        return self.result is not None and self.result.holds_other_species

    @property
    def accepted(self) -> bool:
        return self.result is not None and self.result.decision == "accept"

    @property
    def taxon_is_right(self) -> bool | None:
        """None without an accepted taxon."""
        if not (self.result and self.truth and (taxon := self.result.accepted_taxon)):
            return None
        return self.first or taxon_at(self.truth, taxon.rank) == taxon.name


def as_seen_by(model: Model, case: Case) -> Case:
    """Off a checklist, a species that the model knows is "another species" too."""
    if model.shortlist is None:
        return case
    return replace(case, classes=tuple(x for x in case.classes if x in model.shortlist.species))


def run_trials(model: Model, cases: Iterable[Case], options: Options) -> list[Trial]:
    """An unknown share of `auto` is settled by these very cases."""
    seen = [as_seen_by(model, case) for case in cases]
    options = settled_by(model, seen, options)
    positions = {species.name: at for at, species in enumerate(model.species)}
    lacking = map(Species, {case.species for case in seen if case.species} - positions.keys())
    truths = {each.name: each for each in with_families([*model.species, *lacking])}

    def trial(case: Case) -> Trial:
        if not case.evidence:
            return Trial(case)
        conclusion = model.conclude(case.evidence, options, case.observation)
        chance = float(sum(conclusion.probabilities[positions[name]] for name in case.classes))
        return Trial(case, conclusion.result, chance, conclusion.margins, truths.get(case.species))

    return list(map(trial, seen))


def settled_by(model: Model, cases: Iterable[Case], options: Options) -> Options:
    if options.unknown_share != "auto":
        return options
    return model.settled(options, _pooled((case, model.vote(case.evidence)) for case in cases))


def votes_of(trials: Iterable[Trial]) -> Votes:
    return _pooled((trial.case, trial.margins.vote) for trial in trials if trial.margins)


def _pooled(votes: Iterable[tuple[Case, float | None]]) -> Votes:
    """The leaves of one plant count as one opinion, with the weight of them all."""
    plants: dict[Hashable, list[float]] = {}
    for case, vote in votes:
        if vote is not None:
            plants.setdefault((case.plant, case.species), []).append(vote)
    return Votes.of(list(map(fmean, plants.values())), list(map(len, plants.values())))


def by_plant(trials: Iterable[Trial]) -> list[list[Trial]]:
    plants: dict[Hashable, list[Trial]] = {}
    for trial in trials:
        plants.setdefault((trial.case.plant, trial.case.species), []).append(trial)
    return list(plants.values())


def rate_interval(
    trials: Sequence[Trial], holds: Callable[[Trial], bool]
) -> tuple[float, float] | None:
    """A 95% bootstrap interval. Plants are resampled, as a plant's leaves fail together."""
    if not (plants := by_plant(trials)):
        return None
    hits = np.array([sum(map(holds, plant)) for plant in plants])
    totals = np.array([len(plant) for plant in plants])
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(plants), size=(_RESAMPLES, len(plants))) for _ in range(_ROUNDS))
    rates = [hits[draw].sum(axis=1) / totals[draw].sum(axis=1) for draw in draws]
    low, high = np.quantile(rates, [0.025, 0.975])
    return float(low), float(high)
