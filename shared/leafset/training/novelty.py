"""Fitting the regressions that tell unknown species from known ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from leafset.arrays import Flags, Floats, Ints
from leafset.calibration.queries import (
    HeldOutPlant,
    Queries,
    Query,
    answered_by,
    answers,
    draw_queries,
    groups_with_both,
)
from leafset.scoring.novelty import LEAF_SIGNS, NoveltyDetector
from leafset.scoring.scorer import Scorer

_ALL_FOLDS = -1
# How many plants' worth of evidence the priors have.
_OVERALL_PULL = 1.0
_SCENE_PULL = 4.0
_PLANT_PULL = 1.0


def fit_detector(
    known: Queries, plants: Sequence[HeldOutPlant], left_out: Ints, rng: np.random.Generator
) -> tuple[NoveltyDetector, Queries, Queries]:
    """Also gives `known` and queries of unknown species, with detectors blind to their species.

    It learns from `plants`, those of `hold_out_species`, alone. Across two kinds of classifier it
    would learn to tell those apart, and not the species.
    """
    unknown = draw_queries([plant for plant in plants if plant.label is None], rng)
    beside = draw_queries([plant for plant in plants if plant.label is not None], rng)
    both = {size: [*unknown[size], *beside[size]] for size in groups_with_both(known, unknown)}

    def blindly(queries: Queries) -> Queries:
        @cache
        def blind(scorer: Scorer, fold: int) -> Scorer:
            return replace(scorer, detector=without[fold])

        return answered_by(queries, lambda plant: blind(plant.scorer, left_out[plant.species]))

    signs = np.array([query.plant.leaves.signs[query.chosen[0]] for query in both[1]])
    scenes = np.array([query.plant.leaves.scenes[query.chosen[0]] for query in both[1]])
    without = {
        fold: NoveltyDetector(_leaf_weights(signs[rest], scenes[rest], *kinds), {})
        for fold, rest, kinds in _without_each_fold(both.pop(1), left_out)
    }
    for size, drawn in blindly(both).items():
        signs = np.array([answer.signs for answer in answers(drawn)])
        # Pulled toward the first sign alone: the mean novelty of the plant's leaves.
        prior = np.eye(signs.shape[1])[0]
        for fold, rest, kinds in _without_each_fold(drawn, left_out):
            weights = _regression(signs[rest], *kinds, prior, _PLANT_PULL)
            by_size = {**without[fold].plant_weights, size: weights}
            without[fold] = replace(without[fold], plant_weights=by_size)
    return without[_ALL_FOLDS], blindly(known), blindly(unknown)


def _without_each_fold(
    queries: Sequence[Query], left_out: Ints
) -> Iterator[tuple[int, Flags, tuple[Flags, Floats]]]:
    """The queries that remain, with whether each is of an unknown species, and its weight."""
    folds = left_out[[query.plant.species for query in queries]]
    unknown = np.array([query.plant.label is None for query in queries])
    weights = np.array([query.weight for query in queries])
    for fold in range(_ALL_FOLDS, left_out.max() + 1):
        rest = folds != fold
        yield fold, rest, (unknown[rest], weights[rest])


def _leaf_weights(
    signs: Floats, scenes: Ints, unknown: Flags, weights: Floats
) -> Mapping[str, Floats]:
    """Each scene's weights are pulled toward those of both together."""
    overall = _regression(signs, unknown, weights, np.zeros(signs.shape[1]), _OVERALL_PULL)
    by_scene = [
        _regression(signs[own], unknown[own], weights[own], overall, _SCENE_PULL)
        for own in (scenes == 0, scenes == 1)
    ]
    return dict(zip(LEAF_SIGNS, np.transpose(by_scene), strict=True))


def _regression(
    signs: Floats, unknown: Flags, weights: Floats, prior: Floats, pull: float
) -> Floats:
    """Logistic, with both classes given equal weight. The last sign is the constant."""
    if unknown.all() or not unknown.any():
        return prior
    totals = np.bincount(unknown, weights)
    weights = weights * (totals.mean() / totals)[unknown.astype(int)]
    # Changes to the prior are measured on standardised signs, so that one pull fits all.
    standardise = np.diag(1 / np.maximum(signs.std(axis=0), 0.1))
    standardise[-1] = -signs.mean(axis=0) * standardise.diagonal()
    standardise[-1, -1] = 1
    design, start = signs @ standardise, signs @ prior

    def loss(change: Floats) -> tuple[float, Floats]:
        log_odds = start + design @ change
        misfit = weights @ (np.logaddexp(0, log_odds) - unknown * log_odds)
        slope = (weights * (expit(log_odds) - unknown)) @ design
        return float(misfit + pull * change @ change / 2), slope + pull * change

    change = minimize(loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B").x
    fitted: Floats = prior + standardise @ change
    return fitted
