"""Thresholds that make a level true on plants that the model has never seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafset.arrays import Floats
from leafset.calibration.sets import ALWAYS_COVERED
from leafset.features.leaf import Framing, LeafFeatures
from leafset.options import MAX_CONFIDENCE, MIN_CONFIDENCE, Method

LEAF_GROUPS = (1, 2, 3, 5)
"""The fewest leaves of each group that is calibrated apart: 1, 2, 3-4, and 5 or more."""


def leaf_group(leaves: int) -> int:
    return max(group for group in LEAF_GROUPS if group <= leaves)


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """The true species' nonconformity in held-out queries, ascending. The weights count plants."""

    values: Floats
    weights: Floats

    @cached_property
    def plants(self) -> int:
        return round(float(self.weights.sum()))

    @cached_property
    def _plants_up_to(self) -> Floats:
        return np.cumsum(self.weights)

    def supports(self, level: float) -> bool:
        return level * (self.plants + 1) <= self.plants + 1e-9

    def threshold(self, level: float) -> float:
        """The conformal quantile, with n counted in plants; past its reach, the worst one seen."""
        if not len(self.values):
            return ALWAYS_COVERED
        rank = np.searchsorted(self._plants_up_to, level * (self.plants + 1) - 1e-9)
        return float(self.values[min(int(rank), len(self.values) - 1)])


@dataclass(frozen=True, eq=False)
class Calibration:
    scores: Mapping[tuple[Method, int], HeldOutScores]
    """By method and leaf group. Empty for the `paper` recipe."""
    by_plant: bool
    """False if images stood in for plants, which says nothing about new plants."""
    leaf_correlation: float
    """How much a plant's leaves repeat each other: 0 is not at all and 1 is wholly."""
    untried: tuple[Framing, ...] = ()
    """The framings that too few held-out leaves had for the level to speak for them."""
    marks_tried: bool = False
    """Whether enough of them were marked in clutter, which is harder than lying on paper."""
    threshold_offsets: tuple[float, float] = (0, 0)
    """What is added to the nonconformity scores of isolated leaves, and of cluttered photos.

    One threshold for both would cover the easier scene too often and the harder one too seldom.
    """
    crowds_tried: bool = False
    """Whether enough of them showed leaves that overlap, or a whole pressed plant."""
    untraced_species: tuple[int, ...] = ()
    """Those whose images, unlike the others', did not say which plants they are of."""

    def speaks_for(self, leaf: LeafFeatures) -> bool:
        return leaf.framing not in self.untried and (self.marks_tried or not leaf.marked_in_clutter)

    def held_out(self, method: Method, leaves: int) -> HeldOutScores:
        nothing = HeldOutScores(np.empty(0), np.empty(0))
        return self.scores.get((method, leaf_group(leaves)), nothing)

    def plants_with(self, leaves: int) -> int:
        """The held-out plants behind a set for this many leaves."""
        return self.held_out("ranked", leaves).plants if self.by_plant else 0

    def highest_level_with(self, leaves: int) -> float | None:
        plants = self.plants_with(leaves)
        level = min(1000 * plants // (plants + 1) / 1000, MAX_CONFIDENCE)
        return level if level >= MIN_CONFIDENCE else None

    @property
    def plants(self) -> int:
        return self.plants_with(1)

    @property
    def highest_level(self) -> float | None:
        """The highest level that is calibrated for a single leaf, if any is."""
        return self.highest_level_with(1)


NOT_CALIBRATED = Calibration({}, by_plant=False, leaf_correlation=1.0)
