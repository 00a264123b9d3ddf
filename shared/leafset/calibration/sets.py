"""Confidence sets from a posterior, taken at its word (paper 3.3) or cut at a threshold.

Every function takes the species' log probabilities, (S,), and a set is an array of their indices.
"""

import numpy as np

from leafset.arrays import Floats, Ints
from leafset.options import Method
from leafset.scoring.hierarchy import Hierarchy

ALWAYS_COVERED = -1.0
"""The nonconformity of the most probable species, which is in every calibrated set."""


def most_probable_species(log_probabilities: Floats, level: float) -> Ints:
    """CS0: species in order of posterior, until their mass reaches the level."""
    order = np.argsort(-log_probabilities, kind="stable")
    masses = np.cumsum(np.exp(log_probabilities[order]))
    return order[: np.searchsorted(masses, level) + 1]


def smallest_confident_node(hierarchy: Hierarchy, log_probabilities: Floats, level: float) -> int:
    """CS1: the deepest node whose mass reaches the level, or the root if no other does."""
    masses = hierarchy.node_posteriors(np.exp(log_probabilities))
    node = hierarchy.root
    while node >= hierarchy.species_count:
        child = max(hierarchy.merges[node - hierarchy.species_count], key=masses.__getitem__)
        if masses[child] < level:
            break
        node = int(child)
    return node


def credible_set(
    hierarchy: Hierarchy, log_probabilities: Floats, method: Method, level: float
) -> Ints:
    if method == "ranked":
        return most_probable_species(log_probabilities, level)
    return hierarchy.members(smallest_confident_node(hierarchy, log_probabilities, level))


def nonconformity(
    hierarchy: Hierarchy, log_probabilities: Floats, method: Method, offset: float = 0
) -> Floats:
    """Each species' nonconformity score, (S,): the threshold at which it enters the set.

    `ranked`: minus its log probability. `tree`: minus the log mass outside the last node that is
    passed when climbing from the top species to it, so a whole branch enters at once. `offset`
    is added to both.
    """
    top = int(np.argmax(log_probabilities))
    scores = -log_probabilities.astype(np.float64)
    if method == "tree":
        outside = ~hierarchy.membership[hierarchy.path_to_root(top)[:-1]]
        missing = np.logaddexp.reduce(np.where(outside, -scores, -np.inf), axis=1)
        scores = -missing[outside.sum(axis=0) - 1]
    scores += offset
    scores[top] = ALWAYS_COVERED
    return scores
