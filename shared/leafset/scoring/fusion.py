"""Several leaves of one plant, pooled into one posterior (paper 6)."""

import numpy as np

from leafset.arrays import Floats, log_normalise


def effective_leaves(leaves: int, correlation: float) -> float:
    """How many independent leaves this many correlated ones are worth."""
    return leaves / (1 + (leaves - 1) * correlation)


def tempered(log_probabilities: Floats, weights: Floats) -> Floats:
    """Each of n leaves' log probabilities, (n, S), made surer or less sure by its weight, (n,)."""
    if np.all(weights == 1):
        return log_probabilities
    return log_normalise(log_probabilities * weights[:, None].astype(log_probabilities.dtype))


def fuse(log_probabilities: Floats, correlation: float) -> Floats:
    """The plant's log posterior, (S,), from its leaves', (n, S)."""
    # Sorting makes the sum's rounding independent of the order of the leaves.
    mean = np.sort(log_probabilities.astype(np.float64), axis=0).mean(axis=0)
    return log_normalise(mean * effective_leaves(len(log_probabilities), correlation))
