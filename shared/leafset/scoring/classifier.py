"""The paper's engine, from a feature vector to what it says about each species."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafset.arrays import Flags, Floats, Ints, unit_length
from leafset.features.leaf import Framing
from leafset.scoring.cues import Cues
from leafset.scoring.embedding import Contrast, Embedding, NodeScorer
from leafset.scoring.hierarchy import Hierarchy
from leafset.scoring.network import GaussianNetwork, MahalanobisForm

FAMILIARITY_MEASURES = ("leafiness", "likeness", "network")
_TAIL_DEGREES = 100
_LEAST_DISTANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Reading:
    """What the engine makes of n leaves."""

    cues: Cues
    familiarity: Floats
    """(n, FAMILIARITY_MEASURES): low when a leaf is unlike the training leaves."""
    fit: Mapping[str, Floats]
    """Named measures, (n,), of how a leaf fits its nearest species. Each cue is one."""
    embedded: Floats


@dataclass(frozen=True, eq=False)
class Classifier:
    embedding: Embedding
    hierarchy: Hierarchy
    svms: NodeScorer
    network: GaussianNetwork
    centroids: Floats
    """Each species' mean direction among the centred features, (S, D)."""
    seen: Flags
    """Whether each species had training leaves that were isolated, and in clutter: (2, S)."""
    contrast: Contrast | None = None

    def read(self, vectors: Floats, framings: Ints) -> Reading:
        centred = self.embedding.centre(vectors, framings)
        embedded = self.embedding.project(centred)
        scores = self.svms.scores(embedded)
        distances = self._mahalanobis_form.distances(embedded, scores)
        likelihood = self.network.log_likelihood(distances)
        network = self.network.heavy_tailed_log_likelihood(distances, _TAIL_DEGREES)
        network -= network.mean(axis=1, keepdims=True)
        # A species known only from scans scores low on photos, and the other way round.
        unseen = ~self.seen[scenes(framings)]
        cues = {
            "likelihood": likelihood - likelihood.max(axis=1, keepdims=True),
            "network": network,
            "own_score": scores[:, : self.hierarchy.species_count],
            "likeness": centred @ self.centroids.T,
            "unseen": unseen,
            "network_if_unseen": network * unseen,
        }
        if self.contrast:
            cues["contrast"] = self.contrast.cosines(embedded)
        familiarity = [
            self._leafiness(vectors, framings),
            cues["likeness"].max(axis=1),
            -distances.min(axis=1),
        ]
        cues = {name: values.astype(np.float32) for name, values in cues.items()}
        leaves, nearest = np.arange(len(vectors)), distances.argmin(axis=1)
        fit = {name: values[leaves, nearest] for name, values in cues.items()}
        fit |= self._network_fit(scores, nearest)
        return Reading(cues, np.stack(familiarity, axis=-1), fit, embedded)

    def log_distance_to_nearest(self, embedded: Floats) -> Floats:
        """The network's distance per node, relative to its separation: (n,)."""
        scores = self.svms.scores(embedded)
        distances = self._mahalanobis_form.distances(embedded, scores).min(axis=1)
        relative = distances / (scores.shape[1] * self.network.separation)
        logarithms: Floats = np.log(relative + _LEAST_DISTANCE)
        return logarithms

    def _network_fit(self, scores: Floats, nearest: Ints) -> dict[str, Floats]:
        """Where in the tree a leaf departs from its nearest species, and by how much.

        A poor leaf of that species is weak on the nodes above it. A leaf of another species
        stirs nodes elsewhere.
        """
        network, tree = self.network, self.hierarchy
        residuals = network.standardise(scores - network.means[nearest], nearest)
        above = tree.membership.T[nearest]
        own, below_own = above[:, :-1], above[:, tree.parents]
        parts = {
            "distance": np.ones_like(own),
            "own_nodes": own,
            "sibling_nodes": below_own & ~own,
            "other_nodes": ~below_own,
        }
        squares = residuals**2 / network.separation
        sizes = {
            name: (squares * part).sum(axis=1) / np.maximum(part.sum(axis=1), 1)
            for name, part in parts.items()
        }
        sizes["spread"] = np.sqrt(squares).mean(axis=1)
        # How far the leaf goes toward its species from the middle of all: 0 is the whole way.
        way = network.standardise(network.means[nearest] - network.centre, nearest)
        reach = (residuals * way).sum(axis=1) / ((way**2).sum(axis=1) + _LEAST_DISTANCE)
        return {name: np.log(x + _LEAST_DISTANCE) for name, x in sizes.items()} | {"reach": reach}

    def _leafiness(self, vectors: Floats, framings: Ints) -> Floats:
        # Beside an encoder's features the frames are left out: any blob has leaf-like histograms.
        judged = np.s_[:, : self.embedding.encoder_dimensions]
        usual = unit_length(self.embedding.centres[judged])[framings]
        cosines: Floats = (unit_length(vectors[judged]) * usual).sum(axis=1)
        return cosines

    @cached_property
    def _mahalanobis_form(self) -> MahalanobisForm:
        return self.network.mahalanobis_form(self.svms)


def scenes(framings: Ints) -> Ints:
    """Each leaf's row of `Classifier.seen`."""
    return np.asarray(framings == Framing.CLUTTERED, np.intp)
