"""Fitting the space that the SVMs work in."""

from dataclasses import replace

import numpy as np
from scipy.linalg import eigh, solve

from leafset.arrays import Floats, unit_length
from leafset.features.leaf import Framing
from leafset.scoring.embedding import Contrast, FrameGuess
from leafset.training.sample import Sample

MAX_AXES = 320
# A framing's shift is halved when only this many species show it.
_SHIFT_PRIOR_SPECIES = 2
_CONTRAST_WHITENING = 0.9
_GUESS_RANK = 48
_GUESS_RIDGE = 3.0


def framing_centres(sample: Sample) -> Floats:
    """The mean vector of each framing, (framings, D), as if all showed the same species.

    A photo differs from a scan more than one species from another. The shift is measured within
    species, so that a framing which only some species have does not erase them. A feature
    that no leaf has is NaN.
    """
    known = ~np.isnan(sample.vectors)
    with np.errstate(invalid="ignore"):
        usual = np.sum(sample.vectors, axis=0, where=known) / known.sum(axis=0, dtype=np.float32)
    sample = replace(sample, vectors=np.where(known, sample.vectors - usual, 0))
    commonest = np.bincount(sample.framings).argmax()
    reference = sample.subset(sample.framings == commonest)
    reference_means = reference.species_means(reference.vectors)
    shifts = np.zeros((len(Framing), sample.vectors.shape[1]), np.float32)
    for framing in np.setdiff1d(sample.framings, [commonest]):
        other = sample.subset(sample.framings == framing)
        shared = (reference.species_weights > 0) & (other.species_weights > 0)
        differences = (other.species_means(other.vectors) - reference_means)[shared]
        shifts[framing] = differences.sum(axis=0) / (len(differences) + _SHIFT_PRIOR_SPECIES)
    # Only where both framings have a feature is there a shift to measure.
    had = np.stack([known[sample.framings == framing].any(axis=0) for framing in Framing])
    shifts *= had & had[commonest]
    mean = sample.weights @ (sample.vectors - shifts[sample.framings]) / sample.weights.sum()
    centres: Floats = usual + mean + shifts
    return centres


def fit_frame_guess(sample: Sample, centres: Floats) -> FrameGuess | None:
    """Ridge regression on the leaves that have frames, if there are any."""
    centred = sample.vectors - centres[sample.framings]
    whole = centred[~np.isnan(centred[:, -1])]
    split = sample.encoder_dimensions or 0
    encoded, frames = unit_length(whole[:, :split]), whole[:, split:]
    if not frames.size:
        return None
    gram = encoded.T @ encoded + _GUESS_RIDGE * np.eye(split, dtype=np.float32)
    slopes = solve(gram, encoded.T @ frames, assume_a="pos")
    leading = _leading_directions(encoded @ slopes, _GUESS_RANK)
    return FrameGuess(slopes @ leading, np.ascontiguousarray(leading.T))


def principal_axes(sample: Sample, centred: Floats) -> tuple[Floats, Floats]:
    """The leading subspace, (D, K), turned so that variation within species is uncorrelated.

    Also returns that variation along each axis, (K,), relative to its mean.
    """
    leading = _leading_directions(centred * np.sqrt(sample.weights)[:, None], MAX_AXES)
    reduced = centred @ leading
    residuals = reduced - sample.species_means(reduced)[sample.labels]
    variances, rotation = np.linalg.eigh((residuals.T * sample.weights) @ residuals)
    variances = np.maximum(variances, 1e-9)
    return leading @ rotation, variances / variances.mean()


def whitening(variances: Floats, strength: float) -> Floats:
    """Factors that shrink the axes along which a species varies: not at all at 0, fully at 1."""
    factors: Floats = 1 / np.sqrt(strength * variances + 1 - strength)
    return factors


def fit_contrast(sample: Sample, embedded: Floats, variances: Floats, strength: float) -> Contrast:
    """For an embedding that was whitened with `strength`."""
    stretch = whitening(variances, _CONTRAST_WHITENING) / whitening(variances, strength)
    return Contrast(stretch, unit_length(sample.species_means(unit_length(embedded * stretch))))


def _leading_directions(vectors: Floats, count: int) -> Floats:
    """From the smaller of the two Gram matrices, as the work grows with the cube of its side."""
    leaves, dimensions = vectors.shape
    gram = vectors @ vectors.T if leaves < dimensions else vectors.T @ vectors
    _, leading = eigh(gram, subset_by_index=(max(len(gram) - count, 0), len(gram) - 1))
    directions: Floats = (
        np.linalg.qr(vectors.T @ leading[:, ::-1]).Q if leaves < dimensions else leading
    )
    return directions
