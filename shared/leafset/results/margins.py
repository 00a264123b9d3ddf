"""The few numbers that decide a plant's standing at any `unknown_share` and `max_error`.

The comparisons are plain arithmetic, so that they work on SQL columns as well as on floats.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leafset.arrays import Floats

ALWAYS = 1e100
"""The strength of what is in the set at every cut-off."""

_WEAKEST_SCORE = 500


@dataclass(frozen=True)
class Margins:
    """They hold for one level and method. Strengths and `first` take the species as known."""

    leaf_group: int
    odds: float
    """Of an unknown species against a known one, if both were equally common."""
    first: float
    """The first species' probability, or 0 where the answer may never be accepted."""
    runner_up: float
    """The strength of the second species to enter the set."""
    other: float
    """The strength of "another species"."""
    vote: float
    """On average 1 for plants of unknown species, and 0 for known ones."""
    label: float | None = None
    """The strength of the plant's label, if the model knows it."""


@dataclass(frozen=True)
class Cutoffs:
    """For one leaf group and one choice of options."""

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


def strength(nonconformity: Floats | float) -> Floats:
    """The larger, the sooner an outcome enters the set."""
    strengths: Floats = np.exp(-np.minimum(nonconformity, _WEAKEST_SCORE))
    return strengths
