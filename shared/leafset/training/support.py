"""Weighting held-out plants to stand for the plants that the final model will meet."""

import numpy as np

from leafset.arrays import Floats, Ints

# More plants than this make a species no easier to know.
_AMPLE = 4
_MAX_EXTRA_WEIGHT = 0.5
_PLANTS_PER_EXTRA_WEIGHT = 400


def support_weights(supports: Ints, final_supports: Ints) -> Floats:
    """One weight per held-out plant, with mean 1.

    A plant's support is how many plants its species was learned from. Holding it out lowers that,
    and so makes it harder than a new plant is for the final model. The weights give each support
    the share that it has in the final model. Unequal weights waste data, so they are capped, the
    more tightly the fewer the plants; what does not fit falls to the next harder support.
    """
    supports, final_supports = np.minimum(supports, _AMPLE), np.minimum(final_supports, _AMPLE)
    cap = 1 + min(len(supports) / _PLANTS_PER_EXTRA_WEIGHT, _MAX_EXTRA_WEIGHT)
    weights, owed = np.zeros(len(supports)), 0.0
    for support in range(_AMPLE, 0, -1):
        owed += np.count_nonzero(final_supports == support)
        if count := np.count_nonzero(supports == support):
            taken = min(owed, cap * count)
            weights[supports == support] = taken / count
            owed -= taken
    return weights
