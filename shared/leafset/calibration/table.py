"""The held-out table: what the scorer made of plants that it was not fitted on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import NonNegativeInt

from leafset.arrays import Flags, Floats, Ints
from leafset.calibration.sets import ALWAYS_COVERED
from leafset.features.leaf import Framing, LeafFeatures
from leafset.options import MAX_CONFIDENCE, MIN_CONFIDENCE, Method
from leafset.scoring.fusion import leaf_group

UNRECORDED = -1
"""The true species of a row that comes from a file which did not keep it."""
TOLERANCE = 1e-7
"""Of sums of weights, which are stored in single precision."""


@dataclass(frozen=True, eq=False)
class Rows:
    """A row for each query: some leaves of a held-out plant, as a user might send them."""

    weights: Floats
    """They count plants."""
    promised: Floats
    """The weights without species that have one plant, which would all look rather unknown."""
    species: Ints
    """The true one."""
    ranked: Floats
    """The true species' nonconformity in a `ranked` set, or 0 if the scorer lacked it."""
    tree: Floats
    first: Floats
    """The first species' log probability."""
    novelties: Floats
    offsets: Floats
    photo_shares: Floats
    rivals: Ints
    """The likeliest species but the true one, likeliest first: (n, K)."""
    rival_log_probabilities: Floats

    @cached_property
    def plants(self) -> int:
        return round(float(self.weights.sum()))

    @property
    def wrong_first(self) -> Flags:
        wrong: Flags = self.ranked != ALWAYS_COVERED
        return wrong

    @property
    def true_probabilities(self) -> Floats:
        """Of known rows."""
        return np.exp(
            np.where(self.wrong_first, self.offsets - self.ranked, self.first), dtype=float
        )

    def log_known(self, prior_odds: float) -> Floats:
        """The log probability that each is of a known species."""
        return -np.log1p(np.exp(self.novelties, dtype=np.float64) * prior_odds)

    def nonconformity(self, method: Method) -> Floats:
        return self.ranked if method == "ranked" else self.tree


@dataclass(frozen=True, eq=False)
class Group:
    """The rows of one leaf group, of species that the scorer knew and of others."""

    known: Rows
    unknown: Rows | None = None
    unknown_species: NonNegativeInt = 0


Table = Mapping[int, Group]
"""By leaf group. One is missing if no held-out plant had that many leaves."""


@dataclass(frozen=True)
class Checked:
    """A user's plants, on which a finished model was calibrated."""

    source: str
    plants: int
    species: int
    unknown_plants: int
    """Those of species that the model lacks, if they stand for such species in the table."""
    model: str
    """The id that the model had before."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """A held-out table, and what it speaks for."""

    table: Table
    basis: Literal["plants", "images", "posterior", "names"]
    """What was held out. Images say nothing about new plants. The paper holds nothing out, and
    neither does a model of names that has too few plants to check them."""
    untried: tuple[Framing, ...] = ()
    """The framings that too few held-out leaves had for the level to speak for them."""
    marks_tried: bool = False
    """Whether enough of them were marked in clutter, which is harder than lying on paper."""
    crowds_tried: bool = False
    """Whether enough of them showed leaves that overlap, or a whole pressed plant."""
    untraced_species: tuple[int, ...] = ()
    """Those whose images, unlike the others', did not say which plants they are of."""
    further_species: tuple[str, ...] = ()
    """The names of unknown rows' species, at the positions past the model's own."""
    checked: Checked | None = None
    """None if the table is of the training plants."""
    checked_leaves: tuple[str, ...] = ()
    """Their fingerprints. The guarantees hold for these by construction, so they test nothing."""

    @property
    def by_plant(self) -> bool:
        return self.basis == "plants"

    @property
    def unknown_species(self) -> int:
        """How many stood for those that the model lacks. Without any, it cannot tell them."""
        return self.table[1].unknown_species if self.table else 0

    def speaks_for(self, leaf: LeafFeatures) -> bool:
        """False for a kind of image that the level was checked without."""
        marks_untried = leaf.marked_in_clutter and not self.marks_tried
        return self.basis == "posterior" or not (leaf.framing in self.untried or marks_untried)

    def reaches(self, leaves: int, level: float) -> bool:
        held_out = self._held_out(leaves)
        return level * (held_out + 1) <= held_out + 1e-9

    def plants_with(self, leaves: int) -> int:
        """The held-out plants behind a set for this many leaves."""
        return self._held_out(leaves) if self.by_plant else 0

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

    def _held_out(self, leaves: int) -> int:
        group = self.table.get(leaf_group(leaves))
        return group.known.plants if group else 0
