"""Fitting a model that has names, with photos for all of its species, for some or for none."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from leafset.arrays import Floats, Ints, concatenated, log_normalise, unit_length
from leafset.calibration.needs import FEWEST_FOR_NAMES
from leafset.calibration.queries import HeldOutPlant, Queries, answered_by, draw_queries, tabulate
from leafset.calibration.table import Calibration
from leafset.features.leaf import Framing
from leafset.scoring.cues import Blend
from leafset.scoring.fusion import LEAF_GROUPS
from leafset.scoring.names import NamedClassifier, Names, Photographed
from leafset.scoring.scorer import LEAVES_AT_ONCE, Scorer
from leafset.training.blend import fit_blend, thinning, unfitted_blend
from leafset.training.calibrate import ALL_FAMILIAR, leaf_correlation, support_offsets
from leafset.training.crossfit import without_embedding
from leafset.training.engine import ward_hierarchy
from leafset.training.named_folds import FOLDS, Fold, in_proportion, named_folds
from leafset.training.novelty import fit_detector
from leafset.training.organs import weighted_organs
from leafset.training.places import fit_places
from leafset.training.recipes import Fitted, Job
from leafset.training.recipes.default import (
    CANDIDATES,
    Hyperparameters,
    calibration_of,
    choose_candidate,
    fit_default,
)
from leafset.training.sample import NEVER_HELD_OUT, Sample, folds_by_plant
from leafset.training.strangers import MIN_SPECIES, species_folds

# Weighing photos against names takes this many plants, and species, that have a second plant.
_PLANTS_TO_WEIGH, _SPECIES_TO_WEIGH = 20, 8
# A photo is unfamiliar once a non-plant fits it better than every plant, by this many logits.
_NO_PLANT_FROM = 1


def fit_named_recipe(job: Job, names: Names) -> Fitted:
    sample, totals = job.sample, job.sample.plants_per_species
    paired, photographed = totals[totals > 1], np.flatnonzero(totals)
    weighs = paired.sum() >= _PLANTS_TO_WEIGH and len(paired) >= min(_SPECIES_TO_WEIGH, len(totals))
    is_even = len(paired) == len(totals)
    settings = choose_candidate(replace(job, sample=_photographed(sample))) if weighs else None
    tree = ward_hierarchy(names.species)
    counted = job.counter(1 + FOLDS * (1 + is_even) if len(sample) else 1)

    def fit(part: Sample, plants: Ints) -> NamedClassifier:
        (own,) = counted([_fit_photos(part, plants, names, settings)])
        return NamedClassifier(names, own, own.engine.hierarchy if own.engine and is_even else tree)

    scorer = _unfitted(job, fit(sample, totals))
    if not len(sample):
        return Fitted(scorer, Calibration({}, "names"))
    by_plant = folds_by_plant(sample, FOLDS, job.rng)
    never, bare_in = np.full((2, len(totals)), NEVER_HELD_OUT)
    bare_in[photographed] = species_folds(len(photographed), job.rng)
    if is_even:
        folds = whole = named_folds(sample, by_plant, fit, never, never)
    else:
        whole = named_folds(sample, by_plant, fit, bare_in, (bare_in + 1) % FOLDS)
        folds = in_proportion(whole)
    final, *blind = _blends(folds, scorer.blend) if weighs else [scorer.blend] * (1 + len(folds))
    plants = [
        plant
        for fold, blend in zip(folds, blind, strict=True)
        for plant in fold.held_out(replace(scorer, blend=blend))
    ]
    finished, known = _fusing(sample, plants, job)
    scorer = finished(replace(scorer, blend=final))
    chosen, best_known = CANDIDATES.index(settings) if settings else None, _with_most_support(known)
    if not totals.all() and round(sum(query.weight for query in known[1])) < FEWEST_FOR_NAMES:
        return Fitted(scorer, Calibration({}, "names"), best_known, settings=chosen)

    tried: list[HeldOutPlant] = []
    if len(totals) >= MIN_SPECIES and is_even:
        lesser = named_folds(sample, by_plant, fit, bare_in, never)
        tried = [plant for fold in lesser for plant in fold.without_bare_species(scorer)]
    elif len(totals) >= MIN_SPECIES:
        tried = [plant for fold in whole for plant in fold.strangers(scorer)]
        tried += dict.fromkeys(query.plant for query in known[1])
    unknown: Queries = {}
    if sum(plant.worth for plant in tried if plant.label is None) >= 1:
        detector, known, unknown = fit_detector(known, tried, bare_in, job.rng)
        scorer = replace(scorer, detector=detector)
    table = tabulate(known, unknown, len(totals))
    # Where a species has no photo, nothing says where it grows.
    places = fit_places(job.notes, known[1], table[1]) if job.by_plant and is_even else None
    rows = np.unique(np.concatenate([fold.rows for fold in folds]))
    return Fitted(scorer, calibration_of(job, rows, table), best_known, places, chosen)


def _fit_photos(
    sample: Sample, plants: Ints, names: Names, settings: Hyperparameters | None
) -> Photographed:
    species, engine = np.flatnonzero(plants), None
    means, name_fits = np.empty((0, names.species.shape[1]), np.float32), np.empty(0, np.float32)
    if len(species):
        own, photos = _photographed(sample), unit_length(sample.vectors)
        means = own.species_means(photos).astype(np.float32)
        fits = [
            log_normalise(names.logits(photos[x])[0])[np.arange(len(x)), sample.labels[x]]
            for x in np.array_split(np.arange(len(own)), 1 + len(own) // LEAVES_AT_ONCE)
        ]
        name_fits = own.species_means(np.concatenate(fits)).astype(np.float32)
        engine = next(fit_default(own, [settings])) if settings else None
    centre = _usual_photo(means, names)
    directions = unit_length(means - centre)
    return Photographed(species, plants[species], centre, directions, name_fits, engine)


def _usual_photo(means: Floats, names: Names) -> Floats:
    """The mean of the species' means, shortened to the part that they share with other species.

    The plain mean would leave a first photographed species with no direction. For that one, the
    names tell how much two species usually share.
    """
    count = len(means)
    total: Floats = means.sum(axis=0)
    if not count:
        return total
    of_names = np.square(names.species.mean(axis=0, dtype=np.float32)).sum()
    shared = (of_names + (total @ total - np.square(means).sum()) / count) / count
    centre: Floats = (
        total / count * np.clip(shared * count**2 / (total @ total), 0, 1 - 0.1 / count)
    )
    return centre.astype(np.float32)


def _photographed(sample: Sample) -> Sample:
    species, labels = np.unique(sample.labels, return_inverse=True)
    return replace(sample, labels=labels, species_count=len(species))


def _unfitted(job: Job, classifier: NamedClassifier) -> Scorer:
    photo, framing = classifier.names.species[:1], np.array([Framing.CLUTTERED])
    weights = dict(unfitted_blend(classifier.read(photo, framing).cues).weights)
    if "own_score" in weights:
        # Here the names give the probabilities their scale.
        weights["own_score"] = np.zeros(len(Framing))
    limits = ALL_FAMILIAR.copy()
    limits[:, 0] = -_NO_PLANT_FROM
    return Scorer(classifier, Blend(weights), limits, replace(job.organs, untagged_photos=True))


def _blends(folds: Sequence[Fold], unfitted: Blend) -> list[Blend]:
    """One that is fitted on all folds, and then one without each."""
    step = thinning(sum(len(fold.part) for fold in folds), folds[0].part.species_count)
    # With the same step through each kind of species, the kinds keep their shares.
    rows = [np.argsort(fold.supports, kind="stable")[::step] for fold in folds]
    parts = [fold.part.subset(own) for fold, own in zip(folds, rows, strict=True)]
    read = [
        x.classifier.read(y.vectors, y.framings).cues for x, y in zip(folds, parts, strict=True)
    ]
    cues = {name: np.concatenate([each[name] for each in read]) for name in unfitted.weights}
    weights = np.concatenate([x.part.held_out_shares[y] for x, y in zip(folds, rows, strict=True)])
    sample, owners = concatenated(parts), np.repeat(np.arange(len(folds)), list(map(len, rows)))

    def without(fold: int) -> Blend:
        kept = owners != fold
        own = {name: values[kept] for name, values in cues.items()}
        return fit_blend(own, sample.framings[kept], sample.labels[kept], weights[kept], unfitted)

    return list(map(without, range(NEVER_HELD_OUT, len(folds))))


def _fusing(
    sample: Sample, plants: Sequence[HeldOutPlant], job: Job
) -> tuple[Callable[[Scorer], Scorer], Queries]:
    """What gives a scorer the small parts that these plants teach, and queries of such scorers."""
    rows: Ints = np.concatenate([plant.rows for plant in plants])
    scores = without_embedding([plant.leaves for plant in plants])
    organs = weighted_organs(plants[0].scorer.organs, sample.subset(rows), scores)
    known = answered_by(draw_queries(plants, job.rng), lambda x: replace(x.scorer, organs=organs))
    correlation = leaf_correlation([query for size in LEAF_GROUPS[1:] for query in known[size]])
    offsets = support_offsets(known[1])

    @cache
    def finished(scorer: Scorer) -> Scorer:
        return replace(scorer, organs=organs, leaf_correlation=correlation, support_offsets=offsets)

    return finished, answered_by(known, lambda plant: finished(plant.scorer))


def _with_most_support(known: Queries) -> list[HeldOutPlant]:
    """Each plant once, as the fold that knew its species best saw it."""
    plants = sorted(dict.fromkeys(x.plant for x in known[1]), key=lambda x: x.kind)
    return list({int(plant.rows[0]): plant for plant in plants}.values())
