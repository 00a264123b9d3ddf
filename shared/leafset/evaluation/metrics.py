"""How often a model's sets hold the truth, and how long they are."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np

from leafset.evaluation.cases import Case, whole_plants
from leafset.model.model import Model
from leafset.options import DEFAULT_OPTIONS, Method, Options
from leafset.results import Notice, Result

# In rounds, to bound the memory that many plants take.
_ROUNDS, _RESAMPLES = 40, 50


@dataclass(frozen=True)
class Trial:
    """A case and the model's answer. A failed case has no result, and is a miss."""

    case: Case
    result: Result | None = None
    truth_probability: float = 0.0

    @property
    def covered(self) -> bool:
        return self.result is not None and self.case.species in self.result.species

    @property
    def first(self) -> bool:
        return self.result is not None and self.case.species == self.result.species[0]

    @property
    def unfamiliar(self) -> bool:
        return self.result is not None and self.result.unfamiliar


@dataclass(frozen=True)
class Metrics:
    """Over the `n` items whose species the model knows. A rate over no items is None."""

    n: int
    top1: float | None
    coverage: float | None
    coverage_interval: tuple[float, float] | None
    mean_size: float | None
    unfamiliar_rate: float | None
    plants: int
    failed: int
    unknown_species: int
    unknown_unfamiliar_rate: float | None
    imageclef_score: float | None

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        if self.imageclef_score is None:
            del fields["imageclef_score"]
        return fields


@dataclass(frozen=True)
class Evaluation:
    overall: Metrics
    by_view: dict[str, Metrics]
    confidence: float
    method: Method
    per_plant: bool
    model: str
    highest_level: float | None
    has_plant_ids: bool
    failures: tuple[Notice, ...]
    promised: Metrics | None = None
    """Without the species that have one training plant, if that leaves some items out."""
    options: Options = DEFAULT_OPTIONS

    def to_dict(self) -> dict[str, Any]:
        return self.overall.to_dict() | {
            "by_view": {view: metrics.to_dict() for view, metrics in self.by_view.items()},
            "confidence": self.confidence,
            "method": self.method,
            "per_plant": self.per_plant,
            "model": self.model,
        }


def evaluate_cases(
    model: Model,
    leaves: Sequence[Case],
    options: Options = DEFAULT_OPTIONS,
    *,
    per_plant: bool = False,
) -> Evaluation:
    """With `per_plant`, a view's item is a plant's leaves in that view."""

    def metrics(cases: Sequence[Case]) -> Metrics:
        items = whole_plants(cases) if per_plant else cases
        return summarise(run_trials(model, items, options))

    views = sorted({case.view for case in leaves if case.view})
    lone = {species.name for species in model.species if species.plants == 1}
    promised = [case for case in leaves if case.species not in lone]
    return Evaluation(
        overall=metrics(leaves),
        by_view={view: metrics([case for case in leaves if case.view == view]) for view in views},
        confidence=options.confidence,
        method=options.method,
        per_plant=per_plant,
        model=model.id,
        highest_level=model.calibration.highest_level,
        has_plant_ids=any(isinstance(case.plant, str) for case in leaves),
        failures=tuple(failure for case in leaves for failure in case.failures),
        promised=metrics(promised) if len(promised) < len(leaves) else None,
        options=options,
    )


def run_trials(model: Model, cases: Iterable[Case], options: Options) -> list[Trial]:
    positions = {species.name: at for at, species in enumerate(model.species)}

    def trial(case: Case) -> Trial:
        if not case.evidence:
            return Trial(case)
        conclusion = model.conclude(case.evidence, options)
        truth = conclusion.probabilities[positions[case.species]] if case.known else 0
        return Trial(case, conclusion.result, float(truth))

    return [trial(case) for case in cases]


def summarise(trials: Sequence[Trial]) -> Metrics:
    known = [trial for trial in trials if trial.case.known]
    return Metrics(
        n=len(known),
        top1=_mean([trial.first for trial in known]),
        coverage=_mean([trial.covered for trial in known]),
        coverage_interval=coverage_interval(known) if known else None,
        mean_size=_mean([len(trial.result.confidence_set) for trial in known if trial.result]),
        unfamiliar_rate=_mean([trial.unfamiliar for trial in known]),
        plants=len(_by_plant(known)),
        failed=sum(trial.result is None for trial in known),
        unknown_species=len(trials) - len(known),
        unknown_unfamiliar_rate=_mean([t.unfamiliar for t in trials if not t.case.known]),
        imageclef_score=imageclef_score(trials),
    )


def coverage_interval(trials: Sequence[Trial]) -> tuple[float, float]:
    """A 95% bootstrap interval. Plants are resampled, as a plant's leaves fail together."""
    plants = _by_plant(trials)
    covered = np.array([sum(trial.covered for trial in plant) for plant in plants])
    totals = np.array([len(plant) for plant in plants])
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(plants), size=(_RESAMPLES, len(plants))) for _ in range(_ROUNDS))
    rates = [covered[draw].sum(axis=1) / totals[draw].sum(axis=1) for draw in draws]
    low, high = np.quantile(rates, [0.025, 0.975])
    return float(low), float(high)


def imageclef_score(trials: Sequence[Trial]) -> float | None:
    """Top-1, averaged over a plant's images, a photographer's plants, then photographers."""
    if not any(trial.case.photographer and isinstance(trial.case.plant, str) for trial in trials):
        return None
    photographers: dict[str | None, list[Trial]] = {}
    for trial in trials:
        photographers.setdefault(trial.case.photographer, []).append(trial)
    return fmean(
        fmean(fmean(trial.first for trial in plant) for plant in _by_plant(theirs))
        for theirs in photographers.values()
    )


def _by_plant(trials: Iterable[Trial]) -> list[list[Trial]]:
    plants: dict[Hashable, list[Trial]] = {}
    for trial in trials:
        plants.setdefault((trial.case.plant, trial.case.species), []).append(trial)
    return list(plants.values())


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
