"""Fitting the weights that turn the engine's cues into probabilities for new plants."""

import numpy as np
from scipy.optimize import minimize

from leafset.arrays import Floats, Ints, log_normalise
from leafset.features.leaf import Framing
from leafset.model.classifier import CUES

# Without held-out leaves only the SVM's margin has a known scale.
UNFITTED_BLEND = np.tile([3.0 if cue == "own_score" else 0.0 for cue in CUES], (len(Framing), 1))

# How many plants' worth of evidence the priors have. The weights of all framings together are
# pulled weakly toward the unfitted blend, and each framing's own more firmly toward those.
_OVERALL_PULL = 0.1
_FRAMING_PULL = 2.0
# Only six weights are fitted, so leaves are thinned until leaves times species is under this.
_MOST_PAIRS = 3_000_000
# Beside the contrast, plain likeness may count against a species: what is left of it is mostly
# what the species shares with others.
_BOUNDS = [(None if cue == "likeness" else 0, None) for cue in CUES]


def thinned(rows: Ints, species: int) -> Ints:
    """Enough of the rows, evenly spread, to fit a blend on."""
    return rows[:: 1 + len(rows) * species // _MOST_PAIRS]


def fit_blend(cues: Floats, framings: Ints, labels: Ints, weights: Floats) -> Floats:
    """The cues' weights, (framings, CUES), that best predict held-out labels."""
    if not len(labels):
        return UNFITTED_BLEND
    centred = cues - cues.mean(axis=1, keepdims=True)
    scales = np.maximum(np.sqrt(np.mean(centred**2, axis=(0, 1))), 1e-6)
    centred /= scales
    overall = _most_likely(centred, labels, weights, UNFITTED_BLEND[0] * scales, _OVERALL_PULL)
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
    flat = cues.reshape(-1, len(CUES))
    leaves = np.arange(len(labels))
    observed = weights @ cues[leaves, labels]

    def loss(blend: Floats) -> tuple[float, Floats]:
        log_probabilities = log_normalise((flat @ blend.astype(np.float32)).reshape(cues.shape[:2]))
        expected = (np.exp(log_probabilities) * weights[:, None].astype(np.float32)).ravel() @ flat
        drift = blend - prior
        misfit = -weights @ log_probabilities[leaves, labels]
        return float(misfit + pull * drift @ drift / 2), expected - observed + pull * drift

    fitted: Floats = minimize(loss, prior, jac=True, bounds=_BOUNDS, options={"ftol": 1e-6}).x
    return fitted
