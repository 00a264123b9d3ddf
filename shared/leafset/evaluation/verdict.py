"""Whether a new model is usable, what it confuses, and which plants would help.

All of it is read from the held-out table, so it speaks of plants that the fit never saw.
"""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from leafset.arrays import Flags, Floats, Ints
from leafset.calibration.needs import plants_for_level, plants_for_steady_level
from leafset.calibration.table import Rows
from leafset.model.model import Model
from leafset.options import DEFAULT_OPTIONS
from leafset.wording import counted, listed, percent

Grade = Literal["usable", "shortlists", "not_usable"]

_ASSUMED = DEFAULT_OPTIONS.changed(unknown_share=0.1)
_LEAST_ACCEPTED = 0.25
_LONGEST_SHORTLIST = 10
# With fewer, a fold takes away so much of a species that its sets grow long.
_ENOUGH_PLANTS = 5
_OFTEN_MISSED = 0.15
# The odds of a wrong first name fall with a species' plants to about this power.
_LEARNING_RATE = 0.5
# Less is a few leaves of one plant.
_LEAST_CONFUSED = 0.75
_TINY = 1e-9
_PAIRS, _SHOWN, _NAMED = 10, 5, 50
_HEADLINES: dict[Grade, str] = {
    "usable": "The model is usable",
    "shortlists": "The model is usable for shortlists, but a person must decide",
    "not_usable": "The model is not usable yet",
}


@dataclass(frozen=True)
class Confusion:
    species: tuple[str, str]
    share: float
    """Of the two species' held-out plants, those that were taken for the other."""


@dataclass(frozen=True)
class Wanted:
    species: str
    plants: int
    """How many more."""


@dataclass(frozen=True)
class TrainingVerdict:
    grade: Grade
    headline: str
    summary: tuple[str, ...]
    """The reasons and what to do, in sentences."""
    confusions: tuple[Confusion, ...]
    """Those that cost the most plants come first."""
    plants_wanted: int
    wanted: tuple[Wanted, ...]
    """Where those would help, the most first."""

    def __str__(self) -> str:
        return " ".join([f"{self.headline}.", *self.summary])


@dataclass(frozen=True)
class _Showing:
    """Of the held-out queries of one leaf group."""

    right: float
    accepted: float
    set_size: int
    """The median, as far as the species that a row keeps can tell."""


def verdict_on(model: Model, taught: Container[str] | None = None) -> TrainingVerdict:
    """Only the `taught` species ask for plants, as the user may have no source for a base's."""
    own = np.array([x.plants > 0 and (taught is None or x.name in taught) for x in model.species])
    calibration, level = model.calibration, _ASSUMED.confidence
    if not calibration.by_plant:
        grade: Grade = "shortlists" if calibration.basis == "names" else "not_usable"
        rows = calibration.table[1].known if calibration.table else None
        confusions = _confusions(model, rows, own) if rows else ()
        summary = (*_why_unchecked(model), *(_on_confusions(confusions) if rows else ()))
        steady = plants_for_steady_level(level)
        return TrainingVerdict(grade, _HEADLINES[grade], summary, confusions, steady, ())

    rows = calibration.table[1].known
    showings = {x: _showing(model, x) for x in calibration.table if calibration.reaches(x, level)}
    grade, confusions = _grade(model, showings), _confusions(model, rows, own)
    wanted, errors_left = _wanted(model, rows, own)
    right = _showing(model, 1).right
    total = sum(x.plants for x in wanted) or max(plants_for_steady_level(level) - rows.plants, 0)
    summary = (
        *_on_answers(model, showings),
        *_on_confusions(confusions),
        *_on_plants(model, total, wanted, right, 1 - errors_left * (1 - right)),
    )
    return TrainingVerdict(grade, _HEADLINES[grade], summary, confusions, total, wanted)


def _showing(model: Model, leaves: int) -> _Showing:
    rows, cut = model.calibration.table[leaves].known, model.cutoffs(leaves, _ASSUMED)
    odds = np.exp(rows.novelties, dtype=float)
    scores = np.column_stack([rows.ranked, rows.offsets[:, None] - rows.rival_log_probabilities])
    sizes = np.maximum(cut.holds(np.exp(-scores), odds[:, None]).sum(axis=1), 1)
    return _Showing(
        right=float(np.average(~rows.wrong_first, weights=rows.weights)),
        accepted=float(np.average(cut.accepts(np.exp(rows.first), odds), weights=rows.weights)),
        set_size=int(np.quantile(sizes, 0.5, weights=rows.weights, method="inverted_cdf")),
    )


def _grade(model: Model, showings: dict[int, _Showing]) -> Grade:
    if any(each.accepted >= _LEAST_ACCEPTED for each in showings.values()):
        return "usable"
    longest = min(_LONGEST_SHORTLIST, len(model.species) / 2)
    return "shortlists" if any(x.set_size <= longest for x in showings.values()) else "not_usable"


