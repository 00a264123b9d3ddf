"""How many held-out plants a level needs."""

import math

# With this many plants beyond it, a threshold no longer hangs on one or two of them.
_PLANTS_BEYOND = 5


def plants_for_level(level: float) -> int:
    """The fewest that can calibrate it.

    >>> plants_for_level(0.95), plants_for_steady_level(0.95)
    (19, 100)
    """
    return math.ceil(round(level / (1 - level), 6))


def plants_for_steady_level(level: float) -> int:
    return math.ceil(round(_PLANTS_BEYOND / (1 - level), 6))
