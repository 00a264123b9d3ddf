"""Fitting the `default` recipe, with hyperparameters that cross-validation chooses."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from leafset.arrays import Ints
from leafset.calibration.table import NOT_CALIBRATED, Calibration
from leafset.features.leaf import Framing
from leafset.model.recipes import DefaultRecipe
from leafset.observations.observation import ORGANS
from leafset.scoring.classifier import CUES, Classifier
from leafset.scoring.embedding import Embedding, NodeScorer
from leafset.scoring.fusion import tempered
from leafset.training import strangers
from leafset.training.blend import unfitted_blend
from leafset.training.calibrate import calibrate, is_tried, typical_set_size
from leafset.training.crossfit import CrossFit, cross_fit
from leafset.training.embedding import (
    fit_contrast,
    fit_frame_guess,
    framing_centres,
    principal_axes,
    whitening,
)
from leafset.training.engine import assemble, fit_network, inside_nodes, ward_hierarchy
from leafset.training.open_set import fit_open_set
from leafset.training.organs import organ_of_each, weighted_organs
from leafset.training.places import fit_places
from leafset.training.queries import HeldOutPlant, Query, draw_queries
from leafset.training.recipes import Counted, Fitted, Job
from leafset.training.sample import NEVER_HELD_OUT, Sample, folds_by_plant
from leafset.training.second_look import SecondLooks, cross_fit_second_look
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
    candidates, count = candidates_for(sample.species_count), int(folds.max() + 1)
    candidates = [one for one in candidates if CANDIDATES.index(one) == job.settings] or candidates
    sizes = np.bincount(folds[folds != NEVER_HELD_OUT])
    trials = min(int(np.searchsorted(np.cumsum(sizes), LEAVES_TO_CHOOSE_BY)) + 1, count)
    trials = trials if len(candidates) > 1 else count
    # A generator of its own, so that the known species' calibration does not depend on it.
    (rng,) = job.rng.spawn(1)
    left_out = strangers.species_folds(sample.species_count, rng)
    tells_unknown = count > 0 and sample.species_count >= strangers.MIN_SPECIES
    is_cascade = sample.second_vectors is not None
    later_fits = 1 + tells_unknown * int(left_out.max() + 1)
    fits = trials * len(candidates) + count * (trials < count) + later_fits
    counted = job.counter(fits + is_cascade * (count + later_fits))

    best, chosen = _best_candidate(sample, candidates, folds, trials, counted)

    def fit(part: Sample) -> Classifier:
        (classifier,) = counted(fit_default(part, [best]))
        return classifier

    final = fit(sample)
    if chosen is None:
        second_look = (
            SecondLooks(fit, unfitted_blend(len(CUES) + 1))(sample) if is_cascade else None
        )
        recipe = DefaultRecipe(NOT_CALIBRATED, unfitted_blend())
        return Fitted(final, recipe, second_look=second_look)
    blind, blend, second_looks = chosen.blindly_blended(), chosen.fit_blend(), None
    if is_cascade:
        second_looks, blind = cross_fit_second_look(sample, chosen, blind, fit)
    kinds = organ_of_each(job.organs, sample, job.notes)
    organs = weighted_organs(job.organs, kinds[chosen.rows], chosen, blind)
    # An untagged leaf's position, -1, takes the last weight.
    weights = np.array([*map(organs.weight, ORGANS), 1])[kinds]

    def weighted(plants: Sequence[HeldOutPlant]) -> list[HeldOutPlant]:
        return [
            replace(each, log_probabilities=tempered(each.log_probabilities, weights[each.rows]))
            for each in plants
        ]

    queries = draw_queries(weighted(chosen.plants(blind)), job.rng)
    calibration = _calibration(job, chosen, queries)
    open_set = None
    if tells_unknown:
        plants = strangers.hold_out_species(
            sample, folds, left_out, fit, final, blend, chosen.familiar_above, second_looks
        )
        open_set = fit_open_set(queries, weighted(plants), left_out, calibration, rng)
    return Fitted(
        classifier=final,
        recipe=DefaultRecipe(calibration, blend),
        cross_fit=chosen,
        log_probabilities=blind,
        open_set=open_set,
        organs=organs,
        places=fit_places(job.notes, queries[1], calibration) if job.by_plant else None,
        settings=CANDIDATES.index(best),
        second_look=second_looks(sample) if second_looks else None,
    )


def _calibration(job: Job, fit: CrossFit, queries: Mapping[int, Sequence[Query]]) -> Calibration:
    framings, shares, notes = fit.sample.framings, fit.sample.plant_shares, job.notes
    untraced = np.flatnonzero(np.bincount(notes["label"], notes["traced"]) == 0)
    return replace(
        calibrate(queries, by_plant=job.by_plant),
        untried=tuple(kind for kind in Framing if not is_tried(framings == kind, shares)),
        marks_tried=is_tried(notes["marked"][fit.rows], shares),
        crowds_tried=is_tried(notes["crowded"][fit.rows], shares),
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
        scorer = NodeScorer(*fit_svms(embedded, inside, cost * sample.weights))
        scores = scorer.scores(embedded)
        contrast = fit_contrast(sample, embedded, variances, strength)
        for settings in alike:
            network = fit_network(hierarchy, sample, scores, prior=settings.variance_prior)
            yield assemble(sample, embedding, hierarchy, scorer, network, contrast)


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
    best = min(range(len(fits)), key=lambda index: _merit(fits[index]), default=0)
    if trials <= folds.max():
        fits.clear()
    fits = fits[best : best + 1] or fits_of([candidates[best]], folds)
    return candidates[best], next(iter(fits), None)


def _merit(fit: CrossFit) -> float:
    """Lower is better: the size of held-out sets, with the log loss to part sets of one species."""
    log_probabilities = fit.blended(fit.fit_blend())
    labels, weights = fit.sample.labels, fit.sample.held_out_shares
    log_loss = -np.average(log_probabilities[np.arange(len(labels)), labels], weights=weights)
    return float(np.log(typical_set_size(log_probabilities, labels, weights)) + log_loss)
