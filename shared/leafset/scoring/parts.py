"""Linear opinions from one part of the features each.

The engine weighs all features together, so the many vantage frames crowd the encoder's finer
differences out of its few axes, and a photo's frames are mere guesses.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import NonNegativeInt

from leafset.arrays import Floats, unit_length

PART_CUES = frozenset(("class_token", "encoder", "encoder_closely", "encoder_by_photos", "frames"))


@dataclass(frozen=True, eq=False)
class PartScorer:
    """Reads the K features from `start` on. `weights` is (K, S), in half precision."""

    start: NonNegativeInt
    weights: Floats

    def scores(self, centred: Floats) -> Floats:
        part = centred[:, self.start : self.start + len(self.weights)]
        return unit_length(part) @ self._single_precision_weights

    @cached_property
    def _single_precision_weights(self) -> Floats:
        return np.asarray(self.weights, np.float32)
