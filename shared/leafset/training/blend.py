"""Fitting the weights that turn the engine's cues into probabilities for new plants."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import minimize

from leafset.arrays import Floats, Ints, log_normalise
from leafset.features.leaf import Framing
from leafset.scoring.cues import CUES, Blend, Cues

# How many plants' worth of evidence the priors have. The weights of all framings together are
# pulled weakly toward the unfitted blend, and each framing's own more firmly toward those.
_OVERALL_PULL = 0.1
_FRAMING_PULL = 2.0
# Only a few weights are fitted, so leaves are thinned until leaves times species is under this.
_MOST_PAIRS = 3_000_000


def unfitted_blend(names: Iterable[str]) -> Blend:
    """Of those among the cues that the `default` recipe fits."""
    fitted = {name: CUES[name].unfitted_weight for name in names if CUES[name].fitted}
    return Blend({name: np.full(len(Framing), float(weight)) for name, weight in fitted.items()})


def thinning(leaves: int, species: int) -> int:
    """One in this many leaves is enough to fit a blend on."""
    return 1 + leaves * species // _MOST_PAIRS


def thinned(rows: Ints, species: int) -> Ints:
    return rows[:: thinning(len(rows), species)]


def fit_blend(
    cues: Cues, framings: Ints, labels: Ints, weights: Floats, unfitted: Blend | None = None
) -> Blend:
    """The cues' weights that best predict held-out labels, pulled toward the `unfitted` ones."""
    pull = _FRAMING_PULL if unfitted else _OVERALL_PULL
    unfitted = unfitted or unfitted_blend(cues)
    if not len(labels):
        return unfitted
    names = list(unfitted.weights)
    centred = np.stack([cues[name] for name in names], axis=-1)
    centred -= centred.mean(axis=1, keepdims=True)
    scales = np.maximum(np.sqrt(np.mean(centred**2, axis=(0, 1))), 1e-6)
    centred /= scales
    bounds = [(None if CUES[name].may_be_negative else 0, None) for name in names]
    prior = np.array([weight[0] for weight in unfitted.weights.values()]) * scales
    overall = _most_likely(centred, labels, weights, prior, pull, bounds)
    blend = np.tile(overall, (len(Framing), 1))
    for framing in np.unique(framings):
        own = framings == framing
        if not own.all():
            blend[framing] = _most_likely(
                centred[own], labels[own], weights[own], overall, _FRAMING_PULL, bounds
            )
    return Blend(dict(zip(names, (blend / scales).T, strict=True)))


def _most_likely(
    cues: Floats,
    labels: Ints,
    weights: Floats,
    prior: Floats,
    pull: float,
    bounds: Sequence[tuple[float | None, None]],
) -> Floats:
    flat = cues.reshape(-1, cues.shape[2])
    leaves = np.arange(len(labels))
    observed = weights @ cues[leaves, labels]

    def loss(blend: Floats) -> tuple[float, Floats]:
        log_probabilities = log_normalise((flat @ blend.astype(np.float32)).reshape(cues.shape[:2]))
        expected = (np.exp(log_probabilities) * weights[:, None].astype(np.float32)).ravel() @ flat
        drift = blend - prior
        misfit = -weights @ log_probabilities[leaves, labels]
        return float(misfit + pull * drift @ drift / 2), expected - observed + pull * drift

    fitted: Floats = minimize(loss, prior, jac=True, bounds=bounds, options={"ftol": 1e-6}).x
    return fitted
