"""Feature vectors for floras that are larger than any data set at hand."""

import numpy as np

from leafset.arrays import Floats, Ints
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import spec_for

_LATENT = 400
_SPECIES_PER_GENUS = 5
_SPECIES_PER_FAMILY = 25
_PLANT_SPREAD = 2.0
_LEAF_SPREAD = 2.0


class SimulatedFlora:
    """Families hold genera, species, plants and leaves, each scattered around the one above."""

    def __init__(self, species: int) -> None:
        self._rng = np.random.default_rng(0)
        dimensions = spec_for("default").dimensions
        # As in real features, a few directions hold most of the variation.
        spectrum = np.arange(1, _LATENT + 1)[:, None] ** -0.5
        self._basis = (self._rng.normal(size=(_LATENT, dimensions)) * spectrum).astype(np.float32)
        self._centres = sum(
            spread * self._noise(species)[np.arange(species) // size]
            for size, spread in ((1, 0.6), (_SPECIES_PER_GENUS, 0.8), (_SPECIES_PER_FAMILY, 0.8))
        )

    def plant(self, species: int, leaves: int) -> list[LeafFeatures]:
        centre = np.asarray(self._centres)[species] + _PLANT_SPREAD * self._noise(1)
        vectors = (centre + _LEAF_SPREAD * self._noise(leaves)) @ self._basis
        return [LeafFeatures(np.asarray(vector, np.float32), "plain") for vector in vectors]

    def typical(self, species: Ints) -> Floats:
        """A plant of each of these species, as the mean of very many leaves."""
        centres = np.asarray(self._centres)[species] + _PLANT_SPREAD * self._noise(len(species))
        vectors: Floats = centres @ self._basis
        return vectors

    def _noise(self, rows: int) -> Floats:
        return self._rng.standard_normal((rows, _LATENT), np.float32)


def species_name(index: int) -> str:
    """A well-formed binomial, as digits would not pass for one."""
    letters = str.maketrans("0123456789", "abcdefghij")
    return f"Genus{index // _SPECIES_PER_GENUS:03} species{index:04}".translate(letters)
