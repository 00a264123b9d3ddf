"""Adjusting held-out plants to stand for the plants that the final model will meet."""

import math

import numpy as np

from leafset.arrays import Floats, Ints

# More plants than this make a species no easier to know.
_AMPLE = 4
_MAX_WEIGHT = 2
HALF_WAY = 0.5
"""Keeps some weight for species with one plant, which users will meet all the same."""
ALL_THE_WAY = 1.0
"""Stands for just the plants that the level is promised for."""
# Thinned to 2 to 5 plants a species, the training splits of four data sets agree on about this.
_EASING = 0.25


def support_weights(
    supports: Ints, final_supports: Ints, scenes: Ints, way: float = HALF_WAY
) -> Floats:
    """One weight per held-out plant, within `way` of 1, with mean 1 in each scene.

    A plant's support is how many plants its species was learned from. Holding it out lowers that,
    and so makes it harder than a new plant is for the final model. The weights move each support's
    share toward the one that it has in the final model.
    """
    weights = np.ones(len(supports))
    for scene in np.unique(scenes):
        own = scenes == scene
        matched = _matched(*np.minimum([supports[own], final_supports[own]], _AMPLE))
        weights[own] += way * (matched - 1)
    return weights


def eased(surprise: float, support: int, final_support: int) -> float:
    """Minus the true species' log probability, as a fit with all of its plants would give it.

    Weights cannot make up for a held-out plant where no species has a plant to spare. A species
    that was not first is never made so, as accepted answers must not be flattered.
    """
    return max(surprise * math.pow(support / final_support, _EASING), min(surprise, math.log(2)))


def _matched(supports: Ints, final_supports: Ints) -> Floats:
    """A few plants cannot stand for many, so what does not fit falls to the next harder support."""
    weights, owed = np.zeros(len(supports)), 0.0
    for support in range(_AMPLE, 0, -1):
        owed += np.count_nonzero(final_supports == support)
        if count := np.count_nonzero(supports == support):
            taken = min(owed, _MAX_WEIGHT * count)
            weights[supports == support] = taken / count
            owed -= taken
    return weights
