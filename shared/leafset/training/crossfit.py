"""Scoring every plant with a classifier that never saw it."""

from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from leafset.arrays import Flags, Floats, Ints, log_normalise
from leafset.scoring.classifier import SCENE_CUES, Classifier, LeafScores, blend_cues, scenes
from leafset.scoring.novelty import leaf_signs
from leafset.system import available_cores
from leafset.training.blend import fit_blend, thinned
from leafset.training.calibrate import familiarity_thresholds
from leafset.training.queries import HeldOutPlant
from leafset.training.sample import NEVER_HELD_OUT, Sample

_READ_AT_ONCE = 512
_Outcome = TypeVar("_Outcome")


@dataclass(frozen=True, eq=False)
class CrossFit:
    """One candidate's scores for the held-out leaves."""

    sample: Sample
    """The held-out leaves, fold after fold."""
    rows: Ints
    """Where each of them stands in the whole sample."""
    folds: Ints
    scores: LeafScores
    classifiers: tuple[Classifier, ...]
    """By fold."""
    mostly_pairs: bool
    """Whether most held-out plants are of species with two plants."""

    def fit_blend(self, without_fold: int = NEVER_HELD_OUT, among: Flags | bool = True) -> Floats:
        sample = self.sample
        kept = thinned(np.flatnonzero((self.folds != without_fold) & among), sample.species_count)
        cues = self.scores.cues[kept]
        if self.mostly_pairs:
            # Holding out a species' only photo leaves it unseen on photos. The blend would learn
            # to favour unseen species, which in the final model are the wrong ones.
            cues[:, :, SCENE_CUES] = 0
        shares = sample.held_out_shares[kept]
        return fit_blend(cues, sample.framings[kept], sample.labels[kept], shares)

    def blended(self, blend: Floats) -> Floats:
        return log_normalise(blend_cues(self.scores.cues, blend[self.sample.framings]))

    def blindly_blended(self, among: Flags | bool = True) -> Floats:
        """Log probabilities, (n, S), with each fold's blend fitted on the other folds."""
        blends = np.stack([self.fit_blend(fold, among) for fold in range(len(self.classifiers))])
        weights = blends[self.folds, self.sample.framings]
        return log_normalise(blend_cues(self.scores.cues, weights))

    def plants(self, log_probabilities: Floats) -> list[HeldOutPlant]:
        order = np.argsort(self.sample.plants, kind="stable")
        starts = np.flatnonzero(np.diff(self.sample.plants[order])) + 1
        members = np.split(order, starts)
        keys = [(int(self.sample.labels[own[0]]), self.folds[own[0]]) for own in members]
        together, totals = Counter(keys), self.sample.plants_per_species
        signs = leaf_signs(self.scores, log_probabilities)
        unfamiliar = np.any(self.scores.familiarity < self.familiar_above[self.sample.framings], 1)
        return [
            HeldOutPlant(
                species=label,
                label=label,
                rows=self.rows[leaves],
                worth=self.sample.worth(leaves[0]),
                known_species=np.arange(self.sample.species_count),
                log_probabilities=log_probabilities[leaves],
                scenes=scenes(self.sample.framings[leaves]),
                signs=signs[leaves],
                embedded=self.classifiers[fold].embed(
                    self.sample.vectors[leaves], self.sample.framings[leaves]
                ),
                unfamiliar=unfamiliar[leaves],
                classifier=self.classifiers[fold],
                support=totals[label] - together[label, fold],
                final_support=totals[label],
            )
            for leaves, (label, fold) in zip(members, keys, strict=True)
        ]

    @cached_property
    def familiar_above(self) -> Floats:
        sample = self.sample
        return familiarity_thresholds(self.scores.familiarity, sample.framings, sample.plant_shares)


def cross_fit(
    sample: Sample, folds: Ints, fit: Callable[[Sample], Iterable[Classifier]]
) -> list[CrossFit]:
    """One cross-fit for each of the classifiers that `fit` gives, or none without folds."""
    rows = np.argsort(folds, kind="stable")[np.count_nonzero(folds == NEVER_HELD_OUT) :]
    held_out, held_folds = sample.subset(rows), folds[rows]
    # Filled in place, piece by piece: the scores are most of the memory that training takes.
    scored: dict[int, LeafScores] = {}

    def read_fold(fold: int) -> list[Classifier]:
        own, classifiers = np.flatnonzero(held_folds == fold), []
        for index, classifier in enumerate(fit(sample.subset(folds != fold))):
            for piece in np.array_split(own, 1 + len(own) // _READ_AT_ONCE):
                part = classifier.score(held_out.vectors[piece], held_out.framings[piece])
                whole = scored.setdefault(index, _room_for(len(rows), part))
                for name, values in vars(part).items():
                    getattr(whole, name)[piece] = values
            classifiers.append(classifier)
        return classifiers

    by_fold = on_every_core(read_fold, range(folds.max() + 1))
    plants = sample.plants_per_species
    mostly_pairs = bool(plants[plants == 2].sum() > plants[plants > 2].sum())
    return [
        CrossFit(held_out, rows, held_folds, scored[index], classifiers, mostly_pairs)
        for index, classifiers in enumerate(zip(*by_fold, strict=True))
    ]


def on_every_core(work: Callable[[int], _Outcome], folds: range) -> list[_Outcome]:
    pool = ThreadPoolExecutor(available_cores())
    try:
        return list(pool.map(work, folds))
    finally:
        # After Ctrl-C, folds that have not started never do.
        pool.shutdown(cancel_futures=True)


def _room_for(leaves: int, like: LeafScores) -> LeafScores:
    shapes = ((leaves, *values.shape[1:]) for values in vars(like).values())
    return LeafScores(*(np.empty(shape, np.float32) for shape in shapes))
