"""The few numbers that decide a plant's standing at any `unknown_share` and `max_error`."""

from dataclasses import dataclass

ALWAYS = 1e100
"""The strength of what is in the set at every cut-off."""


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
    genus: float | None = None
    """The probability of the first species' genus."""
    genus_kin: float | None = None
    """The same, if the plant is of an unknown species."""
    family: float | None = None
    family_kin: float | None = None
