"""The paper's engine, from a feature vector to what it says about each species."""

from dataclasses import dataclass

import numpy as np

from leafset.arrays import Flags, Floats, Ints, unit_length
from leafset.features.leaf import Framing
from leafset.model.hierarchy import Hierarchy
from leafset.model.network import GaussianNetwork
from leafset.model.scorer import Embedding, NodeScorer

CUES = ("network", "own_score", "likeness", "unseen", "network_if_unseen")
FAMILIARITY_MEASURES = ("leafiness", "likeness", "network")
_TAIL_DEGREES = 100


@dataclass(frozen=True, eq=False)
class Reading:
    """What the engine makes of n leaves."""

    log_likelihood: Floats
    """The paper's log p(x | c), (n, S)."""
    cues: Floats
    """(n, S, CUES), which the `default` recipe blends."""
    familiarity: Floats
    """(n, FAMILIARITY_MEASURES): low when a leaf is unlike the training leaves."""


@dataclass(frozen=True, eq=False)
class Classifier:
    embedding: Embedding
    hierarchy: Hierarchy
    scorer: NodeScorer
    network: GaussianNetwork
    centroids: Floats
    """Each species' mean direction among the centred features, (S, D)."""
    seen: Flags
    """Whether each species had training leaves that were isolated, and in clutter: (2, S)."""

    def read(self, vectors: Floats, framings: Ints) -> Reading:
        centred = self.embedding.centre(vectors, framings)
        scores = self.scorer.scores(self.embedding.project(centred))
        own_score = scores[:, : self.hierarchy.species_count]
        likeness = centred @ self.centroids.T
        distances = self.network.distances(scores)
        network = self.network.heavy_tailed_log_likelihood(distances, _TAIL_DEGREES)
        network -= network.mean(axis=1, keepdims=True)
        # A species known only from scans scores low on photos, and the other way round.
        unseen = ~self.seen[(framings == Framing.CLUTTERED).astype(np.intp)]
        cues = [network, own_score, likeness, unseen, network * unseen]
        usual = unit_length(self.embedding.centres)[framings]
        leafiness = (unit_length(vectors) * usual).sum(axis=1)
        familiarity = [leafiness, likeness.max(axis=1), -distances.min(axis=1)]
        return Reading(
            log_likelihood=self.network.log_likelihood(distances),
            cues=np.stack(cues, axis=-1, dtype=np.float32),
            familiarity=np.stack(familiarity, axis=-1),
        )


def blend_cues(cues: Floats, weights: Floats) -> Floats:
    """Log evidence, (n, S), from cues (n, S, CUES) and each leaf's weights (n, CUES)."""
    evidence: Floats = (cues @ weights[:, :, None])[..., 0]
    return evidence
