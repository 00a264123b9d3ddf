"""How strongly leaves point to a species that the model lacks, as a log likelihood ratio."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from leafset.arrays import Floats, Ints
from leafset.scoring.classifier import Reading
from leafset.scoring.fusion import leaf_group
from leafset.scoring.names import AnyClassifier

LEAF_SIGNS = (
    *("distance", "own_nodes", "sibling_nodes", "other_nodes", "spread", "reach"),
    *("likeness", "unseen", "contrast", "name", "wider_flora", "photo_likeness"),
    *("entropy", "constant"),
)
PLANT_SIGNS = ("mean_novelty", "distance_of_mean", "first_species", "photo_share", "constant")
NOVELTY_LIMIT = 30


def leaf_signs(reading: Reading, log_probabilities: Floats) -> Floats:
    """(n, LEAF_SIGNS). A sign that the classifier does not give is 0."""
    entropy = -(np.exp(log_probabilities) * log_probabilities).sum(axis=1)
    signs = {**reading.fit, "entropy": entropy, "constant": np.ones(len(entropy))}
    return np.column_stack([signs.get(name, np.zeros(len(entropy))) for name in LEAF_SIGNS])


def plant_signs(
    classifier: AnyClassifier, novelties: Floats, embedded: Floats, scenes: Ints, first: Floats
) -> Floats:
    """(q, PLANT_SIGNS), from q plants' n leaves and the log probability of their first species.

    In the mean of the leaves, (q, n, K), what is peculiar to one of them cancels out, while what
    sets their species apart remains.
    """
    # Sorting makes the rounding independent of the order of the leaves.
    distance = classifier.log_distance_to_nearest(np.sort(embedded, axis=1).mean(axis=1))
    means = np.sort(novelties).mean(axis=1), distance, first, scenes.mean(axis=1)
    return np.column_stack([*means, np.ones(len(first))])


@dataclass(frozen=True, eq=False)
class NoveltyDetector:
    """Logistic regressions of unknown against known species, at even odds."""

    leaf_weights: Mapping[str, Floats]
    """Of each of the LEAF_SIGNS that has a say, for each scene."""
    plant_weights: Mapping[int, Floats]
    """For each group of several leaves that held-out plants had, (PLANT_SIGNS,)."""

    def of_leaves(self, signs: Floats, scenes: Ints) -> Floats:
        weights = np.column_stack([self.leaf_weights.get(name, (0, 0)) for name in LEAF_SIGNS])
        novelties: Floats = (signs * weights[scenes]).sum(axis=1)
        return novelties.clip(-NOVELTY_LIMIT, NOVELTY_LIMIT)

    def of_plants(self, signs: Floats, leaves: int) -> Floats:
        """More leaves than any held-out plant had are judged like the most that one had."""
        group = min(leaf_group(leaves), max(self.plant_weights, default=1))
        novelties: Floats = signs @ self.plant_weights[group] if group > 1 else signs[:, 0]
        return novelties.clip(-NOVELTY_LIMIT, NOVELTY_LIMIT)
