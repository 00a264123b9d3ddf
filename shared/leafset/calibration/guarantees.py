"""The guarantees: pure functions from the held-out table and the options to cut-offs.

Rows of known species and rows of unknown ones are weighted to the share that the caller expects.
"Another species" is then one more outcome of the same calibration.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from leafset.arrays import Floats
from leafset.calibration.acceptance import NEVER_ACCEPTED, Mixture
from leafset.calibration.sets import ALWAYS_COVERED, credible_set, nonconformity
from leafset.calibration.table import TOLERANCE, Calibration, Group, Table
from leafset.options import MAX_UNKNOWN_SHARE, Method, Options
from leafset.results.margins import ALWAYS
from leafset.scoring.fusion import Posterior, leaf_group
from leafset.scoring.hierarchy import Hierarchy

# "Another species" must be this many times as probable as a named one to enter the set. At 1 it
# is in most sets, and so says little. The threshold is calibrated with this in place.
_OTHER_HANDICAP = 5
_WEAKEST_SCORE = 500


@dataclass(frozen=True)
class Cutoffs:
    """For one leaf group and one choice of options.

    The comparisons are plain arithmetic, so that they work on SQL columns as well as on floats.
    """

    prior_odds: float
    named: float
    other: float
    accept: float
    """Above 1 if held-out plants support no acceptance at all."""
    accept_odds: float
    """The prior odds that acceptance assumes, which count species with one plant as well."""

    def known(self, odds: float) -> float:
        """The probability that the species is one that the model knows."""
        return 1 / (1 + odds * self.prior_odds)

    def holds(self, strength: Any, odds: Any) -> Any:
        """Whether a named species is in the set."""
        return strength >= self.named * (1 + odds * self.prior_odds)

    def holds_other(self, other: Any, odds: Any) -> Any:
        return other * self.prior_odds >= self.other * (1 + odds * self.prior_odds)

    def accepts(self, first: Any, odds: Any) -> Any:
        return first >= self.accept * (1 + odds * self.accept_odds)


def cutoffs(table: Table, leaves: int, options: Options, lone_share: float = 0) -> Cutoffs:
    own = table.get(leaf_group(leaves))
    return _cutoffs(own, mixed_group(table, leaves), options, lone_share)


def mixed_group(table: Table, leaves: int) -> Group | None:
    """More leaves than any unknown plant had are judged like the most that one had."""
    sizes = [size for size, group in table.items() if group.unknown and size <= leaves]
    return table[max(sizes)] if sizes else None


def share_for_acceptance(options: Options, lone_share: float) -> float:
    share = options.assumed_share
    return round(share + (1 - share) * min(lone_share, MAX_UNKNOWN_SHARE), 6)


def strengths(
    calibration: Calibration, hierarchy: Hierarchy, posterior: Posterior, options: Options
) -> Floats:
    """Each species' claim to a place in the set, (S,), to compare with `Cutoffs.named`."""
    belief, method, level = posterior.log_probabilities, options.method, options.confidence
    if calibration.basis == "posterior":
        members = credible_set(hierarchy, belief, method, level)
        return np.where(np.isin(np.arange(len(belief)), members), ALWAYS, 0.0)
    scores = nonconformity(hierarchy, belief, method, posterior.threshold_offset)
    if method == "ranked" and posterior.species_offsets is not None:
        scores = np.where(scores == ALWAYS_COVERED, scores, scores + posterior.species_offsets)
    sure = ALWAYS_COVERED
    if not calibration.reaches(posterior.leaves, level):
        # Past the data's reach, the set keeps growing on the posterior's word.
        sure = scores[credible_set(hierarchy, belief, method, level)].max()
    return np.where(scores <= sure, ALWAYS, _strength(scores))


def set_thresholds(
    group: Group, method: Method, level: float, odds: float = 0
) -> tuple[float, float]:
    """The conformal quantile, for named species and for "another species".

    `odds` are the prior ones of an unknown species. Known species are never covered below the
    level, so that it also holds where fewer plants are unknown than was assumed. Past the data's
    reach, the first is the worst score seen, and "another species" is never ruled out.
    """
    known, unknown = group.known, group.unknown
    named = known.nonconformity(method)
    named = np.where(named == ALWAYS_COVERED, named, named - known.log_known(odds))
    # The next query may be the worst yet. It brings a new plant or, if unknown, a new species.
    plants = known.weights.astype(np.float64) / (known.plants + 1)
    for_known, worst = _quantile(named, plants, level), float(named.max())
    if not (unknown and odds):
        return min(for_known, worst), for_known
    log_other = unknown.novelties + np.log(odds) + unknown.log_known(odds)
    other = unknown.offsets + np.log(_OTHER_HANDICAP) - log_other
    # Species are few, so a whole one would overshoot the level. Half is right on average.
    strangers = unknown.weights / unknown.weights.sum() / (1 + 0.5 / group.unknown_species)
    masses = np.append(plants, strangers * odds) / (1 + odds)
    for_both = _quantile(np.append(named, other), masses, level)
    return min(max(for_both, for_known), worst), min(for_both, _quantile(other, strangers, level))


def _quantile(scores: Floats, masses: Floats, level: float) -> float:
    order = np.argsort(scores, kind="stable")
    rank = np.searchsorted(np.cumsum(masses[order]), level - TOLERANCE)
    return float(scores[order[rank]]) if rank < len(order) else np.inf


@lru_cache(maxsize=1024)
def _cutoffs(own: Group | None, mixed: Group | None, options: Options, lone: float) -> Cutoffs:
    share = options.assumed_share if mixed else 0
    odds, named, other = share / (1 - share), ALWAYS_COVERED, np.inf
    if group := mixed if odds else own:
        named, other = set_thresholds(group, options.method, options.confidence, odds)
    least_other = 0 if np.isinf(other) else _OTHER_HANDICAP * float(_strength(other))
    accept, accept_odds = NEVER_ACCEPTED, odds
    if mixed:
        mixture = Mixture.of(mixed, share_for_acceptance(options, lone))
        accept, accept_odds = mixture.species_cutoff(options.max_error), mixture.prior_odds
    least_named = float(_strength(named))
    return Cutoffs(odds, least_named, least_other if odds else ALWAYS, accept, accept_odds)


def _strength(nonconformity: Floats | float) -> Floats:
    """The larger, the sooner an outcome enters the set."""
    claims: Floats = np.exp(-np.minimum(nonconformity, _WEAKEST_SCORE))
    return claims
