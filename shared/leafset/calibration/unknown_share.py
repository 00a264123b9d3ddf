"""The share of a collection that is of unknown species, from its images alone.

A leaf is a *hit* if its novelty is among the highest third of left-out species', where known ones
seldom are. Its vote is that, rescaled to average 0 over held-out plants of known species and 1 over
those of left-out ones. The mean of the votes is the share.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import numpy as np

from leafset.arrays import Floats
from leafset.calibration.table import Group
from leafset.options import LONE_CALL_SHARE, MAX_UNKNOWN_SHARE
from leafset.results.result import Notice
from leafset.scoring.evidence import Evidence

FEWEST_PLANTS = 10
"""Fewer say next to nothing about a share."""
ENOUGH_PLANTS = 30
"""Up to so many, no less is assumed than for a lone call. With more, that floor falls away."""
SHARES = (
    0.04,
    0.06,
    0.08,
    0.1,
    0.125,
    0.15,
    0.2,
    0.25,
    0.3,
    LONE_CALL_SHARE,
    0.4,
    0.5,
    0.6,
    0.7,
    0.8,
    0.9,
)
"""What `auto` may come to. They are few, so that many plants share their cut-offs."""

# The hit at these quantiles of left-out species' novelty. What lies beyond nearly all of them is
# surely unknown and hides no others, so it votes for about one plant.
_QUANTILES, _HITS = (0.6, 0.75, 0.9, 0.98), (0, 1, 1, 0.3)
# Where known species hardly reach that high, hits begin at these quantiles of theirs.
_KNOWN_QUANTILES = (0.92, 0.98)
# A user's plants may be hits less often than held-out ones: the known because the final model has
# learned more, and the unknown because a few look-alikes are most of them.
_KNOWN_MARGIN, _UNKNOWN_MARGIN = 0.7, 0.8
_MIN_PLANTS_PER_SCENE = 20
_LEAST_GAP = 0.05
_NORMAL_95 = 1.96
_WELL_ABOVE = 0.1


@dataclass(frozen=True)
class ShareEstimate:
    share: float
    interval: tuple[float, float]
    """At 95%. It allows for the number of plants in the collection, and in the calibration."""

    def warning(self, assumed: float) -> Notice | None:
        low, high = self.interval
        # One standard error is enough, as a missed warning costs more than a needless one.
        error = max(high - self.share, self.share - low) / _NORMAL_95
        if self.share - assumed < max(error, _WELL_ABOVE) or assumed >= MAX_UNKNOWN_SHARE:
            return None
        return Notice(
            "unknown_share_too_low",
            f"About {self.share:.0%} of these plants ({low:.0%} to {high:.0%}) seem to be of "
            f"species that the model does not know, and the answers assume {assumed:.0%}. Leave "
            "the unknown share at auto, or the level and the error rate may not hold.",
        )


@dataclass(frozen=True)
class Votes:
    """Sums over a collection's plants, which a database can give as well."""

    plants: float
    total: float
    squares: float

    @classmethod
    def of(cls, votes: Sequence[float], weights: Sequence[float] | None = None) -> "Votes":
        """With unequal weights, `squares` are those that give the weighted mean its variance."""
        if not len(votes):
            return cls(0, 0, 0)
        values, shares = np.array(votes), np.array(weights or np.ones(len(votes)), float)
        mean, shares = float(np.average(values, weights=shares)), shares / shares.mean()
        squares = float(shares**2 @ (values - mean) ** 2) + len(votes) * mean**2
        return cls(len(votes), len(votes) * mean, squares)


@dataclass(frozen=True)
class _Scale:
    novelties: tuple[float, ...]
    """Where the hit is as in `_HITS`."""
    known: float
    unknown: float
    """The mean hit of each kind."""

    @property
    def gap(self) -> float:
        return max(self.unknown - self.known, _LEAST_GAP)

    def votes(self, novelties: Floats | float) -> Floats:
        return np.asarray((np.interp(novelties, self.novelties, _HITS) - self.known) / self.gap)


def vote(single_leaves: Group, leaves: Sequence[Evidence]) -> float:
    """The mean of the leaves' own votes, which erred less in cross-validation than a fused one."""
    distinct = {leaf.fingerprint: leaf for leaf in leaves}.values()
    return fmean(_scale(single_leaves, bool(x.scene)).votes(x.novelty or 0) for x in distinct)


def assumed_share(group: Group, votes: Votes, lone_share: float = 0) -> float:
    """A bound above the estimate, as acceptance does not bear a share that is too low.

    Plants of species with one training plant look unknown too, and acceptance adds them itself.
    """
    scale = _scale(group, None)
    hits = scale.known + scale.gap * votes.total / votes.plants
    known, unknown = _KNOWN_MARGIN * scale.known, _UNKNOWN_MARGIN * scale.unknown
    bound = (hits - known) / max(unknown - known, _LEAST_GAP)
    bound -= lone_share * max(1 - bound, 0)
    least = LONE_CALL_SHARE * min(ENOUGH_PLANTS / votes.plants, 1) ** 2
    return min(SHARES, key=lambda share: abs(share - max(bound, least)))


def estimate_share(group: Group, votes: Votes) -> ShareEstimate:
    mean = votes.total / votes.plants
    share = min(max(mean, 0), 1)
    spread = max(votes.squares / votes.plants - mean**2, 0)
    assert group.unknown
    known, unknown = (
        float(np.cov(_scale(group, None).votes(rows.novelties), aweights=rows.weights, ddof=0))
        for rows in (group.known, group.unknown)
    )
    # Of the two ends of the scale. Plants of one unknown species tend to vote alike.
    ends = (
        1 - share
    ) ** 2 * known / group.known.plants + share**2 * unknown / group.unknown_species
    margin = _NORMAL_95 * math.sqrt(spread / max(votes.plants - 1, 1) + ends)
    low, high = max(share - margin, 0), min(share + margin, 1)
    return ShareEstimate(round(share, 3), (round(low, 3), round(high, 3)))


@lru_cache(maxsize=64)
def _scale(group: Group, photos: bool | None) -> _Scale:
    """For one scene, if it has enough plants."""
    assert group.unknown
    kinds, weights = (group.known, group.unknown), [group.known.promised, group.unknown.weights]
    in_scene = [
        own * ((kind.photo_shares > 0.5) == photos)
        for kind, own in zip(kinds, weights, strict=True)
    ]
    if min(own.sum() for own in in_scene) >= _MIN_PLANTS_PER_SCENE:
        weights = in_scene
    highest, steps = (
        np.quantile(kind.novelties, shares, weights=own, method="inverted_cdf")
        for kind, own, shares in zip(kinds, weights, (_KNOWN_QUANTILES, _QUANTILES), strict=True)
    )
    steps[:2] = np.minimum(steps[:2], highest)
    known, unknown = (
        float(np.average(np.interp(kind.novelties, steps, _HITS), weights=own))
        for kind, own in zip(kinds, weights, strict=True)
    )
    return _Scale(tuple(steps.tolist()), known, unknown)
