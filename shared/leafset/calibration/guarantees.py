"""Cut-offs that keep the level and the error rate true when some species are unknown.

Held-out plants of known species, and plants of species that were left out, are weighted to the
share that the caller expects. "Another species" is then one more outcome of the same calibration.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from leafset.arrays import Flags, Floats, Ints
from leafset.calibration.sets import ALWAYS_COVERED
from leafset.calibration.table import HeldOutScores, leaf_group
from leafset.options import Method, Options
from leafset.results.margins import Cutoffs, strength
from leafset.scoring.novelty import NoveltyDetector

NEVER_ACCEPTED = 2.0
# An answer that is more likely wrong than right is not accepted, even if the average allows it.
_LEAST_ACCEPTED = 0.5
# "Another species" must be this many times as probable as a named one to enter the set. At 1 it
# is in most sets, and so says little. The threshold is calibrated with this in place.
_OTHER_HANDICAP = 2.5
# The weights are stored in single precision.
_TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class Queries:
    """What users might send of held-out plants: n of them. The weights count plants."""

    weights: Floats
    novelties: Floats
    first: Floats
    """The first species' log probability."""
    offsets: Floats
    photo_shares: Floats
    rivals: Ints
    """The likeliest species but the true one, likeliest first: (n, K)."""
    rival_log_probabilities: Floats

    def subset(self, chosen: Flags) -> "Queries":
        return Queries(*(values[chosen] for values in vars(self).values()))

    @property
    def plants(self) -> int:
        return round(float(self.weights.sum()))

    def log_known(self, prior_odds: float) -> Floats:
        """The log probability that each is of a known species."""
        return -np.log1p(np.exp(self.novelties, dtype=np.float64) * prior_odds)


@dataclass(frozen=True, eq=False)
class HeldOutGroup:
    """The queries of one leaf group."""

    known: Queries
    species: Ints
    """Their true species."""
    promised: Floats
    """Their weights without species that have one plant, which would all look rather unknown."""
    scores: Mapping[Method, Floats]
    """The true species' nonconformity in each known query."""
    unknown: Queries
    unknown_species: int

    @cached_property
    def ranked(self) -> HeldOutScores:
        order = np.argsort(self.scores["ranked"], kind="stable")
        return HeldOutScores(self.scores["ranked"][order], self.known.weights[order].astype(float))

    @property
    def wrong_first(self) -> Flags:
        wrong: Flags = self.scores["ranked"] != ALWAYS_COVERED
        return wrong


@dataclass(frozen=True, eq=False)
class OpenSet:
    detector: NoveltyDetector
    groups: Mapping[int, HeldOutGroup]
    """A group is missing if no held-out plant had that many leaves."""

    def group(self, leaves: int) -> HeldOutGroup:
        """More leaves than any held-out plant had are judged like the most that one had."""
        return self.groups[self.leaf_group(leaves)]

    def leaf_group(self, leaves: int) -> int:
        return min(leaf_group(leaves), max(self.groups))


def prior_odds(options: Options) -> float:
    # Rounded, as a database may refuse to multiply by a number that is all but zero.
    share = round(options.unknown_share, 6)
    return share / (1 - share)


@lru_cache(maxsize=256)
def cutoffs(group: HeldOutGroup, options: Options, known_threshold: float) -> Cutoffs:
    """`known_threshold` is the one for known species alone, which holds if none are unknown."""
    odds = prior_odds(options)
    named, other = _set_thresholds(group, options) if odds else (known_threshold, 0)
    least_other = 0 if np.isinf(other) else _OTHER_HANDICAP * float(strength(other))
    return Cutoffs(odds, float(strength(named)), least_other, _accept_cutoff(group, options))


def _set_thresholds(group: HeldOutGroup, options: Options) -> tuple[float, float]:
    """The conformal quantile of the mixture, for named species and for "another species"."""
    known, unknown, odds = group.known, group.unknown, prior_odds(options)
    named = group.scores[options.method]
    named = np.where(named == ALWAYS_COVERED, named, named - known.log_known(odds))
    log_other = unknown.novelties + np.log(odds) + unknown.log_known(odds)
    other = unknown.offsets + np.log(_OTHER_HANDICAP) - log_other
    # The next query may be the worst yet. It brings a new plant or, if unknown, a new species.
    masses = (
        known.weights.astype(np.float64) / (known.plants + 1),
        unknown.weights / unknown.weights.sum() * odds / (1 + 1 / group.unknown_species),
    )
    scores = np.concatenate([named, other])
    order = np.argsort(scores, kind="stable")
    covered = np.cumsum(np.concatenate(masses)[order]) / (1 + odds)
    rank = np.searchsorted(covered, options.confidence - _TOLERANCE)
    # Past the data's reach, "another species" is never ruled out.
    threshold = float(scores[order[rank]]) if rank < len(order) else np.inf
    return min(threshold, float(named.max())), threshold


def _accept_cutoff(group: HeldOutGroup, options: Options) -> float:
    """The lowest probability down to which held-out answers are rarely enough wrong.

    The margin is one more plant, accepted as often as the others and wrong whenever it is. The
    accepted plants must also be so many that one of them is within the rate.
    """
    # The next unknown species may be a known one's double. After few, that is too likely.
    if options.unknown_share / (group.unknown_species + 1) > options.max_error / 2:
        return NEVER_ACCEPTED
    known, unknown, odds = group.known, group.unknown, prior_odds(options)
    per_known, per_unknown = 1 / known.plants / (1 + odds), odds / unknown.plants / (1 + odds)
    chances = np.exp(np.concatenate([q.first + q.log_known(odds) for q in (known, unknown)]))
    masses = np.concatenate([known.weights * per_known, unknown.weights * per_unknown])
    wrong = np.concatenate([group.wrong_first, np.ones(len(unknown.weights), np.bool_)])
    order = np.argsort(-chances, kind="stable")
    chances, one_plant = chances[order], per_known + per_unknown
    accepted, errors = (np.cumsum(each[order], dtype=float) for each in (masses, masses * wrong))
    allowed = options.max_error + _TOLERANCE
    safe = (
        (errors + one_plant * accepted <= allowed * (1 + one_plant) * accepted)
        & (one_plant / (accepted + one_plant) <= allowed)
        & (chances >= _LEAST_ACCEPTED)
    )
    return float(chances[safe].min()) if safe.any() else NEVER_ACCEPTED
