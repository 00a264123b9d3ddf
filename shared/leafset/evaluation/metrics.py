"""How often a model's sets hold the truth, and how long they are."""

import random
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from statistics import fmean
from typing import Any

from leafset.calibration.unknown_share import ShareEstimate
from leafset.evaluation.cases import Case, new_cases, training_images_warning, whole_plants
from leafset.evaluation.trials import Trial, by_plant, rate_interval, run_trials, votes_of
from leafset.evaluation.unknown import (
    Acceptance,
    UnknownSpecies,
    acceptance_curve,
    unknown_auroc,
    unknown_species,
)
from leafset.model.model import Model
from leafset.options import DEFAULT_OPTIONS, Method, Options
from leafset.results.result import Notice

LEVELS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)
_MOST_LEAVES = 5
_DRAWS = 5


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
    other_species_rate: float | None = None
    """How many of their sets hold "another species". The rest are over all items, unknown too."""
    open_coverage: float | None = None
    open_coverage_interval: tuple[float, float] | None = None
    accept_rate: float | None = None
    accept_error: float | None = None
    accept_error_interval: tuple[float, float] | None = None
    taxon_accept_rate: float | None = None
    """With an accepted species, genus or family."""
    taxon_accept_error: float | None = None
    unknown_auroc: float | None = None
    estimated_unknown_share: float | None = None
    unknown_share_interval: tuple[float, float] | None = None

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
    acceptance: tuple[Acceptance, ...] = ()
    """At several values of `max_error`. Empty if the model cannot tell unknown species."""
    unknown_species: tuple[UnknownSpecies, ...] = ()
    warnings: tuple[Notice, ...] = ()
    beyond_calibration: int = 0
    """The items with more leaves than the level is calibrated for."""
    image_nouns: tuple[str, str] = ("leaf", "leaves")
    checklist: str | None = None
    training_images: int | None = None
    """How many were left out as not new. None if the model carries no features to tell by."""

    @property
    def item_nouns(self) -> tuple[str, str]:
        return ("plant", "plants") if self.per_plant else self.image_nouns

    def to_dict(self) -> dict[str, Any]:
        return self.overall.to_dict() | {
            "by_view": {view: metrics.to_dict() for view, metrics in self.by_view.items()},
            "confidence": self.confidence,
            "method": self.method,
            "per_plant": self.per_plant,
            "model": self.model,
            "unknown_share": self.options.assumed_share,
            "max_error": self.options.max_error,
            "checklist": self.checklist,
            "training_images": self.training_images,
            "acceptance": list(map(asdict, self.acceptance)),
            "unknown_to_model": list(map(asdict, self.unknown_species)),
            "warnings": list(map(asdict, self.warnings)),
        }


def evaluate_cases(
    model: Model,
    leaves: Sequence[Case],
    options: Options = DEFAULT_OPTIONS,
    *,
    per_plant: bool = False,
) -> Evaluation:
    """With `per_plant`, a view's item is a plant's leaves in that view."""

    def trials_of(cases: Sequence[Case]) -> list[Trial]:
        return run_trials(model, whole_plants(cases) if per_plant else cases, options)

    def metrics(is_in: Callable[[Case], bool]) -> Metrics:
        if per_plant:
            own = trials_of(list(filter(is_in, leaves)))
        else:
            own = [trial for trial in trials if is_in(trial.case)]
        return summarise(own, model.estimate_unknown_share(votes_of(own)))

    given, leaves = leaves, new_cases(leaves)
    trials = trials_of(leaves)
    # Each view is then judged as a part of the whole.
    options = model.settled(options, votes_of(trials))
    estimate = model.estimate_unknown_share(votes_of(trials))
    share_warning = estimate.warning(options.assumed_share) if estimate else None
    views = sorted({case.view for case in leaves if case.view})
    lone = set(model.unpromised_species)
    has_lone = any(case.species in lone for case in leaves)
    return Evaluation(
        overall=summarise(trials, estimate),
        by_view={view: metrics(partial(_is_in_view, view)) for view in views},
        confidence=options.confidence,
        method=options.method,
        per_plant=per_plant,
        model=model.id,
        highest_level=model.calibration.highest_level,
        has_plant_ids=any(isinstance(case.plant, str) for case in leaves),
        failures=tuple(failure for case in leaves for failure in case.failures),
        promised=metrics(lambda case: case.species not in lone) if has_lone else None,
        options=options,
        training_images=len(given) - len(leaves) if model.sample else None,
        image_nouns=model.organs.nouns,
        checklist=model.shortlist.name if model.shortlist else None,
        beyond_calibration=sum(
            (model.calibration.highest_level_with(trial.result.leaves_used) or 0)
            < options.confidence
            for trial in trials
            if trial.result
        ),
        acceptance=acceptance_curve(model, trials, options),
        unknown_species=unknown_species(trials),
        warnings=tuple(filter(None, [training_images_warning(given), share_warning])),
    )


