"""Fitting the scorers that each read one part of the features."""

import numpy as np
from scipy.linalg import solve

from leafset.arrays import Floats, unit_length
from leafset.features.leaf import Framing
from leafset.scoring.parts import PartScorer
from leafset.training.sample import Sample

_WHITENING, _PHOTO_WHITENING = 0.7, 0.5
# With both, the blend finds how closely the training leaves are to be fitted.
_RIDGES = {"encoder": 0.3, "encoder_closely": 0.05}
_TINY = 1e-9


def fit_parts(sample: Sample, centred: Floats) -> dict[str, PartScorer]:
    """By the names of their cues. Features without vantage frames have no parts."""
    encoded = sample.encoder_dimensions or 0
    if not 1 < encoded < centred.shape[1]:
        return {}
    token, tokens, frames = map(
        unit_length, (centred[:, : encoded // 2], centred[:, :encoded], centred[:, encoded:])
    )
    # Ridge regressions of each species against the rest.
    gram, sums = (
        _gram(tokens, sample.weights),
        sample.species_means(tokens).T * sample.species_weights,
    )
    # Photos vary in their own ways, which the more numerous scans would hide.
    photos = sample.weights * (sample.framings == Framing.CLUTTERED)
    fitted = {
        "class_token": (0, _discriminants(sample, token, sample.weights, _WHITENING)),
        **{name: (0, _solved(gram, ridge, sums)) for name, ridge in _RIDGES.items()},
        "encoder_by_photos": (0, _discriminants(sample, tokens, photos, _PHOTO_WHITENING)),
        "frames": (encoded, _discriminants(sample, frames, sample.weights, _WHITENING)),
    }
    return {name: PartScorer(at, own.astype(np.float16)) for name, (at, own) in fitted.items()}


def _discriminants(sample: Sample, part: Floats, weights: Floats, whitening: float) -> Floats:
    """Each species' mean direction, once the variation within species is whitened."""
    means = sample.species_means(part)
    scatter = _gram(part - means[sample.labels], weights)
    scatter *= whitening / max(scatter.diagonal().mean(), _TINY)
    directions = _solved(scatter, 1 - whitening, means.T)
    scaled: Floats = directions / np.sqrt((directions * means.T).sum(axis=0) + _TINY)
    return scaled


def _gram(rows: Floats, weights: Floats) -> Floats:
    weighted = rows * np.sqrt(weights)[:, None]
    return weighted.T @ weighted


def _solved(gram: Floats, ridge: float, targets: Floats) -> Floats:
    steadied = gram + ridge * np.eye(len(gram), dtype=gram.dtype)
    solution: Floats = solve(steadied, targets, assume_a="pos")
    return solution
