"""Scoring every plant with a classifier that never saw it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from leafset.arrays import Flags, Floats, Ints, concatenated, rows_of
from leafset.calibration.queries import HeldOutPlant
from leafset.scoring.classifier import Classifier
from leafset.scoring.cues import CUES, Blend, Cues
from leafset.scoring.scorer import LEAVES_AT_ONCE, Scorer, Scores
from leafset.system import available_cores
from leafset.training.blend import fit_blend, thinned
from leafset.training.calibrate import familiarity_thresholds
from leafset.training.sample import NEVER_HELD_OUT, Sample

_Outcome = TypeVar("_Outcome")


@dataclass(frozen=True, eq=False)
class CrossFit:
    """One candidate's classifiers, and what they read in the leaves that were held out of them."""

    sample: Sample
    """The held-out leaves, fold after fold."""
    rows: Ints
    """Where each of them stands in the whole sample."""
    folds: Ints
    familiarity: Floats
    cues: Cues
    """Those that a blend is fitted on."""
    classifiers: tuple[Classifier, ...]
    """By fold."""

    def fit_blend(self, without_fold: int = NEVER_HELD_OUT, among: Flags | bool = True) -> Blend:
        sample, plants = self.sample, self.sample.plants_per_species
        kept = thinned(np.flatnonzero((self.folds != without_fold) & among), sample.species_count)
        # Holding out a species' only photo leaves it unseen on photos. Where that is common, the
        # blend would learn to favour unseen species, which in the final model are the wrong ones.
        mostly_pairs = plants[plants == 2].sum() > plants[plants > 2].sum()
        cues = {
            name: values[kept] * (not (mostly_pairs and CUES[name].about_scene))
            for name, values in self.cues.items()
        }
        shares = sample.held_out_shares[kept]
        return fit_blend(cues, sample.framings[kept], sample.labels[kept], shares)

    def scores(self, scorers: Sequence[Scorer]) -> list[Scores]:
        """Of each fold's leaves, by that fold's scorer."""

        def of_fold(fold: int) -> Scores:
            return self.sample.subset(self.folds == fold).scored_by(scorers[fold])

        return on_every_core(of_fold, range(len(scorers)))

    def plants(self, scorers: Sequence[Scorer], scores: Sequence[Scores]) -> list[HeldOutPlant]:
        """In the order of their numbers."""
        totals, plants = self.sample.plants_per_species, dict[int, HeldOutPlant]()
        for fold, (scorer, leaves) in enumerate(zip(scorers, scores, strict=True)):
            part, rows = self.sample.subset(self.folds == fold), self.rows[self.folds == fold]
            species, supports = np.arange(len(totals)), totals - part.plants_per_species
            own = held_out_plants(scorer, leaves, part, rows, species, supports, totals)
            plants.update(zip(np.unique(part.plants).tolist(), own, strict=True))
        return [plants[number] for number in sorted(plants)]

    @cached_property
    def familiar_above(self) -> Floats:
        sample = self.sample
        return familiarity_thresholds(self.familiarity, sample.framings, sample.plant_shares)


def cross_fit(
    sample: Sample, folds: Ints, fit: Callable[[Sample], Iterable[Classifier]]
) -> list[CrossFit]:
    """One cross-fit for each of the classifiers that `fit` gives, or none without folds."""
    rows = np.argsort(folds, kind="stable")[np.count_nonzero(folds == NEVER_HELD_OUT) :]
    held_out, held_folds = sample.subset(rows), folds[rows]
    # Filled in place, piece by piece: the cues are most of the memory that training takes.
    read: dict[int, dict[str, Floats]] = {}

    def read_fold(fold: int) -> list[Classifier]:
        own, classifiers = np.flatnonzero(held_folds == fold), []
        for index, classifier in enumerate(fit(sample.subset(folds != fold))):
            whole = read.setdefault(index, {})
            for piece in np.array_split(own, 1 + len(own) // LEAVES_AT_ONCE):
                reading = classifier.read(held_out.vectors[piece], held_out.framings[piece])
                cues = {name: values for name, values in reading.cues.items() if CUES[name].fitted}
                for name, values in {"familiarity": reading.familiarity, **cues}.items():
                    room = np.empty((len(rows), values.shape[1]), np.float32)
                    whole.setdefault(name, room)[piece] = values
            classifiers.append(classifier)
        return classifiers

    by_fold = on_every_core(read_fold, range(folds.max() + 1))
    return [
        CrossFit(held_out, rows, held_folds, read[at].pop("familiarity"), read[at], classifiers)
        for at, classifiers in enumerate(zip(*by_fold, strict=True))
    ]


def held_out_plants(
    scorer: Scorer,
    scores: Scores,
    part: Sample,
    rows: Ints,
    known_species: Ints,
    supports: Ints,
    final_supports: Ints,
) -> Iterator[HeldOutPlant]:
    """The plants of `part`, whose leaves have these `scores`. The supports are by species."""
    order = np.argsort(part.plants, kind="stable")
    for leaves in np.split(order, np.flatnonzero(np.diff(part.plants[order])) + 1):
        species = int(part.labels[leaves[0]])
        yield HeldOutPlant(
            scorer,
            rows_of(scores, leaves),
            rows[leaves],
            species,
            known_species,
            part.worth(leaves[0]),
            int(supports[species]),
            int(final_supports[species]),
        )


def without_embedding(parts: Sequence[Scores]) -> Scores:
    """The scores of several classifiers as one. Each embeds leaves in a space of its own."""
    return concatenated([replace(part, embedded=np.empty((len(part), 0))) for part in parts])


def on_every_core(work: Callable[[int], _Outcome], folds: range) -> list[_Outcome]:
    pool = ThreadPoolExecutor(available_cores())
    try:
        return list(pool.map(work, folds))
    finally:
        # After Ctrl-C, folds that have not started never do.
        pool.shutdown(cancel_futures=True)
