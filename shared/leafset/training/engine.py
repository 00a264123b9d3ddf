"""Fitting the paper's tree and network (4.3 and 4.5), for either recipe."""

import math

import numpy as np
from scipy.cluster.hierarchy import linkage

from leafset.arrays import Flags, Floats, unit_length
from leafset.scoring.classifier import Classifier, scenes
from leafset.scoring.embedding import Contrast, Embedding, NodeScorer
from leafset.scoring.hierarchy import Hierarchy
from leafset.scoring.network import GaussianNetwork
from leafset.training.sample import Sample

_MIN_VARIANCE = 1e-4
_MAX_CORRELATION = 0.95


def ward_hierarchy(species_means: Floats) -> Hierarchy:
    """Ward's clustering of the species' centres of gravity, (S, K)."""
    steps = linkage(species_means, method="ward")
    return Hierarchy(merges=steps[:, :2].astype(np.int32), heights=steps[:, 2].astype(np.float32))


def inside_nodes(hierarchy: Hierarchy, sample: Sample) -> Flags:
    """Whether each leaf is a positive example for each scored node, (n, T)."""
    return np.ascontiguousarray(hierarchy.membership[:-1].T)[sample.labels]


def fit_network(
    hierarchy: Hierarchy, sample: Sample, scores: Floats, *, prior: float, floor: float = 0
) -> GaussianNetwork:
    """Each species' means, variances and correlations of the scores, (n, T).

    The last two are shrunk toward those of all species, which weigh as much as `prior` leaves; at
    infinity all species share them. No variance falls below `floor` times the shared one.
    """
    parents = hierarchy.scored_parents
    means = sample.species_means(scores)
    residuals = scores - means[sample.labels]
    counts = sample.species_weights[:, None]

    def shrunk(products: Floats) -> tuple[Floats, Floats]:
        own = sample.species_means(products)
        shared = (counts * own).sum(axis=0, keepdims=True) / counts.sum()
        if math.isinf(prior):
            return shared, shared
        return (counts * own + prior * shared) / (counts + prior), shared

    variances, shared_variances = shrunk(residuals**2)
    covariances, _ = shrunk(residuals * residuals[:, parents])
    deviations = np.sqrt(np.maximum(variances, np.maximum(floor * shared_variances, _MIN_VARIANCE)))
    correlations = covariances / (deviations * deviations[:, parents])
    correlations[:, parents == np.arange(len(parents))] = 0
    return GaussianNetwork(
        parents, means, deviations, correlations.clip(-_MAX_CORRELATION, _MAX_CORRELATION)
    )


def assemble(
    sample: Sample,
    embedding: Embedding,
    hierarchy: Hierarchy,
    svms: NodeScorer,
    network: GaussianNetwork,
    contrast: Contrast | None = None,
) -> Classifier:
    centred = embedding.centre(sample.vectors, sample.framings)
    seen = np.zeros((2, sample.species_count), np.bool_)
    seen[scenes(sample.framings), sample.labels] = True
    centroids = unit_length(sample.species_means(centred))
    return Classifier(embedding, hierarchy, svms, network, centroids, seen, contrast)