def _confusions(model: Model, rows: Rows, own: Flags) -> tuple[Confusion, ...]:
    plants = np.bincount(rows.species, rows.weights, len(model.species))
    mistaken: Counter[tuple[int, int]] = Counter()
    for at in np.flatnonzero(rows.wrong_first):
        one, other = sorted((rows.species[at], rows.rivals[at, 0]))
        mistaken[one, other] += rows.weights[at] * own[[one, other]].any()
    return tuple(
        Confusion(
            (model.species[one].name, model.species[other].name),
            round(float(count / (plants[one] + plants[other])), 2),
        )
        for (one, other), count in mistaken.most_common(_PAIRS)
        if count >= _LEAST_CONFUSED
    )


def _wanted(model: Model, rows: Rows, own: Flags) -> tuple[tuple[Wanted, ...], float]:
    """Twice the plants of a species that is often missed. Also the share of errors then left."""
    have: Ints = np.array([each.plants for each in model.species])
    held, missed = (
        np.bincount(rows.species, weights, len(have))
        for weights in (rows.weights, rows.weights * rows.wrong_first)
    )
    # Few plants say little of a species, so one more has the error of all.
    errors: Floats = (missed + missed.sum() / held.sum()) / (held + 1)
    goals = np.maximum(np.where(errors > _OFTEN_MISSED, 2 * have, have), _ENOUGH_PLANTS)
    more = (goals - have) * own
    odds_left = errors * (have / np.maximum(have + more, 1)) ** _LEARNING_RATE
    before = have * errors
    gains = before - have * odds_left / (odds_left + 1 - errors + _TINY)
    order = np.lexsort((have, -gains / np.maximum(more, 1)))
    wanted = tuple(Wanted(model.species[at].name, int(more[at])) for at in order if more[at])
    return wanted, float(1 - gains.sum() / before.sum()) if before.any() else 1.0


def _why_unchecked(model: Model) -> Iterator[str]:
    remedy = f"calibrate it on about {plants_for_steady_level(_ASSUMED.confidence)} checked plants"
    if model.calibration.basis == "posterior":
        yield f"No level is calibrated, as it takes its probabilities at their word: {remedy}."
    elif model.calibration.basis == "names" and model.unphotographed < len(model.species):
        yield (
            "Too few of its species have plants to speak for those that it knows only by name, so "
            f"no level is calibrated and nothing is accepted: add photos of more, or {remedy}."
        )
    elif any(species.leaves for species in model.species):
        yield (
            "No level is calibrated, as the images have no plant ids or no species has two plants. "
            f"Add a plant_id column or a folder per plant in each species' folder, or {remedy}."
        )
    else:
        yield f"It has seen no plant, so no level is calibrated and nothing is accepted: {remedy}."


def _on_answers(model: Model, showings: dict[int, _Showing]) -> Iterator[str]:
    calibration, level, (image, images) = model.calibration, _ASSUMED.confidence, model.organs.nouns
    highest = calibration.highest_level
    reach = f"levels up to {percent(highest)}" if highest else "no level"
    held_out = f"Its {counted(calibration.plants, 'held-out plant')} can calibrate {reach}"
    if not showings:
        yield f"{held_out}, and {percent(level)} takes {plants_for_level(level)}."
        return
    for leaves in dict.fromkeys([1, min(max(showings), 3)]):
        showing, given = showings[leaves], f"one {image}" if leaves == 1 else f"{leaves} {images}"
        size = showing.set_size
        species = f"over {_LONGEST_SHORTLIST}" if size > _LONGEST_SHORTLIST else size
        yield (
            f"From {given}, the first name was right for {showing.right:.0%} of held-out plants, "
            f"a usual {percent(level)} set had {species} species, and "
            f"{showing.accepted:.0%} were accepted."
        )
    yield f"{held_out}."
    if not calibration.unknown_species:
        yield "With fewer than four species it cannot tell others from them, so it accepts nothing."


def _on_confusions(confusions: tuple[Confusion, ...]) -> Iterator[str]:
    pairs = [f"{' and '.join(x.species)} ({x.share:.0%} of their plants)" for x in confusions]
    if not pairs:
        yield "It confuses no two species regularly."
    else:
        yield f"It confuses {'; '.join(pairs[:_SHOWN])}. Check the labels of these first."


def _on_plants(
    model: Model, total: int, wanted: tuple[Wanted, ...], right: float, hoped: float
) -> Iterator[str]:
    more = f"About {counted(total, 'more plant')}"
    if wanted:
        gain = f"lift the first name from {right:.0%} to about {hoped:.0%}"
        effect = gain if hoped - right >= 0.01 else "steady its level"
        where = listed([f"{each.species} (+{each.plants})" for each in wanted], 2 * _SHOWN)
        yield f"{more} would {effect}. They would help most for {where}."
    elif total:
        yield f"{more}, of any of its species, would steady its level."
    else:
        yield "More plants of these species would add little."
    untraced = [model.species[at].name for at in model.calibration.untraced_species]
    for names, cause in (
        (model.unpromised_species, "with one plant"),
        (untraced, "without plant ids"),
    ):
        if names:
            which = f"{len(names):,} species {cause}: {listed(names, _NAMED)}"
            yield f"The level is not promised for {which}."
