"""Fitting the `default` recipe, with hyperparameters that cross-validation chooses."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby

import numpy as np

from leafset.arrays import Ints
from leafset.calibration.queries import Queries, answered_by, draw_queries, tabulate
from leafset.calibration.table import Calibration, Table
from leafset.features.leaf import Framing
from leafset.scoring.classifier import Classifier
from leafset.scoring.embedding import Embedding, NodeScorer
from leafset.scoring.fusion import LEAF_GROUPS
from leafset.scoring.scorer import Scorer
from leafset.training import strangers
from leafset.training.blend import unfitted_blend
from leafset.training.calibrate import (
    ALL_FAMILIAR,
    is_tried,
    leaf_correlation,
    threshold_offsets,
    typical_set_size,
)
from leafset.training.crossfit import CrossFit, cross_fit, without_embedding
from leafset.training.embedding import (
    fit_contrast,
    fit_frame_guess,
    framing_centres,
    principal_axes,
    whitening,
)
from leafset.training.engine import assemble, fit_network, inside_nodes, ward_hierarchy
from leafset.training.novelty import fit_detector
from leafset.training.organs import weighted_organs
from leafset.training.places import fit_places
from leafset.training.recipes import Counted, Fitted, Job
from leafset.training.sample import NEVER_HELD_OUT, Sample, folds_by_plant
from leafset.training.second_look import fit_cascade, second_look
from leafset.training.svm import fit_svms

_FOLDS = 6
LEAVES_TO_CHOOSE_BY = 4000
"""Candidates are compared on the first folds alone, if these hold as many leaves."""


@dataclass(frozen=True)
class Hyperparameters:
    whitening: float
    cost: float
    variance_prior: float


CANDIDATES = tuple(
    Hyperparameters(whitening, cost, variance_prior)
    for whitening, cost in ((0.15, 1.0), (0.5, 0.3), (0.9, 1.0))
    for variance_prior in (math.inf, 30.0)
)
"""What cross-validation chooses from in the `default` recipe. The first wins a tie."""

# With variances of their own, more species would take a good part of a leaf's time to score.
_MOST_SPECIES_WITH_OWN_VARIANCES = 300


def fit_default_recipe(job: Job) -> Fitted:
    sample = job.sample
    folds = folds_by_plant(sample, _FOLDS, job.rng)
    (candidates, trials), count = _to_try(job, folds), int(folds.max() + 1)
    # A generator of its own, so that the known species' calibration does not depend on it.
    (rng,) = job.rng.spawn(1)
    left_out = strangers.species_folds(sample.species_count, rng)
    tells_unknown = count > 0 and sample.species_count >= strangers.MIN_SPECIES
    is_cascade = sample.second_vectors is not None
    later_fits = 1 + tells_unknown * int(left_out.max() + 1)
    fits = trials * len(candidates) + count * (trials < count) + later_fits
    counted: Counted = job.counter(fits + is_cascade * (count + later_fits))

    best, chosen = _best_candidate(sample, candidates, folds, trials, counted)

    def fit(part: Sample) -> Classifier:
        (classifier,) = counted(fit_default(part, [best]))
        return classifier

    final = fit(sample)
    if chosen is None:
        return Fitted(_uncalibrated(job, final, fit), Calibration({}, "images"))
    scorer = Scorer(final, chosen.fit_blend(), chosen.familiar_above, job.organs)
    blind = [
        replace(scorer, classifier=classifier, blend=chosen.fit_blend(without_fold=fold))
        for fold, classifier in enumerate(chosen.classifiers)
    ]
    if is_cascade:
        scorer, blind = fit_cascade(sample, chosen, scorer, blind, fit)
    scores = chosen.scores(blind)
    organs = weighted_organs(job.organs, chosen.sample, without_embedding(scores))
    plants = chosen.plants([replace(each, organs=organs) for each in blind], scores)
    known = draw_queries(plants, job.rng)
    several = [query for size in LEAF_GROUPS[1:] for query in known[size]]
    correlation, offsets = leaf_correlation(several), threshold_offsets(known[1])

    @cache
    def fusing(unfinished: Scorer) -> Scorer:
        return replace(
            unfinished, organs=organs, leaf_correlation=correlation, threshold_offsets=offsets
        )

    scorer, known = fusing(scorer), answered_by(known, lambda plant: fusing(plant.scorer))
    unknown: Queries = {}
    if tells_unknown:
        left_alone = strangers.hold_out_species(sample, folds, left_out, fit, scorer)
        detector, known, unknown = fit_detector(known, left_alone, left_out, rng)
        scorer = replace(scorer, detector=detector)
    table = tabulate(known, unknown, sample.species_count)
    places = fit_places(job.notes, known[1], table[1]) if job.by_plant else None
    held_out = list(dict.fromkeys(query.plant for query in known[1]))
    calibration = calibration_of(job, chosen.rows, table)
    return Fitted(scorer, calibration, held_out, places, CANDIDATES.index(best))


def choose_candidate(job: Job) -> Hyperparameters:
    """The engine's settings, for a recipe with folds of its own."""
    folds = folds_by_plant(job.sample, _FOLDS, job.rng)
    candidates, trials = _to_try(job, folds)
    if len(candidates) == 1:
        return candidates[0]
    first = np.where(folds < trials, folds, NEVER_HELD_OUT)
    counted: Counted = job.counter(trials * len(candidates))
    return _best_candidate(job.sample, candidates, first, trials, counted)[0]


