"""Folds for a model with names, in which some species lose their photos, or all but one plant.

Their plants then stand for the species that the final model knows so, or not at all.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leafset.arrays import Floats, Ints
from leafset.calibration.queries import HeldOutPlant
from leafset.scoring.names import SUPPORTS, NamedClassifier
from leafset.scoring.scorer import Scorer
from leafset.training.carrying import ranks_within
from leafset.training.crossfit import held_out_plants, on_every_core
from leafset.training.sample import Sample

FOLDS = 6
# How well a name is known varies by species, so more plants of one say little about the others.
_PLANTS_PER_NAME = 3
# A species that someone has photographed is met somewhat more often than one that is only listed.
_COMMONNESS = np.array([1, 1.5, 1.5])
_NONE = np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class Fold:
    classifier: NamedClassifier
    part: Sample
    """The leaves that are tried on it."""
    rows: Ints
    """Where they stand in the whole sample."""

    @property
    def supports(self) -> Ints:
        """The kind of each leaf's species."""
        return self.classifier.supports[self.part.labels]

    def held_out(
        self, scorer: Scorer, lacking: Ints = _NONE, among: Ints | None = None
    ) -> Iterator[HeldOutPlant]:
        """Its plants, or those of the species `among`, by a classifier that lacks some species."""
        classifier, known = self.classifier.without(lacking)
        chosen = np.isin(self.part.labels, self.part.labels if among is None else among)
        scorer, part = replace(scorer, classifier=classifier), self.part.subset(chosen)
        # Beside a name, one plant fewer makes a species hardly harder, so nothing is eased.
        alike = np.ones(part.species_count, np.intp)
        return held_out_plants(
            scorer, part.scored_by(scorer), part, self.rows[chosen], known, alike, alike
        )

    def without_bare_species(self, scorer: Scorer) -> Iterator[HeldOutPlant]:
        return self.held_out(scorer, np.flatnonzero(self.classifier.supports == 0))

    def strangers(self, scorer: Scorer) -> Iterator[HeldOutPlant]:
        """The plants of species without photos, each by a classifier that lacks just its own."""
        for species in np.unique(self.part.labels[self.supports == 0])[:, None]:
            yield from self.held_out(scorer, species, among=species)


def named_folds(
    sample: Sample,
    by_plant: Ints,
    fit: Callable[[Sample, Ints], NamedClassifier],
    bare_in: Ints,
    lone_in: Ints,
) -> list[Fold]:
    """Each species has no photo in the fold `bare_in`, and one plant in `lone_in`, if in any.

    `fit` takes leaves, and how many plants each species is to be trusted for.
    """
    plants, first_leaves = np.unique(sample.plants, return_index=True)
    turns = ranks_within(sample.labels[first_leaves], plants)
    turns = turns[np.searchsorted(plants, sample.plants)]

    def fitted(fold: int) -> Fold | None:
        bare, lone = bare_in[sample.labels] == fold, lone_in[sample.labels] == fold
        out = np.where(bare | lone, turns >= lone, by_plant == fold)
        tried = np.flatnonzero(out & ~((bare | lone) & (turns >= lone + _PLANTS_PER_NAME)))
        rest = sample.subset(~out)
        if not len(tried):
            return None
        # A count that fell with each held-out plant would give that plant's species away.
        stands_in = (bare_in == fold) | (lone_in == fold)
        counts = np.where(stands_in, rest.plants_per_species, sample.plants_per_species)
        return Fold(fit(rest, counts), sample.subset(tried), tried)

    return [fold for fold in on_every_core(fitted, range(FOLDS)) if fold]


def in_proportion(folds: Sequence[Fold]) -> list[Fold]:
    """Each kind of species gets its share of the plants' worth, and no plant counts for more.

    What a kind has too few plants for falls to the next harder one. Names alone are the hardest,
    so their plants bound the whole.
    """
    worths = sum(np.bincount(x.supports, x.part.held_out_shares, SUPPORTS) for x in folds)
    species = sum(np.bincount(x.classifier.supports, minlength=SUPPORTS) for x in folds)
    shares: Floats = species * _COMMONNESS / (species * _COMMONNESS).sum()
    assert isinstance(worths, np.ndarray)
    by_row = {
        row: share for x in folds for row, share in zip(x.rows, x.part.held_out_shares, strict=True)
    }
    total, owed = min(sum(by_row.values()), worths[0] / shares[0]), 0.0
    factors = np.ones(SUPPORTS)
    for kind in reversed(range(SUPPORTS)):
        owed += total * shares[kind]
        if worths[kind]:
            factors[kind] = min(owed / worths[kind], 1)
            owed -= factors[kind] * worths[kind]

    def scaled(fold: Fold) -> Sample:
        own = 1 if fold.part.worths is None else fold.part.worths
        return replace(fold.part, worths=own * factors[fold.supports])

    return [replace(fold, part=scaled(fold)) for fold in folds]
