"""Labels, checked against the other plants of their collection."""

import numpy as np

from leafset.arrays import Floats, Ints, unit_length


def strangeness(vectors: Floats, names: Ints) -> Floats:
    """How much nearer each plant is to one of another name than to its nearest namesake."""
    points = unit_length(vectors - vectors.mean(axis=0))
    found = np.zeros(len(points))
    for at, point in enumerate(points):
        cosines, same = points @ point, names == names[at]
        cosines[at] = 0
        found[at] = cosines[~same].max(initial=0) - cosines[same].max()
    return found
