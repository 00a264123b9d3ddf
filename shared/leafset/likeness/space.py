"""The space in which one collection's plants are compared, and its division into blocks."""

from collections.abc import Iterator

import numpy as np

from leafset.arrays import Floats, Ints, unit_length

BLOCK = 2048
"""Every pair is compared among at most this many, so that time grows with the collection's size."""

_AXES = 256
_SAMPLE = 10_000
# The mean of a few plants is taken out only in part, or even two of one species would be opposites.
_PRIOR_PLANTS = 1
_SPLITS = 16
_SPLIT_ROUNDS = 5


def spread(vectors: Floats) -> Floats:
    """Unit points, (n, K), without what all plants share.

    The principal axes are whitened half way, so that slight differences between species count
    beside large ones, such as between a scan and a photo.
    """
    sample = np.asarray(vectors[:: len(vectors) // _SAMPLE + 1], np.float32)
    # At the plain mean, a dominant species would have nothing left in common.
    weights = np.linalg.norm(sample - sample.mean(axis=0), axis=1) + 1e-6
    centre = weights @ sample / (weights.sum() + _PRIOR_PLANTS * weights.mean())
    centred = unit_length(sample - centre)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    variances, axes = variances[-_AXES:], axes[:, -_AXES:]
    axes = axes / np.maximum(variances, 1e-6 * variances[-1] + 1e-12) ** 0.25
    return np.concatenate([unit_length((vectors[x] - centre) @ axes) for x in pieces(len(vectors))])


def pieces(count: int, size: int = BLOCK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def sums(points: Floats, owners: Ints) -> Floats:
    """Of each owner's points. Owners count from 0."""
    totals = np.zeros((owners.max() + 1, points.shape[1]), points.dtype)
    np.add.at(totals, owners, points)
    return totals


def rows_by_owner(owners: Ints) -> list[Ints]:
    order = np.argsort(owners, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(owners[order])) + 1)


def k_means(points: Floats, count: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """By cosine, in a few rounds. Gives each point's cluster, and the sum of each cluster."""
    centres = points[random.choice(len(points), count, replace=False)]
    for _ in range(_SPLIT_ROUNDS):
        nearest = (points @ unit_length(centres).T).argmax(axis=1)
        centres = (nearest == np.arange(count)[:, None]).astype(points.dtype) @ points
    return nearest, centres


def blocks(points: Floats, seed: int = 0) -> Iterator[Ints]:
    """The rows, in blocks of alike points, by k-means within k-means."""
    random = np.random.default_rng(seed)
    waiting: list[Ints] = [np.arange(len(points))]
    while waiting:
        rows = waiting.pop()
        if len(rows) <= BLOCK:
            yield rows
            continue
        count = min(_SPLITS, len(rows) // BLOCK + 1)
        nearest, _ = k_means(points[rows], count, random)
        parts = [rows[part] for part in rows_by_owner(nearest)]
        # Copies of one picture cannot be told apart.
        waiting += parts if len(parts) > 1 else np.array_split(rows, count)