def _to_try(job: Job, folds: Ints) -> tuple[list[Hyperparameters], int]:
    """The candidates, and on how many of the folds they are compared."""
    candidates, count = candidates_for(job.sample.species_count), int(folds.max() + 1)
    candidates = [one for one in candidates if CANDIDATES.index(one) == job.settings] or candidates
    sizes = np.bincount(folds[folds != NEVER_HELD_OUT])
    trials = min(int(np.searchsorted(np.cumsum(sizes), LEAVES_TO_CHOOSE_BY)) + 1, count)
    return candidates, trials if len(candidates) > 1 else count


def _uncalibrated(job: Job, final: Classifier, fit: Callable[[Sample], Classifier]) -> Scorer:
    sample = job.sample
    cues = list(final.read(sample.vectors[:1], sample.framings[:1]).cues)
    scorer = Scorer(final, unfitted_blend(cues), ALL_FAMILIAR, job.organs)
    if sample.second_vectors is None:
        return scorer
    blend = unfitted_blend([*cues, "first_look"])
    return replace(scorer, second_look=second_look(sample, fit, blend))


def calibration_of(job: Job, rows: Ints, table: Table) -> Calibration:
    """`rows` are the leaves that were held out."""
    framings, shares, notes = job.sample.framings[rows], job.sample.plant_shares[rows], job.notes
    untraced = np.setdiff1d(notes["label"], notes["label"][notes["traced"]])
    return Calibration(
        table,
        basis="plants" if job.by_plant else "images",
        untried=tuple(kind for kind in Framing if not is_tried(framings == kind, shares)),
        marks_tried=is_tried(notes["marked"][rows], shares),
        crowds_tried=is_tried(notes["crowded"][rows], shares),
        untraced_species=tuple(untraced.tolist()) if job.by_plant else (),
    )


def candidates_for(species: int) -> list[Hyperparameters]:
    few = species <= _MOST_SPECIES_WITH_OWN_VARIANCES
    return [settings for settings in CANDIDATES if few or math.isinf(settings.variance_prior)]


def fit_default(sample: Sample, candidates: Sequence[Hyperparameters]) -> Iterator[Classifier]:
    """One classifier per candidate, sharing the work that their settings allow."""
    centres = framing_centres(sample)
    guess = fit_frame_guess(sample, centres)
    centred = Embedding(centres, sample.encoder_dimensions, guess=guess).centre(
        sample.vectors, sample.framings
    )
    axes, variances = principal_axes(sample, centred)
    for (strength, cost), alike in groupby(candidates, lambda one: (one.whitening, one.cost)):
        embedding = Embedding(
            centres,
            sample.encoder_dimensions,
            (axes * whitening(variances, strength)).astype(np.float16),
            guess,
        )
        embedded = embedding.project(centred)
        hierarchy = ward_hierarchy(sample.species_means(embedded))
        inside = inside_nodes(hierarchy, sample)
        svms = NodeScorer(*fit_svms(embedded, inside, cost * sample.weights))
        scores = svms.scores(embedded)
        contrast = fit_contrast(sample, embedded, variances, strength)
        for settings in alike:
            network = fit_network(hierarchy, sample, scores, prior=settings.variance_prior)
            yield assemble(sample, embedding, hierarchy, svms, network, contrast)


def _best_candidate(
    sample: Sample,
    candidates: Sequence[Hyperparameters],
    folds: Ints,
    trials: int,
    counted: Counted,
) -> tuple[Hyperparameters, CrossFit | None]:
    """Chosen on the first `trials` folds, with its cross-fit on all of them."""

    def fits_of(tried: Sequence[Hyperparameters], among: Ints) -> list[CrossFit]:
        return cross_fit(sample, among, lambda rest: counted(fit_default(rest, tried)))

    fits = fits_of(candidates, np.where(folds < trials, folds, NEVER_HELD_OUT))
    best = int(np.argmin(list(map(_merit, fits)))) if len(fits) > 1 else 0
    if trials <= folds.max():
        fits.clear()
    fits = fits[best : best + 1] or fits_of([candidates[best]], folds)
    return candidates[best], next(iter(fits), None)


def _merit(fit: CrossFit) -> float:
    """Lower is better: the size of held-out sets, with the log loss to part sets of one species."""
    log_probabilities = fit.fit_blend().log_probabilities(fit.cues, fit.sample.framings)
    labels, weights = fit.sample.labels, fit.sample.held_out_shares
    log_loss = -np.average(log_probabilities[np.arange(len(labels)), labels], weights=weights)
    return float(np.log(typical_set_size(log_probabilities, labels, weights)) + log_loss)
