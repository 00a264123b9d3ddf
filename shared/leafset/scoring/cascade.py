"""A cascade: a second, slower encoder looks only at the leaves that the first leaves in doubt."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from leafset.arrays import Flags, Floats, Ints
from leafset.scoring.classifier import Classifier
from leafset.scoring.cues import Blend

# Beside the vantage frames, which two encoders at full weight would drown.
_SECOND_WEIGHT = 0.6
_FIRST_WEIGHT = 0.4


def both_encoders(vectors: Floats, second_vectors: Floats, encoded: int | None) -> Floats:
    """The second classifier's features for n leaves: `encoded` from encoders, then the frames."""
    both, added = np.hstack([second_vectors, vectors], dtype=np.float32), second_vectors.shape[1]
    both[:, :added] *= _SECOND_WEIGHT
    both[:, added:encoded] *= _FIRST_WEIGHT
    return both


def in_doubt(log_probabilities: Floats, sure_from: float) -> Flags:
    unsure: Flags = log_probabilities.max(axis=1) < np.log(sure_from)
    return unsure


@dataclass(frozen=True, eq=False)
class SecondLook:
    classifier: Classifier
    blend: Blend
    sure_from: Annotated[float, Field(gt=0, le=1)]
    """A first species that is this probable needs no second look."""

    def revised(
        self, first_look: Floats, vectors: Floats, second_vectors: Floats, framings: Ints
    ) -> Floats:
        """The log probabilities, (n, S), that replace those of the first look."""
        both = both_encoders(vectors, second_vectors, self.classifier.embedding.encoder_dimensions)
        cues = {**self.classifier.read(both, framings).cues, "first_look": first_look}
        return self.blend.log_probabilities(cues, framings)
