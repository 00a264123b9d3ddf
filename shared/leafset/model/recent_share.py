"""The unknown share of a stream of plants. It rises fast and falls slowly."""

from collections.abc import Sequence

import numpy as np

from leafset.calibration.unknown_share import FEWEST_PLANTS, Votes
from leafset.model.model import Model
from leafset.options import Options

RECENT_PLANTS = 300

_STANDARD_ERRORS = 3.0
# Votes that are all alike would make a rise of the slightest difference.
_LEAST_SPREAD = 0.5


def settled_by_recent(model: Model, options: Options, votes: Sequence[float]) -> Options:
    """With a number in place of `auto`. `votes` are those of the earlier plants, newest first."""
    recent = votes[:RECENT_PLANTS]
    windows = (recent, recent[: plants_since_rise(recent)])
    candidates = (model.settled(options, Votes.of(window)) for window in windows)
    return max(candidates, key=lambda each: each.assumed_share)


def plants_since_rise(votes: Sequence[float]) -> int:
    """How many of the newest plants vote higher than the rest, beyond chance. If none do, all.

    A short window of fixed length is so noisy that its bound would always be high. This is the
    usual scan for a change point: the split with the largest two-sample z.
    """
    count = len(votes)
    newer = np.arange(FEWEST_PLANTS, count - FEWEST_PLANTS + 1)
    if not len(newer):
        return count
    excess = np.cumsum(np.subtract(votes, np.mean(votes)))[newer - 1]
    spread = max(float(np.std(votes)), _LEAST_SPREAD)
    z = excess / (spread * np.sqrt(newer * (count - newer) / count))
    return int(newer[z.argmax()]) if z.max() > _STANDARD_ERRORS else count
