"""A finished model's held-out table, made again from plants that a person has checked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar

from leafset.arrays import Flags, Floats, Ints, concatenated, log_normalise, rows_of
from leafset.calibration.guarantees import set_thresholds
from leafset.calibration.needs import plants_for_level
from leafset.calibration.queries import HeldOutPlant, Queries, answered_by, draw_queries, tabulate
from leafset.calibration.table import Calibration, Group, Rows, Table
from leafset.features.leaf import Framing, LeafFeatures
from leafset.model.model import Model
from leafset.observations.observation import Organ
from leafset.scoring.cues import Blend
from leafset.scoring.fusion import LEAF_GROUPS
from leafset.scoring.names import NamedClassifier
from leafset.scoring.scorer import Scorer, Scores
from leafset.training.calibrate import (
    familiarity_thresholds,
    is_tried,
    leaf_correlation,
    support_offsets,
)
from leafset.training.novelty import fit_detector
from leafset.training.strangers import MIN_SPECIES, species_folds

STRANGERS_TO_TELL = (10, 20)
"""The species and plants from which a model learns to tell those that it lacks."""
# Fewer than these leave acceptance so wide a margin that they only join the model's own rows.
_STRANGERS_ALONE = (20, 50)
# Twice the false alarms that the familiarity limits are set for.
_UNLIKE_TRAINING = 0.1
_PLANTS_FOR_CORRELATION = 10


@dataclass(frozen=True, eq=False)
class CheckedPlant:
    """One record of a plant that the model never saw."""

    species: str
    """As the model spells it, if it has such a class."""
    leaves: Sequence[LeafFeatures]
    tags: Sequence[Organ | None]
    worth: float
    """Records that may be of one plant share its weight."""


@dataclass(frozen=True, eq=False)
class _Leaves:
    """Those of some checked plants, in turn."""

    plants: Sequence[CheckedPlant]

    @property
    def features(self) -> list[LeafFeatures]:
        return [leaf for plant in self.plants for leaf in plant.leaves]

    @property
    def arrays(self) -> tuple[Floats, Ints]:
        leaves = self.features
        return np.stack([x.vector for x in leaves]), np.array([x.framing for x in leaves])

    @property
    def owners(self) -> Ints:
        return np.repeat(np.arange(len(self.plants)), [len(x.leaves) for x in self.plants])

    @property
    def weights(self) -> Floats:
        return np.array([plant.worth / len(plant.leaves) for plant in self.plants])[self.owners]

    def scored_by(self, scorer: Scorer) -> Scores:
        tags = [tag for plant in self.plants for tag in plant.tags]
        return scorer.score(*self.arrays, [leaf.second_vector for leaf in self.features], tags)

    def show(self, kind: Flags | Sequence[bool]) -> bool:
        return is_tried(np.asarray(kind), self.weights)


def recalibrated(model: Model, plants: Sequence[CheckedPlant], level: float) -> Model:
    """Some of `plants` must be of the model's species.

    What tells one species from another is never fitted again. A temperature and the detector of
    unknown species are, but only where no row of the model's own is worth keeping.
    """
    rng, earlier, count = np.random.default_rng(0), model.calibration, len(model.species)
    names = [*(each.name for each in model.species), *earlier.further_species]
    positions = {
        x: at for at, x in enumerate(dict.fromkeys([*names, *(p.species for p in plants)]))
    }
    known = _Leaves([plant for plant in plants if positions[plant.species] < count])
    strangers = [plant for plant in plants if positions[plant.species] >= count]

    scorer, scores = model.scorer, known.scored_by(model.scorer)
    unlike_training = float(np.average(scores.unfamiliar, weights=known.weights)) > _UNLIKE_TRAINING
    scorer = _trying_organs(scorer, known, scores)
    if unlike_training:
        scorer = _familiar_with(scorer, known)
    named = scorer.classifier if isinstance(scorer.classifier, NamedClassifier) else None
    # An engine cannot forget a species, so its own folds' strangers are the truer ones.
    if named and (count < MIN_SPECIES or (named.photographed.engine and earlier.unknown_species)):
        named = None
    if named:
        learns_strangers = True
    elif earlier.unknown_species:
        learns_strangers = unlike_training and _amount_to(strangers, *_STRANGERS_ALONE)
    else:
        learns_strangers = _amount_to(strangers, *STRANGERS_TO_TELL)
    starts_afresh = learns_strangers or not earlier.table
    if starts_afresh:
        truths = np.array([positions[plant.species] for plant in known.plants])[known.owners]
        scorer = _tempered(scorer, scores.log_probabilities, truths, known.weights)

    def held_out(chosen: Sequence[CheckedPlant], without: str = "") -> list[HeldOutPlant]:
        leaves, by = _Leaves(chosen), scorer
        species: Ints = np.arange(count)
        if named and without:
            lesser, species = named.without(np.array([positions[without]]))
            by = replace(scorer, classifier=lesser)
        scored, owners = leaves.scored_by(by), leaves.owners
        rows = np.split(np.arange(len(owners)), np.flatnonzero(np.diff(owners)) + 1)
        return [
            HeldOutPlant(by, rows_of(scored, own), own, positions[x.species], species, x.worth)
            for x, own in zip(chosen, rows, strict=True)
        ]

    held = held_out(known.plants)
    queries = draw_queries(held, rng)
    if starts_afresh and sum(query.weight for query in queries[2]) >= _PLANTS_FOR_CORRELATION:
        several = [query for size in LEAF_GROUPS[1:] for query in queries[size]]
        scorer = replace(scorer, leaf_correlation=leaf_correlation(several))
    if any(offsets := support_offsets(queries[1])):
        scorer = replace(scorer, support_offsets=offsets)
    if scorer is not held[0].scorer:
        queries, held = answered_by(queries, lambda _: scorer), held_out(known.plants)
    unknown: Queries = {}
    if learns_strangers:
        folds = species_folds(len(positions), rng)
        tried = held + (held_out(strangers) if strangers else [])
        # Scored without its own species' name, a checked plant stands for an unknown one.
        for name in dict.fromkeys(plant.species for plant in known.plants) if named else ():
            tried += held_out([x for x in known.plants if x.species == name], without=name)
        detector, queries, unknown = fit_detector(queries, tried, folds, rng)
        scorer = replace(scorer, detector=detector)
    elif strangers and earlier.unknown_species:
        unknown = draw_queries(held_out(strangers), rng)

    table: Table = {
        x: own for x, own in tabulate(queries, unknown, count).items() if own.known.plants
    }
    if not starts_afresh:
        table = {size: _with_unknown_of(earlier.table.get(size), x) for size, x in table.items()}
        if earlier.by_plant and not unlike_training and _bears_out(table, earlier.table, level):
            table = _with_larger_groups(table, earlier.table, plants_for_level(level))
    leaves = known.features
    calibration = Calibration(
        table,
        basis="plants",
        untried=tuple(x for x in Framing if not known.show([y.framing == x for y in leaves])),
        marks_tried=known.show([leaf.marked_in_clutter for leaf in leaves]),
        crowds_tried=known.show([leaf.crowded for leaf in leaves]),
        further_species=tuple(positions)[count:],
    )
    return replace(model, scorer=scorer, calibration=calibration, is_starter=False, shortlist=None)


def _amount_to(strangers: Sequence[CheckedPlant], species: int, plants: int) -> bool:
    kinds, worth = {plant.species for plant in strangers}, sum(x.worth for x in strangers)
    return len(kinds) >= species and round(worth) >= plants


def _trying_organs(scorer: Scorer, leaves: _Leaves, scores: Scores) -> Scorer:
    """A model of one organ takes an untagged image for that one."""
    if len(scorer.organs.seen) < 2:
        return scorer
    owners = leaves.owners
    seen = {
        name: replace(organ, tried=leaves.show(np.isin(owners, owners[scores.organs == name])))
        for name, organ in scorer.organs.seen.items()
    }
    return replace(scorer, organs=replace(scorer.organs, seen=seen))


def _familiar_with(scorer: Scorer, leaves: _Leaves) -> Scorer:
    """The limits only fall. No row of the table rests on them, as rows count unfamiliar plants."""
    vectors, framings = leaves.arrays
    measures = scorer.classifier.read(vectors, framings).familiarity
    limits = familiarity_thresholds(measures, framings, leaves.weights)
    tried = np.array([leaves.show(framings == kind) for kind in Framing])[:, None]
    lowered = np.where(tried, np.minimum(limits, scorer.familiar_above), scorer.familiar_above)
    return replace(scorer, familiar_above=lowered)


def _tempered(scorer: Scorer, log_probabilities: Floats, truths: Ints, weights: Floats) -> Scorer:
    """One number, under which the probabilities come true. It hardly flatters the same plants."""

    def misfit(log_scale: float) -> float:
        scaled = log_normalise(math.exp(log_scale) * log_probabilities)
        return float(log_scale**2 / 2 - weights @ scaled[np.arange(len(truths)), truths])

    scale = math.exp(minimize_scalar(misfit, bounds=(-10, 5)).x)
    scaled = {name: scale * own for name, own in scorer.blend.weights.items()}
    return replace(scorer, blend=Blend(scaled), detector=None)


def _with_unknown_of(earlier: Group | None, group: Group) -> Group:
    """Checked strangers stand alone if they are enough, and else join the model's own."""
    if not (earlier and earlier.unknown):
        return group
    if not (checked := group.unknown):
        return replace(earlier, known=group.known)
    species, plants = _STRANGERS_ALONE
    if group.unknown_species >= species and checked.plants >= plants:
        return group
    # An earlier calibration may have had these very plants.
    again = np.isin(earlier.unknown.species, checked.species)
    rows: Rows = concatenated([rows_of(earlier.unknown, ~again), checked])
    repeated = len(np.unique(earlier.unknown.species[again]))
    return Group(group.known, rows, earlier.unknown_species + group.unknown_species - repeated)


def _bears_out(table: Table, earlier: Table, level: float) -> bool:
    """Whether the earlier sets of single leaves held the level, within a standard error."""
    rows, (threshold, _) = table[1].known, set_thresholds(earlier[1], "ranked", level)
    coverage = np.average(rows.ranked <= threshold, weights=rows.weights)
    return bool(coverage >= level - math.sqrt(level * (1 - level) / rows.plants))


def _with_larger_groups(table: Table, earlier: Table, needed: int) -> Table:
    """The earlier rows for several leaves stay, where too few checked plants had that many."""
    merged = dict(table)
    for size, group in earlier.items():
        checked = table[size].known.plants if size in table else 0
        if size > 1 and checked < min(needed, group.known.plants):
            merged[size] = group
    return merged
