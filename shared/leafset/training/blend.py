"""Fitting the weights that turn the engine's cues into probabilities for new plants."""

import numpy as np
from scipy.optimize import minimize

from leafset.arrays import Floats, Ints, log_normalise
from leafset.features.leaf import Framing
from leafset.scoring.classifier import CUES

# How many plants' worth of evidence the priors have. The weights of all framings together are
# pulled weakly toward the unfitted blend, and each framing's own more firmly toward those.
_OVERALL_PULL = 0.1
_FRAMING_PULL = 2.0
# Only a few weights are fitted, so leaves are thinned until leaves times species is under this.
_MOST_PAIRS = 3_000_000


def unfitted_blend(cues: int = len(CUES)) -> Floats:
    """Without held-out leaves only the SVM's margin has a known scale."""
    blend = np.zeros((len(Framing), cues))
    blend[:, CUES.index("own_score")] = 3
    return blend


def thinned(rows: Ints, species: int) -> Ints:
    """Enough of the rows, evenly spread, to fit a blend on."""
    return rows[:: 1 + len(rows) * species // _MOST_PAIRS]


def fit_blend(cues: Floats, framings: Ints, labels: Ints, weights: Floats) -> Floats:
    """The cues' weights, (framings, cues), that best predict held-out labels."""
    unfitted = unfitted_blend(cues.shape[2])
    if not len(labels):
        return unfitted
    centred = cues - cues.mean(axis=1, keepdims=True)
    scales = np.maximum(np.sqrt(np.mean(centred**2, axis=(0, 1))), 1e-6)
    centred /= scales
    overall = _most_likely(centred, labels, weights, unfitted[0] * scales, _OVERALL_PULL)
    blend = np.tile(overall, (len(Framing), 1))
    for framing in np.unique(framings):
        own = framings == framing
        if not own.all():
            blend[framing] = _most_likely(
                centred[own], labels[own], weights[own], overall, _FRAMING_PULL
            )
    unscaled: Floats = blend / scales
    return unscaled


def _most_likely(cues: Floats, labels: Ints, weights: Floats, prior: Floats, pull: float) -> Floats:
    flat = cues.reshape(-1, cues.shape[2])
    leaves = np.arange(len(labels))
    observed = weights @ cues[leaves, labels]

    def loss(blend: Floats) -> tuple[float, Floats]:
        log_probabilities = log_normalise((flat @ blend.astype(np.float32)).reshape(cues.shape[:2]))
        expected = (np.exp(log_probabilities) * weights[:, None].astype(np.float32)).ravel() @ flat
        drift = blend - prior
        misfit = -weights @ log_probabilities[leaves, labels]
        return float(misfit + pull * drift @ drift / 2), expected - observed + pull * drift

    # Beside the contrast, plain likeness may count against a species: what is left of it is mostly
    # what the species shares with others.
    bounds = [(None if cue == CUES.index("likeness") else 0, None) for cue in range(len(prior))]
    fitted: Floats = minimize(loss, prior, jac=True, bounds=bounds, options={"ftol": 1e-6}).x
    return fitted
