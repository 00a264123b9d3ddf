"""What users might send of the held-out plants: one leaf, or a random few."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from leafset.arrays import Flags, Floats, Ints, log_normalise
from leafset.calibration.sets import ALWAYS_COVERED, nonconformity
from leafset.calibration.table import LEAF_GROUPS, Calibration
from leafset.options import Method
from leafset.scoring.classifier import Classifier
from leafset.scoring.fusion import fuse
from leafset.training.support import ALL_THE_WAY, eased, support_weights

UNKNOWN = -1
"""The label of a plant whose species its classifier lacks."""

_DRAWS_PER_PLANT = 8
_ENOUGH_QUERIES = 3000


@dataclass(frozen=True, eq=False)
class HeldOutPlant:
    """A plant's n leaves, as scored by a `classifier` that was fitted without it."""

    species: int
    """Among the final model's species."""
    label: int
    """Among the classifier's."""
    rows: Ints
    """Where its leaves stand in the whole sample."""
    worth: float
    known_species: Ints
    """The classifier's species, among the final model's."""
    log_probabilities: Floats
    scenes: Ints
    signs: Floats
    embedded: Floats
    unfamiliar: Flags
    classifier: Classifier
    support: int
    """The plants of its species that it was scored against."""
    final_support: int
    """Those that the final model learns from."""


@dataclass(frozen=True, eq=False)
class Query:
    plant: HeldOutPlant
    chosen: Ints
    weight: float
    promised_weight: float
    """Among the plants that the level is promised for. It may be 0."""
    # Several steps of a fit ask for these, and working them out is most of a small fit's time.
    _posteriors: dict[float, Floats] = field(default_factory=dict, init=False)
    _scores: dict[tuple[object, ...], float] = field(default_factory=dict, init=False)

    @property
    def leaves(self) -> Floats:
        return self.plant.log_probabilities[self.chosen]

    @property
    def scenes(self) -> Ints:
        return self.plant.scenes[self.chosen]

    def posterior(self, correlation: float) -> Floats:
        if len(self.chosen) == 1:
            # There is such a query for every leaf, so keeping these would take much memory.
            return log_normalise(self.leaves[0].astype(np.float64))
        if correlation not in self._posteriors:
            self._posteriors[correlation] = fuse(self.leaves, correlation)
        return self._posteriors[correlation]

    def threshold_offset(self, calibration: Calibration) -> float:
        return fmean(calibration.threshold_offsets[scene] for scene in self.scenes)

    def nonconformity(self, calibration: Calibration, method: Method) -> float:
        """Of the true species."""
        correlation = calibration.leaf_correlation
        if (key := (method, correlation, calibration.threshold_offsets)) not in self._scores:
            plant, belief = self.plant, self.posterior(correlation)
            score = float(nonconformity(plant.classifier.hierarchy, belief, method)[plant.label])
            if score != ALWAYS_COVERED:
                score = eased(score, plant.support, plant.final_support)
                score += self.threshold_offset(calibration)
            self._scores[key] = score
        return self._scores[key]


def draw_queries(
    plants: Sequence[HeldOutPlant], rng: np.random.Generator
) -> dict[int, list[Query]]:
    """By leaf group. In each, the weights sum to the number of plants that have enough leaves."""
    return {group: list(_queries(plants, group, rng)) for group in LEAF_GROUPS}


def _queries(
    plants: Sequence[HeldOutPlant], group: int, rng: np.random.Generator
) -> Iterator[Query]:
    plants = [plant for plant in plants if len(plant.log_probabilities) >= group]
    supports = (
        np.array([plant.support for plant in plants]),
        np.array([plant.final_support for plant in plants]),
        np.array([np.bincount(plant.scenes).argmax() for plant in plants]),
    )
    weights = support_weights(*supports), support_weights(*supports, ALL_THE_WAY)
    for plant, weight, promised in zip(plants, *weights, strict=True):
        leaves = len(plant.log_probabilities)
        if group == 1:
            choices = list(np.arange(leaves)[:, None])
        else:
            most = min([leaves, *(larger - 1 for larger in LEAF_GROUPS if larger > group)])
            draws = min(_DRAWS_PER_PLANT, 1 + _ENOUGH_QUERIES // len(plants))
            sizes = rng.integers(group, most, 1 if leaves == group else draws, endpoint=True)
            choices = [rng.choice(leaves, size, replace=False) for size in sizes]
        share = plant.worth / len(choices)
        yield from (Query(plant, chosen, weight * share, promised * share) for chosen in choices)
