"""A simulated encoder that reads names: a name lies near its species' photos, or does not."""

import zlib
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pytest

from leafset.arrays import unit_length
from leafset.features.leaf import Framing, LeafFeatures
from leafset.features.spec import spec_for
from leafset.training.fit import TrainingLeaves, fit_model
from tests.support.simulation import Flora

_GENERA = ("Acer", "Quercus", "Rosa", "Sorbus", "Carex", "Salix", "Viola", "Poa", "Senecio", "Ulex")


@dataclass
class NamedFlora(Flora):
    species: int = 60
    dimensions: int = 48
    plant_spread: float = 1.3
    name_spread: float = 1.5

    def __post_init__(self):
        super().__post_init__()
        texts = self.centres + self.name_spread * self.rng.normal(size=self.centres.shape)
        self.texts = dict(zip(self.names, unit_length(texts), strict=True))
        self.read = []

    @property
    def names(self):
        return [self.name(index) for index in range(self.species)]

    @property
    def spec(self):
        siglip = spec_for("default", "siglip")
        towers = replace(siglip.towers, dimensions=self.dimensions, logit_scale=20)
        return spec_for("default", replace(siglip.encoder, network=towers))

    def name(self, index):
        return f"{_GENERA[index % 10]} {'abcdefghijkl'[index // 10]}ensis"

    def plant(self, index, leaves):
        return [
            LeafFeatures(leaf.vector, "cluttered", framing=Framing.CLUTTERED)
            for leaf in super().plant(index, leaves)
        ]

    def embed(self, spec, texts, progress=None):
        self.read += texts
        rngs = (np.random.default_rng(zlib.crc32(text.encode())) for text in texts)
        noise = (unit_length(rng.normal(size=self.dimensions)) for rng in rngs)
        # Other texts are weak rivals, as no photo is much like them.
        return np.array([self.texts.get(x, y / 2) for x, y in zip(texts, noise, strict=True)], "f4")

    @contextmanager
    def reading(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("leafset.training.names.embed_texts", self.embed)
            yield

    def fit(self, leaves=None, **options):
        options = options if "base" in options else {"listed": self.names} | options
        with self.reading():
            return fit_model(leaves or TrainingLeaves([], [], []), self.spec, {}, **options)
