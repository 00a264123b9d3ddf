"""Fitting the `paper` recipe (4.4 and 4.5)."""

from dataclasses import replace

import numpy as np

from leafset.arrays import Flags, Floats
from leafset.calibration.queries import HeldOutPlant
from leafset.calibration.table import Calibration
from leafset.features.leaf import Framing
from leafset.scoring.classifier import Classifier
from leafset.scoring.cues import Blend
from leafset.scoring.embedding import Embedding, NodeScorer
from leafset.scoring.scorer import Scorer
from leafset.training.calibrate import ALL_FAMILIAR
from leafset.training.crossfit import cross_fit
from leafset.training.embedding import framing_centres
from leafset.training.engine import assemble, fit_network, inside_nodes, ward_hierarchy
from leafset.training.recipes import Fitted, Job
from leafset.training.sample import Sample, folds_by_plant
from leafset.training.svm import fit_svms

# It calibrates nothing, so it can do with few.
_FOLDS = 3
# By cross-validation on the Swedish and Flavia training sets.
PAPER_COST = 3.0
PAPER_FEATURE_SHARE = 0.95
PAPER_VARIANCE_FLOOR = 3.0


def fit_paper_recipe(job: Job) -> Fitted:
    """Cross-fitted only to learn what a familiar leaf looks like, and for the label check."""
    folds = folds_by_plant(job.sample, _FOLDS, job.rng)
    seed, counted = int(job.rng.integers(2**32)), job.counter(int(folds.max()) + 2)
    fits = cross_fit(job.sample, folds, lambda rest: counted([fit_paper(rest, seed)]))
    (classifier,) = counted([fit_paper(job.sample, seed)])
    blend = Blend({"likelihood": np.ones(len(Framing))})
    scorer = Scorer(classifier, blend, fits[0].familiar_above if fits else ALL_FAMILIAR, job.organs)
    held_out: list[HeldOutPlant] = []
    for fit in fits:
        scorers = [replace(scorer, classifier=each) for each in fit.classifiers]
        held_out = fit.plants(scorers, fit.scores(scorers))
    return Fitted(scorer, Calibration({}, "posterior"), held_out)


def fit_paper(sample: Sample, seed: int) -> Classifier:
    """The network is fitted on a third of the images, scored by SVMs fitted on the rest.

    Each third takes that turn and the three sets of SVMs are averaged, so no image is wasted.
    """
    embedding = Embedding(framing_centres(sample))
    embedded = embedding.centre(sample.vectors, sample.framings)
    hierarchy = ward_hierarchy(sample.species_means(embedded))
    inside = inside_nodes(hierarchy, sample)
    thirds = folds_by_plant(sample.one_plant_per_leaf(), 3, np.random.default_rng(seed))
    turns = [
        _dedicated_svms(embedded[rest], inside[rest], sample.weights[rest])
        for rest in (thirds != third for third in range(3))
    ]
    svms = NodeScorer(
        np.mean([each.weights for each in turns], axis=0),
        np.mean([each.biases for each in turns], axis=0),
    )
    scores = svms.scores(embedded)
    for third, blind in enumerate(turns):
        scores[thirds == third] = blind.scores(embedded[thirds == third])
    network = fit_network(hierarchy, sample, scores, prior=0, floor=PAPER_VARIANCE_FLOOR)
    return assemble(sample, embedding, hierarchy, svms, network)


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
