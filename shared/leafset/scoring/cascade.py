"""A cascade: a second, slower encoder looks only at the leaves that the first leaves in doubt."""

from dataclasses import dataclass

import numpy as np

from leafset.arrays import Flags, Floats, Ints, log_normalise
from leafset.features.leaf import LeafFeatures
from leafset.scoring.classifier import Classifier, blend_cues

# Beside the vantage frames, which two encoders at full weight would drown.
_SECOND_WEIGHT = 0.6
_FIRST_WEIGHT = 0.4


def both_encoders(vectors: Floats, second_vectors: Floats, encoded: int | None) -> Floats:
    """The second classifier's features for n leaves: `encoded` from encoders, then the frames."""
    both, added = np.hstack([second_vectors, vectors], dtype=np.float32), second_vectors.shape[1]
    both[:, :added] *= _SECOND_WEIGHT
    both[:, added:encoded] *= _FIRST_WEIGHT
    return both


def with_first_look(cues: Floats, first: Floats) -> Floats:
    """The first classifier's log probabilities, (n, S), as one more of the second's cues.

    Where the second encoder adds little, the blend then falls back on the first answer.
    """
    return np.concatenate([cues, first[:, :, None]], axis=2, dtype=np.float32)


def in_doubt(log_probabilities: Floats, sure_from: float) -> Flags:
    doubtful: Flags = log_probabilities.max(axis=1) < np.log(sure_from)
    return doubtful


@dataclass(frozen=True, eq=False)
class SecondLook:
    classifier: Classifier
    blend: Floats
    """(framings, CUES + 1): see `with_first_look`."""
    sure_from: float
    """A first species that is this probable needs no second look."""

    def revised(
        self, log_probabilities: Floats, vectors: Floats, second_vectors: Floats, framings: Ints
    ) -> Floats:
        """The first classifier's log probabilities, (n, S), with the doubtful ones revised."""
        doubtful, revised = in_doubt(log_probabilities, self.sure_from), log_probabilities.copy()
        if doubtful.any():
            encoded = self.classifier.embedding.encoder_dimensions
            both = both_encoders(vectors[doubtful], second_vectors[doubtful], encoded)
            own = self.classifier.score(both, framings[doubtful]).cues
            cues = with_first_look(own, log_probabilities[doubtful])
            revised[doubtful] = log_normalise(blend_cues(cues, self.blend[framings[doubtful]]))
        return revised


@dataclass(frozen=True, eq=False)
class FirstLook:
    """As much of a model as it takes to tell, during extraction, whether a leaf is in doubt."""

    classifier: Classifier
    blend: Floats
    sure_from: float

    def __call__(self, leaf: LeafFeatures) -> bool:
        framings = np.array([leaf.framing])
        cues = self.classifier.score(leaf.vector[None], framings).cues
        belief = log_normalise(blend_cues(cues, self.blend[framings]))
        return bool(in_doubt(belief, self.sure_from)[0])
