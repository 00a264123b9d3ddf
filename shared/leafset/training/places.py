"""Fitting how much a plant's place and date should count."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from leafset.arrays import Flags, Floats, Ints, log_normalise
from leafset.calibration.guarantees import set_thresholds
from leafset.calibration.queries import Query, answers
from leafset.calibration.table import Group
from leafset.model.carried import LeafNotes
from leafset.model.places import NO_CELL, Places, Sightings

# Fewer plants say little about a species' range, and their cells would give them away.
_FEWEST_PLANTS_OF_A_SPECIES = 3
_FEWEST_HELD_OUT_PLANTS = 20
_MOST_HELD_OUT_PLANTS = 1000
_WEIGHTS = (0, 0.25, 0.5, 0.75, 1, 1.5)
# The log likelihood, summed over plants, that each of the two weights must gain to be used.
_LEAST_GAIN = 1.0
_CHECKED_LEVELS = (0.9, 0.95)
_COVERAGE_SLACK = 0.002
_NO_PLANT = -1


def rare_leaves(notes: LeafNotes) -> Flags:
    """Those of species with too few located plants for a model to hold their cells."""
    return _of_rare_species(notes, notes["cell"] != NO_CELL)


def fit_places(notes: LeafNotes, single_leaves: Sequence[Query], held_out: Group) -> Places | None:
    """The weights that best predict held-out plants, and cover no fewer at the same thresholds.

    So one calibration serves plants with a place and without. None if neither weight helps.
    """
    without = _by_plant(notes)
    described = [notes[query.plant.rows[query.chosen[0]]] for query in single_leaves]
    plants = np.unique([n["plant"] for n in described if n["cell"] != NO_CELL or n["month"]])
    if len(plants) < _FEWEST_HELD_OUT_PLANTS:
        return None
    tried = set(plants[:: 1 + len(plants) // _MOST_HELD_OUT_PLANTS].tolist())
    keys = [(int(note["plant"]), int(note["cell"]), int(note["month"])) for note in described]
    cues = {key: without(key[0]).cues(*key[1:]) for key in set(keys) if key[0] in tried}
    queries = [query for query, key in zip(single_leaves, keys, strict=True) if key in cues]
    stacked = np.array([cues[key] for key in keys if key in cues], np.float32)
    place_weight, date_weight = _best_weights(queries, stacked, held_out)
    return places_with(notes, place_weight, date_weight) if place_weight or date_weight else None


def places_with(notes: LeafNotes, place_weight: float, date_weight: float) -> Places:
    whole = _by_plant(notes)(_NO_PLANT)
    # The date has no say far from the training plants, so it needs their cells too.
    return Places(_summed(whole.cells), _summed(whole.months), place_weight, date_weight)


def _by_plant(notes: LeafNotes) -> Callable[[int], Places]:
    """Gives the sightings of all plants but one."""
    species_count = int(notes["label"].max()) + 1
    cells = _plant_rows(notes, notes["cell"] != NO_CELL)
    months = _plant_rows(notes, notes["month"] > 0)

    def seen(rows: LeafNotes, column: str, without: int) -> Sightings:
        others = (rows["plant"] != without).astype(np.intp)
        return Sightings(rows["label"], rows[column].astype(np.intp), others, species_count)

    return lambda plant: Places(seen(cells, "cell", plant), seen(months, "month", plant))


def _best_weights(queries: Sequence[Query], cues: Floats, held_out: Group) -> tuple[float, float]:
    posteriors = list(answers(queries))
    seen = np.array([each.log_probabilities for each in posteriors], np.float32)
    truth = np.arange(len(queries)), np.array([query.plant.species for query in queries])
    weights = np.array([query.weight for query in queries])
    offsets = np.array([each.threshold_offset for each in posteriors])
    thresholds = [set_thresholds(held_out, "ranked", each)[0] for each in _CHECKED_LEVELS]

    def tried(pair: tuple[float, float]) -> tuple[float, Floats]:
        belief = log_normalise(seen + pair[0] * cues[:, 0] + pair[1] * cues[:, 1])
        first = belief.argmax(axis=1) == truth[1]
        covered = [first | (offsets - belief[truth] <= each) for each in thresholds]
        merit = float(weights @ belief[truth]) - _LEAST_GAIN * np.count_nonzero(pair)
        return merit, np.average(covered, axis=1, weights=weights)

    outcomes = {pair: tried(pair) for pair in product(_WEIGHTS, _WEIGHTS)}
    least = outcomes[0, 0][1] - _COVERAGE_SLACK
    safe = [pair for pair, (_, coverage) in outcomes.items() if np.all(coverage >= least)]
    return max(safe, key=lambda pair: outcomes[pair][0])


def _of_rare_species(notes: LeafNotes, stated: Flags) -> Flags:
    _, first = np.unique(notes["plant"][stated], return_index=True)
    plants = np.bincount(notes["label"][stated][first], minlength=notes["label"].max() + 1)
    rare: Flags = plants[notes["label"]] < _FEWEST_PLANTS_OF_A_SPECIES
    return rare


def _plant_rows(notes: LeafNotes, stated: Flags) -> LeafNotes:
    """One leaf for each plant of a species that is not rare."""
    rows = notes[stated & ~_of_rare_species(notes, stated)]
    return rows[np.unique(rows["plant"], return_index=True)[1]]


def _summed(seen: Sightings) -> Sightings:
    pairs: Ints = np.stack([seen.species, seen.bins])
    (species, bins), plants = np.unique(pairs, axis=1, return_counts=True)
    return replace(seen, species=species, bins=bins, plants=plants)
