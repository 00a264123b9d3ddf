"""How each recipe fits the engine to a sample."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from leafset.arrays import Flags, Floats
from leafset.model.classifier import Classifier
from leafset.model.scorer import Embedding, NodeScorer
from leafset.training.embedding import (
    fit_contrast,
    fit_frame_guess,
    framing_centres,
    principal_axes,
    whitening,
)
from leafset.training.engine import assemble, fit_network, inside_nodes, ward_hierarchy
from leafset.training.sample import Sample, folds_by_plant
from leafset.training.svm import fit_svms


@dataclass(frozen=True)
class Settings:
    whitening: float
    cost: float
    variance_prior: float


CANDIDATES = tuple(
    Settings(whitening, cost, variance_prior)
    for whitening, cost in ((0.15, 1.0), (0.5, 0.3), (0.9, 1.0))
    for variance_prior in (math.inf, 30.0)
)
"""What cross-validation chooses from in the `default` recipe. The first wins a tie."""

# With variances of their own, more species would take a good part of a leaf's time to score.
_MOST_SPECIES_WITH_OWN_VARIANCES = 300

# By cross-validation on the Swedish and Flavia training sets.
PAPER_COST = 3.0
PAPER_FEATURE_SHARE = 0.95
PAPER_VARIANCE_FLOOR = 3.0


def candidates_for(species: int) -> list[Settings]:
    few = species <= _MOST_SPECIES_WITH_OWN_VARIANCES
    return [settings for settings in CANDIDATES if few or math.isinf(settings.variance_prior)]


def fit_default(sample: Sample, candidates: Sequence[Settings]) -> Iterator[Classifier]:
    """One classifier per candidate, sharing the work that their settings allow."""
    centres = framing_centres(sample)
    guess = fit_frame_guess(sample, centres)
    centred = Embedding(centres, guess=guess).centre(sample.vectors, sample.framings)
    axes, variances = principal_axes(sample, centred)
    for (strength, cost), alike in groupby(candidates, lambda one: (one.whitening, one.cost)):
        embedding = Embedding(
            centres, (axes * whitening(variances, strength)).astype(np.float16), guess
        )
        embedded = embedding.project(centred)
        hierarchy = ward_hierarchy(sample.species_means(embedded))
        inside = inside_nodes(hierarchy, sample)
        scorer = NodeScorer(*fit_svms(embedded, inside, cost * sample.weights))
        scores = scorer.scores(embedded)
        contrast = fit_contrast(sample, embedded, variances, strength)
        for settings in alike:
            network = fit_network(hierarchy, sample, scores, prior=settings.variance_prior)
            yield assemble(sample, embedding, hierarchy, scorer, network, contrast)


def fit_paper(sample: Sample, seed: int) -> Classifier:
    """The network is fitted on a third of the images, scored by SVMs fitted on the rest.

    Each third takes that turn and the three sets of SVMs are averaged, so no image is wasted.
    """
    embedding = Embedding(framing_centres(sample))
    embedded = embedding.centre(sample.vectors, sample.framings)
    hierarchy = ward_hierarchy(sample.species_means(embedded))
    inside = inside_nodes(hierarchy, sample)
    thirds = folds_by_plant(sample.one_plant_per_leaf(), 3, np.random.default_rng(seed))
    scorers = [
        _dedicated_svms(embedded[rest], inside[rest], sample.weights[rest])
        for rest in (thirds != third for third in range(3))
    ]
    scorer = NodeScorer(
        np.mean([each.weights for each in scorers], axis=0),
        np.mean([each.biases for each in scorers], axis=0),
    )
    scores = scorer.scores(embedded)
    for third, blind in enumerate(scorers):
        scores[thirds == third] = blind.scores(embedded[thirds == third])
    network = fit_network(hierarchy, sample, scores, prior=0, floor=PAPER_VARIANCE_FLOOR)
    return assemble(sample, embedding, hierarchy, scorer, network)


def dedicated_features(vectors: Floats, inside: Flags, share: float) -> Flags:
    """For each node, the share of features that best part its leaves from the rest: (D, T)."""
    positives = inside.astype(np.float32)
    gaps = vectors.T @ (positives / positives.sum(axis=0) - ~inside / (~inside).sum(axis=0))
    merits = np.abs(gaps) / (vectors.std(axis=0)[:, None] + 1e-9)
    chosen: Flags = merits >= np.quantile(merits, 1 - share, axis=0)
    return chosen


def _dedicated_svms(vectors: Floats, inside: Flags, weights: Floats) -> NodeScorer:
    selected = dedicated_features(vectors, inside, PAPER_FEATURE_SHARE)
    return NodeScorer(*fit_svms(vectors, inside, PAPER_COST * weights, selected))
