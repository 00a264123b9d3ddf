"""Fitting a cascade's second classifier, on the same folds as its first."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from leafset.arrays import Floats
from leafset.scoring.cascade import SecondLook, both_encoders, in_doubt, with_first_look
from leafset.scoring.classifier import Classifier
from leafset.training.crossfit import CrossFit, cross_fit
from leafset.training.sample import NEVER_HELD_OUT, Sample

# As much doubt as keeps half the pace of the first encoder alone. More would shorten the sets.
SURE_FROM = 0.72


@dataclass(frozen=True, eq=False)
class SecondLooks:
    """Gives the second look that goes with a first classifier fitted on the same sample."""

    fit: Callable[[Sample], Classifier]
    blend: Floats

    def __call__(self, sample: Sample) -> SecondLook:
        return SecondLook(self.fit(_with_both_encoders(sample)), self.blend, SURE_FROM)


def cross_fit_second_look(
    sample: Sample, first: CrossFit, blind: Floats, fit: Callable[[Sample], Classifier]
) -> tuple[SecondLooks, Floats]:
    """Also gives `blind`, the held-out leaves' log probabilities, as the whole cascade has them.

    What is calibrated on those holds for the cascade as one procedure, its doubts included.
    """
    folds = np.full(len(sample), NEVER_HELD_OUT)
    folds[first.rows] = first.folds
    (second,) = cross_fit(_with_both_encoders(sample), folds, lambda rest: [fit(rest)])
    cues = with_first_look(second.scores.cues, blind)
    second = replace(second, scores=replace(second.scores, cues=cues))
    doubtful = in_doubt(blind, SURE_FROM)
    # The blend is fitted on the leaves that it will meet, which are the hard ones.
    revised = np.where(doubtful[:, None], second.blindly_blended(doubtful), blind)
    return SecondLooks(fit, second.fit_blend(among=doubtful)), revised


def _with_both_encoders(sample: Sample) -> Sample:
    assert sample.second_vectors is not None and sample.encoder_dimensions
    encoded = sample.encoder_dimensions + sample.second_vectors.shape[1]
    both = both_encoders(sample.vectors, sample.second_vectors, encoded)
    return replace(sample, vectors=both, encoder_dimensions=encoded, second_vectors=None)
