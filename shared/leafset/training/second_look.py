"""Fitting a cascade's second classifier, on the same folds as its first."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from leafset.scoring.cascade import SecondLook, both_encoders, in_doubt
from leafset.scoring.classifier import Classifier
from leafset.scoring.cues import Blend
from leafset.scoring.scorer import Scorer
from leafset.training.crossfit import CrossFit, cross_fit
from leafset.training.sample import NEVER_HELD_OUT, Sample

# As many second looks as keep half the pace of the first encoder. More would shorten the sets.
SURE_FROM = 0.72


def second_look(sample: Sample, fit: Callable[[Sample], Classifier], blend: Blend) -> SecondLook:
    """The one that goes with a first classifier fitted on the same sample."""
    return SecondLook(fit(_with_both_encoders(sample)), blend, SURE_FROM)


def fit_cascade(
    sample: Sample,
    first: CrossFit,
    final: Scorer,
    blind: Sequence[Scorer],
    fit: Callable[[Sample], Classifier],
) -> tuple[Scorer, list[Scorer]]:
    """The final scorer and each fold's, with second looks. So the whole cascade is calibrated."""
    folds = np.full(len(sample), NEVER_HELD_OUT)
    folds[first.rows] = first.folds
    (second,) = cross_fit(_with_both_encoders(sample), folds, lambda rest: [fit(rest)])
    first_look = np.concatenate([scores.log_probabilities for scores in first.scores(blind)])
    second = replace(second, cues={**second.cues, "first_look": first_look})
    # The blend is fitted on the leaves that it will meet, which are the hard ones.
    hard = in_doubt(first_look, SURE_FROM)
    looks = (
        SecondLook(classifier, second.fit_blend(fold, hard), SURE_FROM)
        for fold, classifier in enumerate(second.classifiers)
    )
    return (
        replace(final, second_look=second_look(sample, fit, second.fit_blend(among=hard))),
        [replace(scorer, second_look=look) for scorer, look in zip(blind, looks, strict=True)],
    )


def _with_both_encoders(sample: Sample) -> Sample:
    assert sample.second_vectors is not None and sample.encoder_dimensions
    encoded = sample.encoder_dimensions + sample.second_vectors.shape[1]
    both = both_encoders(sample.vectors, sample.second_vectors, encoded)
    return replace(sample, vectors=both, encoder_dimensions=encoded, second_vectors=None)
