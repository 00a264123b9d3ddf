"""Training leaves as arrays, and their folds by plant."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from leafset.arrays import Flags, Floats, Ints, rows_of
from leafset.scoring.scorer import Scorer, Scores

NEVER_HELD_OUT = -1


@dataclass(frozen=True, eq=False)
class Sample:
    """n leaves: `vectors` is (n, D) and the rest (n,). A plant belongs to one species."""

    vectors: Floats
    framings: Ints
    labels: Ints
    plants: Ints
    species_count: int
    encoder_dimensions: int | None = None
    worths: Floats | None = None
    """How much of a plant each leaf's plant counts for when it is held out. None: a whole one."""
    second_vectors: Floats | None = None
    """The features of a cascade's second encoder."""
    tags: NDArray[np.object_] | None = None
    """The organ that each leaf was tagged with, if any."""

    def __len__(self) -> int:
        return len(self.labels)

    def subset(self, chosen: Flags | Ints) -> "Sample":
        return rows_of(self, chosen)

    def scored_by(self, scorer: Scorer) -> Scores:
        second = () if self.second_vectors is None else list(self.second_vectors)
        tags = () if self.tags is None else list(self.tags)
        return scorer.score(self.vectors, self.framings, second, tags)

    def one_plant_per_leaf(self) -> "Sample":
        return replace(self, plants=np.arange(len(self)))

    @cached_property
    def plant_shares(self) -> Floats:
        """One over the number of leaves of each leaf's plant."""
        return 1 / np.bincount(self.plants)[self.plants]

    @cached_property
    def held_out_shares(self) -> Floats:
        return self.plant_shares if self.worths is None else self.plant_shares * self.worths

    def worth(self, leaf: int) -> float:
        return 1.0 if self.worths is None else float(self.worths[leaf])

    @cached_property
    def weights(self) -> Floats:
        """For fitting, with mean 1. A plant's leaves repeat each other, but not wholly."""
        weights = np.sqrt(self.plant_shares)
        scaled: Floats = (weights / weights.mean()).astype(np.float32)
        return scaled

    @cached_property
    def species_weights(self) -> Floats:
        return np.bincount(self.labels, self.weights, self.species_count).astype(np.float32)

    @cached_property
    def plants_per_species(self) -> Ints:
        _, first_leaves = np.unique(self.plants, return_index=True)
        return np.bincount(self.labels[first_leaves], minlength=self.species_count)

    def species_means(self, values: Floats) -> Floats:
        """Weighted means, (S, k), of values (n, k). Zero for a species without leaves."""
        shares = self.weights / self.species_weights[self.labels]
        averaging = sparse.csr_array(
            (shares, (self.labels, np.arange(len(self)))), shape=(self.species_count, len(self))
        )
        means: Floats = averaging @ values
        return means


def folds_by_plant(sample: Sample, count: int, rng: np.random.Generator) -> Ints:
    """Each leaf's fold. A species' plants are dealt to different folds, so no fold takes them all.

    The only plant of a species is never held out: nothing would be left to know it by.
    """
    plants, first_leaves = np.unique(sample.plants, return_index=True)
    species = sample.labels[first_leaves]
    dealt = np.lexsort((rng.random(len(plants)), species))
    dealt = dealt[sample.plants_per_species[species[dealt]] > 1]
    folds = np.full(len(plants), NEVER_HELD_OUT)
    folds[dealt] = np.arange(len(dealt)) % count
    return folds[np.searchsorted(plants, sample.plants)]
