"""A species' typical outlines. Each is a mean of several leaves, and so is no one's photo."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leafset.arrays import Floats, Ints
from leafset.observations.marks import Landmarks, Point

FEWEST_LEAVES = 3
MOST_OUTLINES = 3
_POINTS_PER_SIDE = 128
_LEAVES_PER_OUTLINE = 5

Margins = NDArray[np.complex128]
"""Points as x + iy, from the base, at 0, up one side to the apex, at -i, and down the other."""


def upright_margin(outline: Sequence[Point], landmarks: Landmarks, aspect: float) -> Margins | None:
    """`aspect` is the image's width over its height. None if base and apex share a corner."""
    base, apex = np.array([landmarks.base, landmarks.apex]) @ (aspect, 1j)
    corners = np.array(outline) @ (aspect, 1j)
    if (corners.conj() * np.roll(corners, -1)).imag.sum() < 0:
        corners = corners[::-1]
    corners = np.roll(corners, -np.abs(corners - base).argmin())
    tip = np.abs(corners - apex).argmin()
    if corners[tip] == corners[0]:
        return None
    ring = -1j * (np.append(corners, corners[0]) - corners[0]) / (corners[tip] - corners[0])
    along = np.cumsum(np.abs(np.diff(ring, prepend=0)))
    sides = np.arange(2 * _POINTS_PER_SIDE) / _POINTS_PER_SIDE
    return np.asarray(np.interp(np.interp(sides, (0, 1, 2), along[[0, tip, -1]]), along, ring))


def typical_outlines(margins: Margins) -> Ints:
    """From (n, P) margins to (k, P, 2) points, the most typical first. No leaf is used twice."""
    distances = np.abs(margins[:, None] - margins).mean(axis=2)
    size = np.clip(len(margins) // MOST_OUTLINES, FEWEST_LEAVES, _LEAVES_PER_OUTLINE)
    left, means = np.arange(len(margins)), list[Floats]()
    # The oddest leaves, which are often torn or upside down, stay out where they can be spared.
    while len(left) >= size and len(means) < MOST_OUTLINES:
        among = distances[np.ix_(left, left)]
        centre = np.sort(among)[:, :size].sum(axis=1).argmin()
        nearest = left[np.argsort(among[centre], kind="stable")[:size]]
        means.append(_centred(_matched(margins[nearest], margins[left[centre]]).mean(axis=0)))
        left = np.setdiff1d(left, nearest)
    return np.rint(np.iinfo(np.int8).max * np.array(means)).astype(np.int8)


def _matched(margins: Margins, template: Margins) -> Margins:
    """Each margin's point for each of the template's, by dynamic time warping.

    Lobes and teeth then meet their like, where a plain mean would smooth them away.
    """
    count, points = margins.shape
    totals = np.full((points, count, points + 2), np.inf)
    costs = np.abs(margins - template[:, None, None]) ** 2
    totals[0, :, 2] = 0
    for at in range(1, points):
        before = totals[at - 1]
        cheapest = np.minimum(np.minimum(before[:, 2:], before[:, 1:-1]), before[:, :-2])
        totals[at, :, 2:] = costs[at] + cheapest
    rows, path = np.arange(count)[:, None], np.full((count, points), points - 1)
    for at in range(points - 1, 0, -1):
        steps = totals[at - 1, rows, path[:, at, None] + (2, 1, 0)].argmin(axis=1)
        path[:, at - 1] = path[:, at] - steps
    return np.take_along_axis(margins, path, axis=1)


def _centred(margin: Margins) -> Floats:
    """(P, 2), filling the square from -1 to 1."""
    points = np.column_stack([margin.real, margin.imag])
    low, high = points.min(axis=0), points.max(axis=0)
    fitted: Floats = (2 * points - low - high) / (high - low).max()
    return fitted
