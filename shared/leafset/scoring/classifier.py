"""The paper's engine, from a feature vector to what it says about each species."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafset.arrays import Flags, Floats, Ints, unit_length
from leafset.features.leaf import Framing
from leafset.scoring.embedding import Contrast, Embedding, NodeScorer
from leafset.scoring.hierarchy import Hierarchy
from leafset.scoring.network import GaussianNetwork, MahalanobisForm

CUES = ("network", "own_score", "likeness", "unseen", "network_if_unseen", "contrast")
SCENE_CUES = [CUES.index("unseen"), CUES.index("network_if_unseen")]
FAMILIARITY_MEASURES = ("leafiness", "likeness", "network")
FIT_MEASURES = (
    *("distance", "own_nodes", "sibling_nodes", "other_nodes", "spread", "reach"),
    *("likeness", "unseen", "contrast"),
)
_FIT_CUES = [CUES.index(name) for name in FIT_MEASURES if name in CUES]
_TAIL_DEGREES = 100
_LEAST_DISTANCE = 1e-3


@dataclass(frozen=True, eq=False)
class LeafScores:
    """What the engine makes of n leaves."""

    log_likelihood: Floats
    """The paper's log p(x | c), (n, S)."""
    cues: Floats
    """(n, S, CUES), which the `default` recipe blends. The last is missing without a contrast."""
    familiarity: Floats
    """(n, FAMILIARITY_MEASURES): low when a leaf is unlike the training leaves."""
    fit: Floats
    """(n, FIT_MEASURES): how the leaf fits its nearest species. Also short without a contrast."""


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
    contrast: Contrast | None = None

    def score(self, vectors: Floats, framings: Ints) -> LeafScores:
        centred = self.embedding.centre(vectors, framings)
        embedded = self.embedding.project(centred)
        scores = self.scorer.scores(embedded)
        own_score = scores[:, : self.hierarchy.species_count]
        likeness = centred @ self.centroids.T
        distances = self._mahalanobis_form.distances(embedded, scores)
        network = self.network.heavy_tailed_log_likelihood(distances, _TAIL_DEGREES)
        network -= network.mean(axis=1, keepdims=True)
        # A species known only from scans scores low on photos, and the other way round.
        unseen = ~self.seen[scenes(framings)]
        cues = [network, own_score, likeness, unseen, network * unseen]
        if self.contrast:
            cues.append(self.contrast.cosines(embedded))
        familiarity = [
            self._leafiness(vectors, framings),
            likeness.max(axis=1),
            -distances.min(axis=1),
        ]
        stacked, nearest = np.stack(cues, axis=-1, dtype=np.float32), distances.argmin(axis=1)
        own_cues = stacked[np.arange(len(nearest)), nearest][:, _FIT_CUES[: len(cues) - 3]]
        return LeafScores(
            log_likelihood=self.network.log_likelihood(distances),
            cues=stacked,
            familiarity=np.stack(familiarity, axis=-1),
            fit=np.hstack([self._network_fit(scores, nearest), own_cues]),
        )

    def embed(self, vectors: Floats, framings: Ints) -> Floats:
        return self.embedding.project(self.embedding.centre(vectors, framings))

    def log_distance_to_nearest(self, embedded: Floats) -> Floats:
        """The network's distance per node, relative to its separation: (n,)."""
        scores = self.scorer.scores(embedded)
        distances = self._mahalanobis_form.distances(embedded, scores).min(axis=1)
        relative = distances / (scores.shape[1] * self.network.separation)
        logarithms: Floats = np.log(relative + _LEAST_DISTANCE)
        return logarithms

    def _network_fit(self, scores: Floats, nearest: Ints) -> Floats:
        """Where in the tree a leaf departs from its nearest species, and by how much.

        A poor leaf of that species is weak on the nodes above it. A leaf of another species
        stirs nodes elsewhere.
        """
        network, tree = self.network, self.hierarchy
        residuals = network.standardise(scores - network.means[nearest], nearest)
        above = tree.membership.T[nearest]
        own, below_own = above[:, :-1], above[:, tree.parents]
        parts = (np.ones_like(own), own, below_own & ~own, ~below_own)
        squares = residuals**2 / network.separation
        sizes = [(squares * part).sum(axis=1) / np.maximum(part.sum(axis=1), 1) for part in parts]
        spread = np.sqrt(squares).mean(axis=1)
        # How far the leaf goes toward its species from the middle of all: 0 is the whole way.
        way = network.standardise(network.means[nearest] - network.centre, nearest)
        reach = (residuals * way).sum(axis=1) / ((way**2).sum(axis=1) + _LEAST_DISTANCE)
        return np.column_stack([np.log(np.column_stack([*sizes, spread]) + _LEAST_DISTANCE), reach])

    def _leafiness(self, vectors: Floats, framings: Ints) -> Floats:
        # Beside an encoder's features the frames are left out: any blob has leaf-like histograms.
        judged = np.s_[:, : self.embedding.encoder_dimensions]
        usual = unit_length(self.embedding.centres[judged])[framings]
        cosines: Floats = (unit_length(vectors[judged]) * usual).sum(axis=1)
        return cosines

    @cached_property
    def _mahalanobis_form(self) -> MahalanobisForm:
        return self.network.mahalanobis_form(self.scorer)


def scenes(framings: Ints) -> Ints:
    """Each leaf's row of `Classifier.seen`."""
    return np.asarray(framings == Framing.CLUTTERED, np.intp)


def blend_cues(cues: Floats, weights: Floats) -> Floats:
    """Log evidence, (n, S), from cues (n, S, CUES) and each leaf's weights (n, CUES)."""
    evidence: Floats = (cues @ weights[:, :, None].astype(np.float32))[..., 0]
    return evidence
