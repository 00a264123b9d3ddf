"""Groups of plants that look like one species. The collection itself says how alike that is."""

from collections.abc import Callable
from functools import partial

import numpy as np

from leafset.arrays import Floats, Ints, unit_length
from leafset.likeness.space import BLOCK, blocks, pieces, sums

_Costs = Callable[[Floats, Floats], Floats]
"""Of joining any two groups, from their centres and sizes. Up to 1, they are joined."""

_NEIGHBOURS = 5
# Ward's cost of a join, in units of 1 - the usual cosine between a plant and its nearest.
_MOST_WARD_COST = 2.5
# Copies of pictures would make that unit 0.
_LEAST_GAP = 0.2
_LEAST_COSINE = 0.1
# Among many groups, more are alike by chance, so the bar for a join rises with their number.
_GROUPS, _LEAST_CORRELATIONS = (40, 400), (0.6, 0.76)
# It also rises with the smaller group's size, as a wrong join costs a person those plants.
_PER_LOG_SIZE, _ENOUGH_CORRELATION = 0.05, 0.9
# A large collection is joined in steps, each in other blocks, to mend what a block's edge cut.
_STEPS = (0.5, 1, 1)
_COPY_COST = 1e-4


def find_groups(points: Floats) -> Ints:
    """For each of `spread`'s points, its group's number. 1 is the largest group.

    Ward's method makes small, pure groups. It would cut a common species into many, so those
    that are nearly as like each other as like themselves are then joined.
    """
    smooth, gap = _smoothed(points)
    ward = partial(_ward_costs, most=_MOST_WARD_COST * max(gap, _LEAST_GAP))
    owners = _joined(smooth, np.arange(len(points)), ward)
    least = float(np.interp(np.log(owners.max() + 1), np.log(_GROUPS), _LEAST_CORRELATIONS))
    owners = _joined(points, owners, partial(_correlation_costs, least=least))
    owners = nearest_groups(smooth, unit_length(sums(smooth, owners)))
    _, first, owners, counts = np.unique(
        owners, return_index=True, return_inverse=True, return_counts=True
    )
    numbers: Ints = np.argsort(np.lexsort((first, -counts)))[owners] + 1
    return numbers


def nearest_groups(points: Floats, centres: Floats) -> Ints:
    rows = pieces(len(points), _rows_at_once(centres))
    return np.concatenate([(points[x] @ centres.T).argmax(axis=1) for x in rows])


def typicality(points: Floats, owners: Ints) -> Floats:
    """A plant's cosine with its group's centre, less half of that with the next nearest centre."""
    centres, found = unit_length(sums(points, owners)), []
    for rows in pieces(len(points), _rows_at_once(centres)):
        cosines = points[rows] @ centres.T
        own = np.arange(len(cosines)), owners[rows]
        near, cosines[own] = cosines[own], -1
        found.append(near - cosines.max(axis=1) / 2)
    return np.concatenate(found)


def _rows_at_once(centres: Floats) -> int:
    return BLOCK**2 // len(centres) + 1


def _smoothed(points: Floats) -> tuple[Floats, float]:
    """Each point drawn toward its neighbours, which evens out one picture's accidents.

    Also the median of 1 - the cosine with the nearest.
    """
    smooth, gaps = np.empty_like(points), np.empty(len(points))
    for rows in blocks(points):
        own, count = points[rows], min(_NEIGHBOURS, len(rows))
        cosines = own @ own.T
        nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
        near = np.take_along_axis(cosines, nearest, axis=1).clip(0)
        smooth[rows] = unit_length((own[nearest] * near[..., None] ** 3).sum(axis=1))
        gaps[rows] = 1 - np.sort(near)[:, -min(2, count)]
    return smooth, float(np.median(gaps))


def _ward_costs(centres: Floats, sizes: Floats, most: float) -> Floats:
    """What a join adds to the sum of squares, as a share of `most`."""
    cosines = centres @ centres.T
    squares, shares = cosines.diagonal(), most / sizes
    costs: Floats = (squares[:, None] + squares - 2 * cosines) / (shares[:, None] + shares)
    costs[cosines < _LEAST_COSINE] = np.inf
    return costs


def _correlation_costs(centres: Floats, sizes: Floats, least: float) -> Floats:
    """From the mean cosine between two groups, over the geometric mean of those within each."""
    within = (sizes * (centres**2).sum(axis=1) - 1) / (sizes - 1).clip(1)
    scaled = centres / np.sqrt(np.where(sizes > 1, within.clip(_LEAST_COSINE), 1))[:, None]
    bars = (least + _PER_LOG_SIZE * np.log(sizes)).clip(max=_ENOUGH_CORRELATION)
    costs: Floats = np.minimum.outer(bars, bars) / (scaled @ scaled.T).clip(1e-6)
    return costs


def _joined(points: Floats, owners: Ints, costs_of: _Costs) -> Ints:
    for seed, limit in enumerate(_STEPS if owners.max() >= BLOCK else (1,), start=1):
        sizes = np.bincount(owners).astype(np.float32)
        centres, ends = sums(points, owners) / sizes[:, None], np.arange(len(sizes))
        for rows in blocks(centres, seed):
            ends[rows] = rows[_agglomerate(centres[rows], sizes[rows], costs_of, limit)]
        owners = np.unique(ends[owners], return_inverse=True)[1]
    return owners


def _agglomerate(centres: Floats, sizes: Floats, costs_of: _Costs, limit: float) -> Ints:
    """For each group, the one that it ends in. Each round joins all that are mutually nearest."""
    ends: Ints = np.arange(len(sizes))
    alive = ends.copy()
    while True:
        costs = costs_of(centres, sizes)
        np.fill_diagonal(costs, np.inf)
        rows, nearest = np.arange(len(sizes)), costs.argmin(axis=1)
        least = costs[rows, nearest]
        # Copies all choose the same one, and would take a round each.
        is_chosen = (nearest[nearest] == rows) | (least < _COPY_COST)
        target = np.where(is_chosen & (nearest < rows) & (least <= limit), nearest, rows)
        kept, owners = np.unique(target, return_inverse=True)
        if len(kept) == len(rows):
            return alive[ends]
        totals = sums(centres * sizes[:, None], owners)
        sizes = np.bincount(owners, sizes).astype(sizes.dtype)
        centres, ends, alive = totals / sizes[:, None], owners[ends], alive[kept]
