"""How many held-out plants a level needs."""

import math

# With this many plants beyond it, a threshold no longer hangs on one or two of them.
_PLANTS_BEYOND = 5
FEWEST_FOR_NAMES = 80
"""The plants that can speak for species without photos. A hundred records mostly leave as many."""


def plants_for_level(level: float, unphotographed: int = 0) -> int:
    """The fewest that can calibrate it, for a model with that many species known only by name.

    >>> plants_for_level(0.95), plants_for_steady_level(0.95)
    (19, 100)
    """
    # Trying a calibration takes a second plant.
    return max(math.ceil(round(level / (1 - level), 6)), FEWEST_FOR_NAMES if unphotographed else 2)


def plants_for_steady_level(level: float, unphotographed: int = 0) -> int:
    steady = math.ceil(round(_PLANTS_BEYOND / (1 - level), 6))
    return max(steady, plants_for_level(level, unphotographed))
