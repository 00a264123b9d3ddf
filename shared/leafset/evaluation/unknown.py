"""How a model fares with species that it lacks, and what it accepts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from leafset.evaluation.trials import Trial
from leafset.model.model import Model
from leafset.options import Options

MAX_ERRORS = (0.01, 0.02, 0.05, 0.1, 0.2)


@dataclass(frozen=True)
class Acceptance:
    """At one `max_error`: the share of all items that is accepted, and of those, wrong."""

    max_error: float
    accept_rate: float
    accept_error: float | None


@dataclass(frozen=True)
class UnknownSpecies:
    """A species in the data that the model lacks, and what became of its `n` items."""

    name: str
    n: int
    other_species_rate: float
    accepted: int
    taken_for: str | None


def acceptance_curve(
    model: Model, trials: Sequence[Trial], options: Options
) -> tuple[Acceptance, ...]:
    judged = [(trial, trial.margins) for trial in trials if trial.margins]

    def at(max_error: float) -> Acceptance:
        chosen = options.changed(max_error=max_error)
        wrong = [
            not trial.first
            for trial, margins in judged
            if model.cutoffs(margins.leaf_group, chosen).accepts(margins.first, margins.odds)
        ]
        return Acceptance(max_error, len(wrong) / len(trials), fmean(wrong) if wrong else None)

    return tuple(map(at, sorted({*MAX_ERRORS, options.max_error}))) if judged else ()


def unknown_species(trials: Sequence[Trial]) -> tuple[UnknownSpecies, ...]:
    """The commonest first."""
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        if not trial.case.known:
            groups.setdefault(trial.case.species, []).append(trial)

    def describe(name: str) -> UnknownSpecies:
        own = groups[name]
        firsts = Counter(trial.result.species[0] for trial in own if trial.result)
        return UnknownSpecies(
            name=name,
            n=len(own),
            other_species_rate=fmean(trial.holds_other_species for trial in own),
            accepted=sum(trial.accepted for trial in own),
            taken_for=next((species for species, _ in firsts.most_common(1)), None),
        )

    return tuple(map(describe, sorted(groups, key=lambda name: (-len(groups[name]), name))))


def unknown_auroc(trials: Sequence[Trial]) -> float | None:
    """The chance that an item of an unknown species looks more so than one of a known species."""
    known, unknown = (
        np.sort([t.margins.odds for t in trials if t.margins and t.case.known == kind])
        for kind in (True, False)
    )
    if not (len(known) and len(unknown)):
        return None
    below = np.searchsorted(known, unknown, "left") + np.searchsorted(known, unknown, "right")
    return float(below.mean() / 2 / len(known))
