"""Several leaves of one plant, pooled into one posterior (paper 6)."""

from collections.abc import Sequence

import numpy as np

from leafset.arrays import Floats, log_normalise
from leafset.model.evidence import Evidence


def effective_leaves(leaves: int, correlation: float) -> float:
    """How many independent leaves this many correlated ones are worth."""
    return leaves / (1 + (leaves - 1) * correlation)


def fuse(log_probabilities: Floats, correlation: float) -> Floats:
    """The plant's log posterior, (S,), from its leaves', (n, S)."""
    # Sorting makes the sum's rounding independent of the order of the leaves.
    mean = np.sort(log_probabilities.astype(np.float64), axis=0).mean(axis=0)
    return log_normalise(mean * effective_leaves(len(log_probabilities), correlation))


def usable_leaves(leaves: Sequence[Evidence]) -> tuple[bool, ...]:
    """Each image counts once, and unfamiliar leaves count only if there are no others."""
    any_familiar = not all(leaf.unfamiliar for leaf in leaves)
    first: dict[str, int] = {}
    return tuple(
        first.setdefault(leaf.fingerprint, index) == index
        and not (leaf.unfamiliar and any_familiar)
        for index, leaf in enumerate(leaves)
    )
