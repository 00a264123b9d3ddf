"""Calibration from leaves that were scored by classifiers blind to their plants."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from leafset.arrays import Flags, Floats, Ints, log_normalise
from leafset.features.leaf import Framing
from leafset.model.calibration import LEAF_GROUPS, Calibration, HeldOutSurprises
from leafset.model.classifier import FAMILIARITY_MEASURES
from leafset.model.fusion import effective_leaves, fuse
from leafset.model.hierarchy import Hierarchy
from leafset.model.sets import surprises
from leafset.options import METHODS

_DRAWS_PER_PLANT = 8
_CORRELATIONS = np.linspace(1, 0, 21)
_SIZE_LEVELS = (0.85, 0.9, 0.93, 0.95, 0.97)
# The share of held-out leaves that each familiarity measure may flag. Things that are no leaf
# lie far below any leaf in leafiness, so most of the allowance goes to telling other species.
_FALSE_ALARMS = {"leafiness": 0.005, "likeness": 0.01, "network": 0.03}
_MIN_PLANTS_PER_FRAMING = 20
# Either is enough for a kind of image to count as tried.
_TRIED_PLANTS = 10
_TRIED_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class HeldOutPlant:
    label: int
    log_probabilities: Floats
    """Of its leaves, (n, S)."""
    hierarchy: Hierarchy
    """The tree that was grown without it."""


def calibrate(
    plants: Sequence[HeldOutPlant], rng: np.random.Generator, *, by_plant: bool
) -> Calibration:
    queries = {
        group: [query for plant in plants for query in _queries(plant, group, rng)]
        for group in LEAF_GROUPS
    }
    correlation = _leaf_correlation([q for group in LEAF_GROUPS[1:] for q in queries[group]])
    held_out = {}
    for group, drawn in queries.items():
        if not drawn:
            continue
        weights = np.array([query.weight for query in drawn])
        fused = [(query.plant, fuse(query.leaves, correlation)) for query in drawn]
        for method in METHODS:
            values = np.array(
                [surprises(plant.hierarchy, belief, method)[plant.label] for plant, belief in fused]
            )
            order = np.argsort(values, kind="stable")
            held_out[method, group] = HeldOutSurprises(values[order], weights[order])
    return Calibration(held_out, by_plant, correlation)


def is_tried(kind: Flags, weights: Floats) -> bool:
    """Whether enough of the held-out leaves are of a kind for the level to speak for it."""
    return bool(weights[kind].sum() >= min(_TRIED_PLANTS, _TRIED_SHARE * weights.sum()))


def typical_set_size(log_probabilities: Floats, labels: Ints, weights: Floats) -> float:
    """The geometric mean of the ranked sets' mean size over several levels; one is too noisy."""
    truth = log_probabilities[np.arange(len(labels)), labels]
    thresholds = _quantiles(truth, weights, 1 - np.array(_SIZE_LEVELS))
    sizes = [
        np.average(np.maximum((log_probabilities >= threshold).sum(axis=1), 1), weights=weights)
        for threshold in thresholds
    ]
    return float(np.exp(np.mean(np.log(sizes))))


def familiarity_thresholds(measures: Floats, framings: Ints, weights: Floats) -> Floats:
    """The lowest familiar value of each measure for each framing, (framings, measures)."""
    thresholds = np.full((len(Framing), measures.shape[1]), np.finfo(np.float32).min)
    if not len(measures):
        return thresholds
    for framing in Framing:
        own = framings == framing
        if weights[own].sum() < _MIN_PLANTS_PER_FRAMING:
            own = np.ones_like(own)
        plants = weights[own].sum()
        for index, measure in enumerate(FAMILIARITY_MEASURES):
            shares = np.array([_FALSE_ALARMS[measure], 0.5])
            low, median = _quantiles(measures[own, index], weights[own], shares)
            # Few plants understate how odd the next one can be.
            thresholds[framing, index] = low - (median - low) * 4 / plants
    return thresholds


@dataclass(frozen=True, eq=False)
class _Query:
    plant: HeldOutPlant
    leaves: Floats
    weight: float


def _queries(plant: HeldOutPlant, group: int, rng: np.random.Generator) -> Iterator[_Query]:
    """What a user might send of this plant within a leaf group. The weights sum to 1."""
    leaves = plant.log_probabilities
    if group == 1:
        yield from (_Query(plant, leaf[None], 1 / len(leaves)) for leaf in leaves)
    elif len(leaves) >= group:
        most = min([len(leaves), *(larger - 1 for larger in LEAF_GROUPS if larger > group)])
        draws = 1 if len(leaves) == group else _DRAWS_PER_PLANT
        for size in rng.integers(group, most, draws, endpoint=True):
            yield _Query(plant, rng.choice(leaves, size, replace=False), 1 / draws)


def _leaf_correlation(queries: Sequence[_Query]) -> float:
    """The correlation under which fused leaves best predict their plant's species."""
    if not queries:
        return 1.0
    means = np.stack([query.leaves.mean(axis=0) for query in queries])
    truth = np.arange(len(queries)), [query.plant.label for query in queries]
    weights = np.array([query.weight for query in queries])

    def misfit(correlation: float) -> float:
        worth = np.array([effective_leaves(len(query.leaves), correlation) for query in queries])
        return float(-weights @ log_normalise(means * worth[:, None])[truth])

    return float(min(_CORRELATIONS, key=misfit))


def _quantiles(values: Floats, weights: Floats, shares: Floats) -> Floats:
    quantiles: Floats = np.quantile(values, shares, weights=weights, method="inverted_cdf")
    return quantiles
