"""Simulated feature vectors: species hold plants, and plants hold leaves that look alike."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from leafset.calibration.table import Group
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import spec_for
from leafset.training.fit import TrainingLeaves, fit_model


@dataclass
class Flora:
    species: int = 12
    dimensions: int = 24
    plant_spread: float = 1.0
    leaf_spread: float = 0.5
    seed: int = 0

    def __post_init__(self):
        self.rng = np.random.default_rng(self.seed)
        self.centres = self.rng.normal(size=(self.species, self.dimensions))

    def name(self, index):
        return f"Genus{index // 3} species{index:02}"

    def plant(self, index, leaves):
        plant = self.centres[index] + self.plant_spread * self.rng.normal(size=self.dimensions)
        vectors = plant + self.leaf_spread * self.rng.normal(size=(leaves, self.dimensions))
        return [LeafFeatures(vector.astype(np.float32), "plain") for vector in vectors]

    def collect(self, plants, leaves):
        """`plants` is a count for every species, or a list with a count for each."""
        rows = [
            (leaf, self.name(index), f"{index}/{number}")
            for index, count in enumerate(np.broadcast_to(plants, self.species))
            for number in range(count)
            for leaf in self.plant(index, leaves)
        ]
        return TrainingLeaves(*zip(*rows, strict=True))

    def fit(self, leaves, recipe="default", **options):
        spec = replace(spec_for(recipe), dimensions=self.dimensions)
        return fit_model(leaves, spec, {}, **options)


def without_plant_ids(leaves):
    return replace(leaves, plant_ids=[None] * len(leaves.labels))


def with_scorer(model, **changes):
    return replace(model, scorer=replace(model.scorer, **changes))


def for_known_species(model):
    """The same model, had it learned nothing of unknown species."""
    table = {size: Group(group.known) for size, group in model.calibration.table.items()}
    calibration = replace(model.calibration, table=table)
    return replace(with_scorer(model, detector=None), calibration=calibration)


@cache
def simulated_model(recipe="default"):
    flora = Flora()
    return flora.fit(flora.collect(plants=6, leaves=6), recipe).model
