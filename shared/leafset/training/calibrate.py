"""The small parts of a scorer, which are fitted on leaves that its classifier never saw."""

from collections.abc import Sequence

import numpy as np

from leafset.arrays import Flags, Floats, Ints, log_normalise
from leafset.calibration.queries import Query
from leafset.features.leaf import Framing
from leafset.scoring.classifier import FAMILIARITY_MEASURES
from leafset.scoring.fusion import effective_leaves
from leafset.scoring.names import SUPPORTS

ALL_FAMILIAR = np.full((len(Framing), len(FAMILIARITY_MEASURES)), np.finfo(np.float32).min)
"""The thresholds of a model that could hold nothing out."""

_CORRELATIONS = np.linspace(1, 0, 21)
_SIZE_LEVELS = (0.85, 0.9, 0.93, 0.95, 0.97)
_HIGH_LEVELS = (0.9, 0.92, 0.94, 0.95, 0.96, 0.97)
# The share of held-out leaves that each familiarity measure may flag. Things that are no leaf
# lie far below any leaf in leafiness, so most of the allowance goes to telling other species.
_FALSE_ALARMS = {"leafiness": 0.005, "likeness": 0.01, "network": 0.03}
_MIN_PLANTS_PER_FRAMING = 20
# Either is enough for a kind of image to count as tried.
_TRIED_PLANTS = 10
_TRIED_SHARE = 0.05
# Scans and photos would each need their own threshold for equal coverage. Closing a third of the
# gap between the two hardly lengthens the sets, while closing all of it makes them a third longer.
_GAP_CLOSED = 1 / 3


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
    thresholds = ALL_FAMILIAR.copy()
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


def threshold_offsets(single_leaves: Sequence[Query]) -> tuple[float, float]:
    """Part of the gap between the thresholds that each scene would need, for the easier one."""
    needed = []
    for scene in (0, 1):
        own = [
            query for query in single_leaves if query.plant.leaves.scenes[query.chosen[0]] == scene
        ]
        weights = np.array([query.weight for query in own])
        if weights.sum() < _MIN_PLANTS_PER_FRAMING:
            return 0.0, 0.0
        values = np.array([-_tempered(query)[0, query.plant.species] for query in own])
        needed.append(float(_quantiles(values, weights, np.array(_SIZE_LEVELS)).mean()))
    isolated, cluttered = (_GAP_CLOSED * (max(needed) - threshold) for threshold in needed)
    return isolated, cluttered


def support_offsets(single_leaves: Sequence[Query]) -> tuple[float, float, float]:
    """What evens out the thresholds that species with no plant, one and more would need.

    A kind with too few plants to tell goes with the next harder one.
    """
    needed = np.full(SUPPORTS, np.nan)
    for kind in range(SUPPORTS):
        own = [query for query in single_leaves if query.plant.kind == kind]
        if len({query.plant for query in own}) >= _MIN_PLANTS_PER_FRAMING:
            values = np.array([-_tempered(x)[0, x.plant.species] for x in own])
            weights = np.array([query.weight for query in own])
            needed[kind] = _quantiles(values, weights, np.array(_HIGH_LEVELS)).mean()
        elif kind:
            needed[kind] = needed[kind - 1]
    bare, lone, more = np.nan_to_num(np.fmax.reduce(needed) - needed).tolist()
    return bare, lone, more


def leaf_correlation(queries: Sequence[Query]) -> float:
    """The correlation under which fused leaves best predict their plant's species."""
    if not queries:
        return 1.0
    means = np.stack([_tempered(query).mean(axis=0) for query in queries])
    truth = np.arange(len(queries)), [query.plant.species for query in queries]
    weights = np.array([query.weight for query in queries])

    def misfit(correlation: float) -> float:
        worth = np.array([effective_leaves(len(query.chosen), correlation) for query in queries])
        return float(-weights @ log_normalise(means * worth[:, None].astype(np.float32))[truth])

    return float(min(_CORRELATIONS, key=misfit))


def _tempered(query: Query) -> Floats:
    return query.plant.scorer.tempered(query.leaves)


def _quantiles(values: Floats, weights: Floats, shares: Floats) -> Floats:
    quantiles: Floats = np.quantile(values, shares, weights=weights, method="inverted_cdf")
    return quantiles
