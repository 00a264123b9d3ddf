"""How strongly leaves point to a species that the model lacks, as a log likelihood ratio."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from leafset.arrays import Floats, Ints
from leafset.calibration.table import leaf_group
from leafset.scoring.classifier import FIT_MEASURES, Classifier, LeafScores

LEAF_SIGNS = (*FIT_MEASURES, "entropy", "constant")
PLANT_SIGNS = ("mean_novelty", "distance_of_mean", "first_species", "photo_share", "constant")
NOVELTY_LIMIT = 30


def leaf_signs(scores: LeafScores, log_probabilities: Floats) -> Floats:
    """(n, LEAF_SIGNS), from the engine's scores and the blended probabilities, (n, S)."""
    entropy = -(np.exp(log_probabilities) * log_probabilities).sum(axis=1)
    return np.column_stack([scores.fit, entropy, np.ones(len(entropy))])


def plant_signs(
    classifier: Classifier, novelties: Floats, embedded: Floats, scenes: Ints, first: float
) -> Floats:
    """(PLANT_SIGNS,), from n leaves and the log probability of their first species.

    In the mean of the leaves, (n, K), what is peculiar to one of them cancels out, while what sets
    their species apart remains.
    """
    # Sorting makes the rounding independent of the order of the leaves.
    mean = np.sort(embedded, axis=0).mean(axis=0, keepdims=True)
    distance = classifier.log_distance_to_nearest(mean)[0]
    return np.array([np.sort(novelties).mean(), distance, first, scenes.mean(), 1])


@dataclass(frozen=True, eq=False)
class NoveltyDetector:
    """Logistic regressions of unknown against known species, at even odds."""

    leaf_weights: Floats
    """For each scene, (2, LEAF_SIGNS)."""
    plant_weights: Mapping[int, Floats]
    """For each group of several leaves, (PLANT_SIGNS,)."""

    def of_leaves(self, signs: Floats, scenes: Ints) -> Floats:
        novelties: Floats = (signs * self.leaf_weights[scenes]).sum(axis=1)
        return novelties.clip(-NOVELTY_LIMIT, NOVELTY_LIMIT)

    def of_plant(self, signs: Floats, leaves: int) -> float:
        novelty = signs @ self.plant_weights[leaf_group(leaves)]
        return float(np.clip(novelty, -NOVELTY_LIMIT, NOVELTY_LIMIT))
