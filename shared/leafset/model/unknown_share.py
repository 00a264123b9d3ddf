"""The share of a collection that is of unknown species, from its images alone.

Each leaf's probability of being unknown is rescaled so that it averages 0 over held-out plants of
known species and 1 over those of left-out species. The mean of these votes is the share.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import numpy as np

from leafset.arrays import Floats
from leafset.calibration.table import Group, Rows
from leafset.options import MAX_UNKNOWN_SHARE
from leafset.results.result import Notice
from leafset.scoring.evidence import Evidence

FEWEST_PLANTS = 10
"""Fewer say next to nothing about a share."""

_MIN_PLANTS_PER_SCENE = 20
_LEAST_GAP = 0.05
_NORMAL_95 = 1.96
_WELL_ABOVE = 0.1


@dataclass(frozen=True)
class ShareEstimate:
    share: float
    interval: tuple[float, float]
    """At 95%. It allows for the number of plants in the collection, and in the calibration."""

    @property
    def advised(self) -> float:
        """The nearest value that `unknown_share` allows."""
        return min(self.share, MAX_UNKNOWN_SHARE)

    def warning(self, assumed: float) -> Notice | None:
        low, high = self.interval
        # One standard error is enough, as a missed warning costs more than a needless one.
        error = max(high - self.share, self.share - low) / _NORMAL_95
        if self.share - assumed < max(error, _WELL_ABOVE):
            return None
        return Notice(
            "unknown_share_too_low",
            f"About {self.share:.0%} of these plants ({low:.0%} to {high:.0%}) seem to be of "
            f"species that the model does not know, and the answers assume {assumed:.0%}. Raise "
            f"the unknown share to {self.advised:.2f}, or the level and the error rate "
            "may not hold.",
        )


@dataclass(frozen=True)
class Votes:
    """Sums over a collection's plants, which a database can give as well."""

    plants: float
    total: float
    squares: float

    @classmethod
    def of(cls, votes: Sequence[float], weights: Sequence[float] | None = None) -> "Votes":
        """Plants of unequal weight are worth fewer equal ones."""
        values = np.array(votes)
        shares = np.ones(len(votes)) if weights is None else np.array(weights, float)
        if len(votes):
            shares *= shares.sum() / (shares @ shares)
        return cls(float(shares.sum()), float(shares @ values), float(shares @ values**2))


def vote(single_leaves: Group, leaves: Sequence[Evidence]) -> float:
    """The mean of the leaves' own votes, which erred less in cross-validation than a fused one."""

    def own(novelty: float, scene: int) -> float:
        known, unknown = _usual_chances(single_leaves, bool(scene))
        return (1 / (1 + math.exp(-novelty)) - known) / max(unknown - known, _LEAST_GAP)

    distinct = {leaf.fingerprint: leaf for leaf in leaves}.values()
    return fmean(own(leaf.novelty or 0, leaf.scene) for leaf in distinct)


def estimate_share(group: Group, votes: Votes) -> ShareEstimate:
    mean = votes.total / votes.plants
    share = min(max(mean, 0), 1)
    spread = max(votes.squares / votes.plants - mean**2, 0)
    assert group.unknown
    known, unknown = _usual_chances(group, None)
    # Of the two ends of the scale. Plants of one unknown species tend to vote alike.
    scale = (
        (1 - share) ** 2 * _variance(group.known) / group.known.plants
        + share**2 * _variance(group.unknown) / group.unknown_species
    ) / max(unknown - known, _LEAST_GAP) ** 2
    margin = _NORMAL_95 * math.sqrt(spread / max(votes.plants - 1, 1) + scale)
    low, high = max(share - margin, 0), min(share + margin, 1)
    return ShareEstimate(round(share, 3), (round(low, 3), round(high, 3)))


@lru_cache(maxsize=64)
def _usual_chances(group: Group, photos: bool | None) -> tuple[float, float]:
    """The mean chance of known queries and of unknown ones, in one scene if it has enough."""
    assert group.unknown
    kinds, weights = (group.known, group.unknown), [group.known.promised, group.unknown.weights]
    in_scene = [
        own * ((kind.photo_shares > 0.5) == photos)
        for kind, own in zip(kinds, weights, strict=True)
    ]
    if min(own.sum() for own in in_scene) >= _MIN_PLANTS_PER_SCENE:
        weights = in_scene
    known, unknown = (
        float(np.average(_chances(kind), weights=own))
        for kind, own in zip(kinds, weights, strict=True)
    )
    return known, unknown


def _chances(rows: Rows) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-rows.novelties))
    return chances


def _variance(rows: Rows) -> float:
    return float(np.cov(_chances(rows), aweights=rows.weights, ddof=0))
