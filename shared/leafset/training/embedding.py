"""Fitting the space that the SVMs work in."""

import numpy as np

from leafset.arrays import Floats
from leafset.features.leaf import Framing
from leafset.training.sample import Sample

MAX_AXES = 320
# A framing's shift is halved when only this many species show it.
_SHIFT_PRIOR_SPECIES = 2


def framing_centres(sample: Sample) -> Floats:
    """The mean vector of each framing, (framings, D), as if all showed the same species.

    A photo differs from a scan more than one species from another. The shift is measured within
    species, so that a framing which only some species have does not erase them.
    """
    commonest = np.bincount(sample.framings).argmax()
    reference = sample.subset(sample.framings == commonest)
    reference_means = reference.species_means(reference.vectors)
    shifts = np.zeros((len(Framing), sample.vectors.shape[1]), np.float32)
    for framing in np.setdiff1d(sample.framings, [commonest]):
        other = sample.subset(sample.framings == framing)
        shared = (reference.species_weights > 0) & (other.species_weights > 0)
        differences = (other.species_means(other.vectors) - reference_means)[shared]
        shifts[framing] = differences.sum(axis=0) / (len(differences) + _SHIFT_PRIOR_SPECIES)
    mean = np.average(sample.vectors - shifts[sample.framings], axis=0, weights=sample.weights)
    centres: Floats = mean + shifts
    return centres


def principal_axes(sample: Sample, centred: Floats) -> tuple[Floats, Floats]:
    """The leading subspace, (D, K), turned so that variation within species is uncorrelated.

    Also returns that variation along each axis, (K,), relative to its mean.
    """
    _, directions = np.linalg.eigh(_scatter(centred, sample.weights))
    leading = directions[:, -min(MAX_AXES, len(sample)) :]
    reduced = centred @ leading
    residuals = reduced - sample.species_means(reduced)[sample.labels]
    variances, rotation = np.linalg.eigh(_scatter(residuals, sample.weights))
    variances = np.maximum(variances, 1e-9)
    return leading @ rotation, variances / variances.mean()


def whitened(axes: Floats, variances: Floats, strength: float) -> Floats:
    """Shrinks the axes along which a species varies: not at all at 0, and fully at 1."""
    scaled: Floats = axes / np.sqrt(strength * variances + 1 - strength)
    return scaled


def _scatter(vectors: Floats, weights: Floats) -> Floats:
    weighted = vectors * np.sqrt(weights)[:, None]
    return weighted.T @ weighted
