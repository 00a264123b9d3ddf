"""Scoring every plant with a classifier that never saw it."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from leafset.arrays import Floats, Ints, log_normalise
from leafset.features.extractor import available_cores
from leafset.model.classifier import Classifier, Reading, blend_cues
from leafset.model.hierarchy import Hierarchy
from leafset.training.blend import fit_blend
from leafset.training.calibrate import HeldOutPlant
from leafset.training.sample import NEVER_HELD_OUT, Sample


@dataclass(frozen=True, eq=False)
class CrossFit:
    """One candidate's readings of the held-out leaves."""

    sample: Sample
    """The held-out leaves, fold after fold."""
    rows: Ints
    """Where each of them stands in the whole sample."""
    folds: Ints
    reading: Reading
    hierarchies: tuple[Hierarchy, ...]
    """By fold."""

    def fit_blend(self, without_fold: int = NEVER_HELD_OUT) -> Floats:
        kept, sample = self.folds != without_fold, self.sample
        return fit_blend(
            self.reading.cues[kept],
            sample.framings[kept],
            sample.labels[kept],
            sample.plant_shares[kept],
        )

    def blended(self, blend: Floats) -> Floats:
        return log_normalise(blend_cues(self.reading.cues, blend[self.sample.framings]))

    def blindly_blended(self) -> Floats:
        """Log probabilities, (n, S), with each fold's blend fitted on the other folds."""
        blends = np.stack([self.fit_blend(fold) for fold in range(len(self.hierarchies))])
        weights = blends[self.folds, self.sample.framings]
        return log_normalise(blend_cues(self.reading.cues, weights))

    def plants(self, log_probabilities: Floats) -> list[HeldOutPlant]:
        order = np.argsort(self.sample.plants, kind="stable")
        starts = np.flatnonzero(np.diff(self.sample.plants[order])) + 1
        return [
            HeldOutPlant(
                int(self.sample.labels[leaves[0]]),
                log_probabilities[leaves],
                self.hierarchies[self.folds[leaves[0]]],
            )
            for leaves in np.split(order, starts)
        ]


def cross_fit(
    sample: Sample, folds: Ints, fit: Callable[[Sample], Iterable[Classifier]]
) -> list[CrossFit]:
    """One cross-fit for each of the classifiers that `fit` gives, or none without folds."""

    def read_fold(fold: int) -> list[tuple[Reading, Hierarchy]]:
        held = sample.subset(folds == fold)
        return [
            (classifier.read(held.vectors, held.framings), classifier.hierarchy)
            for classifier in fit(sample.subset(folds != fold))
        ]

    pool = ThreadPoolExecutor(available_cores())
    try:
        by_fold = list(pool.map(read_fold, range(folds.max() + 1)))
    finally:
        pool.shutdown(cancel_futures=True)
    rows = np.argsort(folds, kind="stable")[np.count_nonzero(folds == NEVER_HELD_OUT) :]
    held_out = sample.subset(rows)
    fits = []
    while by_fold and by_fold[0]:
        # Taken off as they are joined, so that only one candidate is in memory twice.
        readings, hierarchies = zip(*(results.pop(0) for results in by_fold), strict=True)
        reading = Reading(
            np.concatenate([each.log_likelihood for each in readings]),
            np.concatenate([each.cues for each in readings]),
            np.concatenate([each.familiarity for each in readings]),
        )
        fits.append(CrossFit(held_out, rows, folds[rows], reading, hierarchies))
    return fits