def summarise(trials: Sequence[Trial], estimate: ShareEstimate | None = None) -> Metrics:
    known = [trial for trial in trials if trial.case.known]
    accepted = [trial for trial in trials if trial.accepted]
    taxa = [trial.taxon_is_right for trial in trials]
    return Metrics(
        n=len(known),
        top1=_mean([trial.first for trial in known]),
        coverage=_mean([trial.covered for trial in known]),
        coverage_interval=rate_interval(known, lambda trial: trial.covered),
        mean_size=_mean([len(trial.result.confidence_set) for trial in known if trial.result]),
        unfamiliar_rate=_mean([trial.unfamiliar for trial in known]),
        plants=len(by_plant(known)),
        failed=sum(trial.result is None for trial in known),
        unknown_species=len(trials) - len(known),
        unknown_unfamiliar_rate=_mean([t.unfamiliar for t in trials if not t.case.known]),
        imageclef_score=imageclef_score(trials),
        other_species_rate=_mean([trial.holds_other_species for trial in known]),
        open_coverage=_mean([trial.covered for trial in trials]),
        open_coverage_interval=rate_interval(trials, lambda trial: trial.covered),
        accept_rate=_mean([trial.accepted for trial in trials]),
        accept_error=_mean([not trial.first for trial in accepted]),
        accept_error_interval=rate_interval(accepted, lambda trial: not trial.first),
        taxon_accept_rate=_mean([right is not None for right in taxa]),
        taxon_accept_error=_mean([not right for right in taxa if right is not None]),
        unknown_auroc=unknown_auroc(trials),
        estimated_unknown_share=estimate.share if estimate else None,
        unknown_share_interval=estimate.interval if estimate else None,
    )


def imageclef_score(trials: Sequence[Trial]) -> float | None:
    """Top-1, averaged over a plant's images, a photographer's plants, then photographers."""
    if not any(trial.case.photographer and isinstance(trial.case.plant, str) for trial in trials):
        return None
    photographers: dict[str | None, list[Trial]] = {}
    for trial in trials:
        photographers.setdefault(trial.case.photographer, []).append(trial)
    return fmean(
        fmean(fmean(trial.first for trial in plant) for plant in by_plant(theirs))
        for theirs in photographers.values()
    )


def _is_in_view(view: str, case: Case) -> bool:
    return case.view == view


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def by_level(model: Model, cases: Sequence[Case], options: Options) -> dict[float, Metrics]:
    return {
        level: summarise(run_trials(model, cases, options.changed(confidence=level)))
        for level in LEVELS
    }


def by_leaf_count(model: Model, plants: Sequence[Case], options: Options) -> dict[int, Metrics]:
    """The same plants with 1, 2, ... random leaves each, up to what half of the plants have."""
    plants = [plant for plant in plants if plant.known and len(plant.evidence) > 1]
    if not plants:
        return {}
    most = min(sorted(len(plant.evidence) for plant in plants)[len(plants) // 2], _MOST_LEAVES)
    rng = random.Random(0)
    draws = [
        (plant, rng.sample(plant.evidence, most))
        for plant in plants
        if len(plant.evidence) >= most
        for _ in range(_DRAWS)
    ]

    def with_leaves(count: int) -> Metrics:
        cases = [replace(plant, evidence=tuple(leaves[:count])) for plant, leaves in draws]
        return summarise(run_trials(model, cases, options))

    return {count: with_leaves(count) for count in range(1, most + 1)}
