"""Labels, checked against the other plants of their collection."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leafset.arrays import Flags, Floats, Ints
from leafset.likeness.space import blocks, rows_by_owner
from leafset.names.parsing import Name, species_of
from leafset.names.resolver import Meaning

_NAMESAKES = 3
_RIVALS = 2
# A plant without namesakes is judged as if it had some, as near as this quantile of the others'.
_LONE_QUANTILE = 0.25
_DEPTHS = {"family": 0, "genus": 1}


@dataclass(frozen=True, eq=False)
class Taxa:
    """What n labels name."""

    codes: Ints
    """(n, 3): a number for the family, the genus and the species."""
    depths: Ints
    """The last of those columns that each label speaks of."""

    @classmethod
    def of(cls, meanings: Sequence[Meaning], chosen: Ints) -> "Taxa":
        """Label i has `meanings[chosen[i]]`. A variety counts as its species."""
        lineages = [
            (min(x.families, default=x.name.genus), Name(x.name.genus).key, species_of(x.name).key)
            for x in meanings
        ]
        codes = [np.unique(rank, return_inverse=True)[1] for rank in zip(*lineages, strict=True)]
        depths = np.array([_DEPTHS.get(each.rank or "", 2) for each in meanings])
        return cls(np.column_stack(codes)[chosen], depths[chosen])

    @property
    def names(self) -> Ints:
        return self.codes[:, -1]

    def agree(self, rows: Ints) -> Flags:
        """For each pair: `Quercus` agrees with `Quercus ilex`."""
        codes, depths = self.codes[rows], self.depths[rows]
        agreeing: Flags = codes[:, -1, None] == codes[:, -1]
        for depth in _DEPTHS.values():
            coarse = depths == depth
            within = codes[coarse, depth, None] == codes[:, depth]
            agreeing[coarse] |= within
            agreeing[:, coarse] |= within.T
        return agreeing


def strangeness(points: Floats, taxa: Taxa) -> Floats:
    """How much nearer each plant is to its nearest of other names than to its nearest namesakes."""
    namesakes, rivals = np.full((2, len(points)), np.nan)
    for named in rows_by_owner(taxa.names):
        for rows in (named[block] for block in blocks(points[named])):
            namesakes[rows] = _nearness(points[rows], np.eye(len(rows), dtype=bool), _NAMESAKES)
    for rows in blocks(points):
        rivals[rows] = _nearness(points[rows], taxa.agree(rows), _RIVALS)
    usual = 1 if np.isnan(namesakes).all() else np.nanquantile(namesakes, _LONE_QUANTILE)
    found: Floats = np.nan_to_num(rivals) - np.nan_to_num(namesakes, nan=float(usual))
    return found


def borne_out(taxa: Taxa, groups: Ints, fewest: Ints) -> Flags:
    """Whether most other labels in each plant's group, and `fewest` or more, match its own."""
    pairs = groups * (taxa.names.max() + 1) + taxa.names
    _, at, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    found: Flags = 2 * (counts[at] - 1) > np.bincount(groups)[groups] - 1
    return found & (counts[at] > fewest)


def _nearness(points: Floats, left_out: Flags, count: int) -> Floats:
    """Each point's mean cosine with its `count` nearest, or NaN if all are left out."""
    cosines = np.where(left_out, -np.inf, points @ points.T)
    rows, (totals, found) = np.arange(len(points)), np.zeros((2, len(points)))
    for _ in range(count):
        nearest = rows, cosines.argmax(axis=1)
        totals += np.nan_to_num(cosines[nearest], neginf=0)
        found += np.isfinite(cosines[nearest])
        cosines[nearest] = -np.inf
    return np.where(found, totals / found.clip(1), np.nan)
