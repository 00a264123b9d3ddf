"""Fitting the regressions that tell unknown species from known ones."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from leafset.arrays import Flags, Floats, Ints

# How many plants' worth of evidence the priors have.
_OVERALL_PULL = 1.0
_SCENE_PULL = 4.0
_PLANT_PULL = 1.0


def fit_leaf_weights(signs: Floats, scenes: Ints, unknown: Flags, weights: Floats) -> Floats:
    """(2, signs). Each scene's weights are pulled toward those of both together."""
    overall = _regression(signs, unknown, weights, np.zeros(signs.shape[1]), _OVERALL_PULL)
    return np.stack(
        [
            _regression(signs[own], unknown[own], weights[own], overall, _SCENE_PULL)
            for own in (scenes == 0, scenes == 1)
        ]
    )


def fit_plant_weights(signs: Floats, unknown: Flags, weights: Floats) -> Floats:
    """Pulled toward the first sign alone: the mean novelty of the plant's leaves."""
    return _regression(signs, unknown, weights, np.eye(signs.shape[1])[0], _PLANT_PULL)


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
