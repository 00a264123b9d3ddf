"""Several leaves of one plant, pooled into one posterior (paper 6)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leafset.arrays import Flags, Floats, log_normalise

LEAF_GROUPS = (1, 2, 3, 5)
"""The fewest leaves of each group that is calibrated apart: 1, 2, 3-4, and 5 or more."""


@dataclass(frozen=True, eq=False)
class Posterior:
    """What a plant's leaves say together."""

    log_probabilities: Floats
    counted: Flags
    """Whether each leaf had a say in them."""
    unfamiliar_share: float
    threshold_offset: float
    novelty: float
    """The log likelihood ratio of an unknown species, or 0 if the scorer cannot tell."""
    signs: Floats | None
    """What the novelty of several leaves rests on, (PLANT_SIGNS,)."""
    species_offsets: Floats | None = None
    """What a `ranked` set adds to each species' nonconformity: see `Scorer.support_offsets`."""

    @property
    def leaves(self) -> int:
        return len(self.counted)

    @property
    def unfamiliar(self) -> bool:
        return self.unfamiliar_share > 0.5

    @property
    def suspect(self) -> bool:
        """The familiar leaves are no majority, so it may be another species at any novelty."""
        return self.unfamiliar_share >= 0.5


def leaf_group(leaves: int) -> int:
    return max(group for group in LEAF_GROUPS if group <= leaves)


def effective_leaves(leaves: Any, correlation: float) -> Any:
    """How many independent leaves this many correlated ones are worth. It may be an array."""
    return leaves / (1 + (leaves - 1) * correlation)


def tempered(log_probabilities: Floats, weights: Floats) -> Floats:
    """Each of n leaves' log probabilities, (n, S), made surer or less sure by its weight, (n,)."""
    if np.all(weights == 1):
        return log_probabilities
    return log_normalise(log_probabilities * weights[:, None].astype(log_probabilities.dtype))


def fuse(log_probabilities: Floats, counted: Flags, correlation: float) -> Floats:
    """The log posteriors of q plants, (q, S), from their leaves', (q, n, S), where counted."""
    said = np.where(counted[..., None], log_probabilities.astype(np.float64), 0)
    leaves = counted.sum(axis=1, keepdims=True)
    # Sorting makes the sum's rounding independent of the order of the leaves.
    mean = np.sort(said, axis=1).sum(axis=1) / leaves
    return log_normalise(mean * effective_leaves(leaves, correlation))
