"""Knowing an image that a model was fitted on, by the features that the model carries."""

import numpy as np

from leafset.arrays import Floats
from leafset.features.leaf import LeafFeatures
from leafset.model.carried import CarriedSample
from leafset.scoring.evidence import Evidence

# Distances are root mean squares, in each feature's standard deviations. Rounding leaves a
# carried leaf 0.05 from itself, and no two of ImageCLEF's training plants come within 0.37.
_SURELY_SAME = 0.1
_FURTHEST_COPY = 0.3
# Where all leaves of a species look alike, a copy must also stand out from the next nearest.
_SHARE_OF_NEXT = 0.6


class TrainingImages:
    """Equal files are always known. A resized or recompressed copy is, if it changed little."""

    def __init__(self, sample: CarriedSample) -> None:
        self._sample = sample
        self._vectors = sample.vectors()
        self._deviations = self._vectors.std(axis=0)

    def hold(self, features: LeafFeatures, evidence: Evidence) -> bool:
        return self._sample.holds(features) or any(
            self._is_copy(leaf.vector, int(np.argmax(weighed.log_probabilities)))
            for leaf, weighed in zip(features.leaves, evidence.leaves, strict=True)
        )

    def _is_copy(self, vector: Floats, first_species: int) -> bool:
        """A model takes its training image for its own species, so no other is searched."""
        deviations = self._deviations[: len(vector)]
        compared = np.flatnonzero((deviations > 0) & ~np.isnan(vector))
        known = self._vectors[self._sample.notes["label"] == first_species][:, compared]
        if not known.size:
            return False
        steps = (known - vector[compared]) / deviations[compared]
        nearest, *others = np.sort(np.sqrt(np.mean(steps**2, axis=1)))
        if not others:
            return bool(nearest < _SURELY_SAME)
        return bool(nearest < min(_FURTHEST_COPY, _SHARE_OF_NEXT * others[0]))
