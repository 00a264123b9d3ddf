"""The guarantees: pure functions from the held-out table and the options to cut-offs.

Rows of known species and rows of unknown ones are weighted to the share that the caller expects.
"Another species" is then one more outcome of the same calibration.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from leafset.arrays import Floats
from leafset.calibration.sets import ALWAYS_COVERED, credible_set, nonconformity
from leafset.calibration.table import Calibration, Group, Rows, Table
from leafset.options import Method, Options
from leafset.results.margins import ALWAYS
from leafset.scoring.fusion import Posterior, leaf_group
from leafset.scoring.hierarchy import Hierarchy

NEVER_ACCEPTED = 2.0
# An answer that is more likely wrong than right is not accepted, even if the average allows it.
_LEAST_ACCEPTED = 0.5
# "Another species" must be this many times as probable as a named one to enter the set. At 1 it
# is in most sets, and so says little. The threshold is calibrated with this in place.
_OTHER_HANDICAP = 2.5
# The weights are stored in single precision.
_TOLERANCE = 1e-7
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

    def known(self, odds: float) -> float:
        """The probability that the species is one that the model knows."""
        return 1 / (1 + odds * self.prior_odds)

    def holds(self, strength: Any, odds: Any) -> Any:
        """Whether a named species is in the set."""
        return strength >= self.named * (1 + odds * self.prior_odds)

    def holds_other(self, other: Any, odds: Any) -> Any:
        return other * self.prior_odds >= self.other * (1 + odds * self.prior_odds)

    def accepts(self, first: Any, odds: Any) -> Any:
        return first >= self.accept * (1 + odds * self.prior_odds)


def cutoffs(table: Table, leaves: int, options: Options) -> Cutoffs:
    """More leaves than any unknown plant had are judged like the most that one had."""
    size = leaf_group(leaves)
    mixed = [each for each, group in table.items() if group.unknown and each <= size]
    return _cutoffs(table.get(size), table[max(mixed)] if mixed else None, options)


def strengths(
    calibration: Calibration, hierarchy: Hierarchy, posterior: Posterior, options: Options
) -> Floats:
    """Each species' claim to a place in the set, (S,), to compare with `Cutoffs.named`."""
    belief, method, level = posterior.log_probabilities, options.method, options.confidence
    if calibration.basis == "posterior":
        members = credible_set(hierarchy, belief, method, level)
        return np.where(np.isin(np.arange(len(belief)), members), ALWAYS, 0.0)
    scores = nonconformity(hierarchy, belief, method, posterior.threshold_offset)
    sure = ALWAYS_COVERED
    if not calibration.reaches(posterior.leaves, level):
        # Past the data's reach, the set keeps growing on the posterior's word.
        sure = scores[credible_set(hierarchy, belief, method, level)].max()
    return np.where(scores <= sure, ALWAYS, _strength(scores))


def set_thresholds(
    group: Group, method: Method, level: float, odds: float = 0
) -> tuple[float, float]:
    """The conformal quantile, for named species and for "another species".

    `odds` are the prior ones of an unknown species. Past the data's reach, the first is the worst
    score seen, and "another species" is never ruled out.
    """
    known, unknown = group.known, group.unknown
    named = known.nonconformity(method)
    named = np.where(named == ALWAYS_COVERED, named, named - _log_known(known, odds))
    # The next query may be the worst yet. It brings a new plant or, if unknown, a new species.
    scores, masses = named, known.weights.astype(np.float64) / (known.plants + 1)
    if unknown and odds:
        log_other = unknown.novelties + np.log(odds) + _log_known(unknown, odds)
        scores = np.append(scores, unknown.offsets + np.log(_OTHER_HANDICAP) - log_other)
        shares = unknown.weights / unknown.weights.sum()
        masses = np.append(masses, shares * odds / (1 + 1 / group.unknown_species))
    order = np.argsort(scores, kind="stable")
    rank = np.searchsorted(np.cumsum(masses[order]) / (1 + odds), level - _TOLERANCE)
    threshold = float(scores[order[rank]]) if rank < len(order) else np.inf
    return min(threshold, float(named.max())), threshold


def accept_cutoff(group: Group, options: Options) -> float:
    """The lowest probability down to which held-out answers are rarely enough wrong.

    The margin is one more plant, accepted as often as the others and wrong whenever it is. The
    accepted plants must also be so many that one of them is within the rate.
    """
    known, unknown, odds = group.known, group.unknown, _prior_odds(options)
    # The next unknown species may be a known one's double. After few, that is too likely.
    if not unknown or options.unknown_share / (group.unknown_species + 1) > options.max_error / 2:
        return NEVER_ACCEPTED
    per_known, per_unknown = 1 / known.plants / (1 + odds), odds / unknown.plants / (1 + odds)
    chances = np.exp(np.concatenate([r.first + _log_known(r, odds) for r in (known, unknown)]))
    masses = np.concatenate([known.weights * per_known, unknown.weights * per_unknown])
    wrong = np.concatenate([known.wrong_first, unknown.wrong_first])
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


@lru_cache(maxsize=256)
def _cutoffs(own: Group | None, mixed: Group | None, options: Options) -> Cutoffs:
    odds = _prior_odds(options) if mixed else 0
    named, other = ALWAYS_COVERED, np.inf
    if group := mixed if odds else own:
        named, other = set_thresholds(group, options.method, options.confidence, odds)
    least_other = 0 if np.isinf(other) else _OTHER_HANDICAP * float(_strength(other))
    accept = accept_cutoff(mixed, options) if mixed else NEVER_ACCEPTED
    return Cutoffs(odds, float(_strength(named)), least_other if odds else ALWAYS, accept)


def _prior_odds(options: Options) -> float:
    # Rounded, as a database may refuse to multiply by a number that is all but zero.
    share = round(options.unknown_share, 6)
    return share / (1 - share)


def _log_known(rows: Rows, prior_odds: float) -> Floats:
    """The log probability that each is of a known species."""
    return -np.log1p(np.exp(rows.novelties, dtype=np.float64) * prior_odds)


def _strength(nonconformity: Floats | float) -> Floats:
    """The larger, the sooner an outcome enters the set."""
    claims: Floats = np.exp(-np.minimum(nonconformity, _WEAKEST_SCORE))
    return claims
