"""From labelled feature vectors to a calibrated model."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from leafset.arrays import Flags, Floats, Ints, log_normalise
from leafset.errors import DatasetError
from leafset.features.leaf import Framing, LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.model.calibration import Calibration
from leafset.model.classifier import FAMILIARITY_MEASURES, Classifier, scenes
from leafset.model.file import with_id
from leafset.model.model import Model
from leafset.model.species import Species
from leafset.training.blend import UNFITTED_BLEND
from leafset.training.calibrate import (
    calibrate,
    familiarity_thresholds,
    is_tried,
    typical_set_size,
)
from leafset.training.crossfit import CrossFit, cross_fit
from leafset.training.recipes import Settings, candidates_for, fit_default, fit_paper
from leafset.training.sample import NEVER_HELD_OUT, Sample, folds_by_plant

# The paper recipe calibrates nothing, so it can do with fewer.
_FOLDS = {"default": 6, "paper": 3}
# Settings are compared on the first folds alone, if these hold as many leaves.
_LEAVES_TO_CHOOSE_BY = 4000

_NOT_CALIBRATED = Calibration({}, by_plant=False, leaf_correlation=1.0)


@dataclass(frozen=True)
class TrainingLeaves:
    """Three sequences with one entry per leaf. A leaf without a plant id is a plant of its own."""

    features: Sequence[LeafFeatures]
    labels: Sequence[str]
    plant_ids: Sequence[str | None]


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    held_out: Floats
    """Each leaf's probabilities, (n, S), from a fit without its plant; NaN if there was none."""
    strictness: Floats
    """Each leaf's, (n,), to cut its set with."""


@dataclass(frozen=True, eq=False)
class _Outcome:
    classifier: Classifier
    blend: Floats | None
    calibration: Calibration
    cross_fit: CrossFit | None = None
    log_probabilities: Floats | None = None


_Progress = Callable[[int, int], None] | None
_Counted = Callable[[Iterable[Classifier]], Iterator[Classifier]]


def fit_model(
    leaves: TrainingLeaves,
    spec: ExtractorSpec,
    species: Mapping[str, Species],
    *,
    seed: int = 0,
    description: str = "",
    credit: str = "",
    pictures: Mapping[str, tuple[bytes, ...]] | None = None,
    progress: _Progress = None,
) -> Fit:
    """`species` holds what is known about each label. `progress` gets steps done and in all."""
    names = sorted(set(leaves.labels))
    if len(names) < 2:
        raise DatasetError(
            "too_few_species", f"training needs at least two species, and found {len(names)}"
        )
    whole = _sample(leaves, names)
    has_ids = 2 * sum(map(bool, leaves.plant_ids)) >= len(whole)
    by_plant = has_ids and bool(whole.plants_per_species.max() > 1)
    sample = whole if whole.plants_per_species.max() > 1 else whole.one_plant_per_leaf()
    rng = np.random.default_rng(seed)
    folds = folds_by_plant(sample, _FOLDS[spec.recipe], rng)

    # A fold per core is quicker than BLAS's own threads, and rounds alike on any number of cores.
    with threadpool_limits(1):
        if spec.recipe == "default":
            marked = np.array([leaf.marked_in_clutter for leaf in leaves.features])
            outcome = _default_recipe(
                sample, folds, rng, progress, by_plant=by_plant, marked=marked
            )
        else:
            outcome = _paper_recipe(sample, folds, int(rng.integers(2**32)), progress)

    held_out = np.full((len(sample), len(names)), np.nan, np.float32)
    if outcome.cross_fit is not None and outcome.log_probabilities is not None:
        held_out[outcome.cross_fit.rows] = np.exp(outcome.log_probabilities)
    counts = zip(names, whole.plants_per_species, np.bincount(whole.labels), strict=True)
    model = Model(
        spec=spec,
        species=tuple(
            replace(species.get(name, Species(name)), name=name, plants=int(n), leaves=int(m))
            for name, n, m in counts
        ),
        classifier=outcome.classifier,
        blend=outcome.blend,
        familiar_above=_familiar_above(outcome.cross_fit),
        calibration=outcome.calibration,
        description=description,
        credit=credit,
        pictures={name: shown for name, shown in (pictures or {}).items() if name in names},
    )
    return Fit(
        with_id(model), held_out, np.take(model.calibration.strictness, scenes(sample.framings))
    )


def estimate_fit_seconds(leaves: int, species: int) -> float:
    """A rough figure for two cores: the SVMs' work grows with leaves times nodes."""
    return 2 + species * (7e-5 * min(leaves, _LEAVES_TO_CHOOSE_BY) + 5e-6 * leaves)


def _default_recipe(
    sample: Sample,
    folds: Ints,
    rng: np.random.Generator,
    progress: _Progress,
    *,
    by_plant: bool,
    marked: Flags,
) -> _Outcome:
    classifier, chosen = _fit_best_candidate(sample, folds, progress)
    if chosen is None:
        return _Outcome(classifier, UNFITTED_BLEND, _NOT_CALIBRATED)
    blind = chosen.blindly_blended()
    framings, shares = chosen.sample.framings, chosen.sample.plant_shares
    calibration = replace(
        calibrate(chosen.plants(blind), rng, by_plant=by_plant),
        untried=tuple(kind for kind in Framing if not is_tried(framings == kind, shares)),
        marks_tried=is_tried(marked[chosen.rows], shares),
    )
    return _Outcome(classifier, chosen.fit_blend(), calibration, chosen, blind)


def _fit_best_candidate(
    sample: Sample, folds: Ints, progress: _Progress
) -> tuple[Classifier, CrossFit | None]:
    candidates, count = candidates_for(sample.species_count), int(folds.max() + 1)
    sizes = np.bincount(folds[folds != NEVER_HELD_OUT])
    trials = min(int(np.searchsorted(np.cumsum(sizes), _LEAVES_TO_CHOOSE_BY)) + 1, count)
    counted = _counter(trials * len(candidates) + count * (trials < count) + 1, progress)

    def fits_of(tried: Sequence[Settings], among: Ints) -> list[CrossFit]:
        return cross_fit(sample, among, lambda rest: counted(fit_default(rest, tried)))

    fits = fits_of(candidates, np.where(folds < trials, folds, NEVER_HELD_OUT))
    best = min(range(len(fits)), key=lambda index: _merit(fits[index]), default=0)
    if trials < count:
        fits.clear()
    fits = fits[best : best + 1] or fits_of([candidates[best]], folds)
    (classifier,) = counted(fit_default(sample, [candidates[best]]))
    return classifier, next(iter(fits), None)


def _paper_recipe(sample: Sample, folds: Ints, seed: int, progress: _Progress) -> _Outcome:
    """Cross-fitted only to learn what a familiar leaf looks like, and for the label audit."""
    counted = _counter(int(folds.max()) + 2, progress)
    fits = cross_fit(sample, folds, lambda rest: counted([fit_paper(rest, seed)]))
    (classifier,) = counted([fit_paper(sample, seed)])
    if not fits:
        return _Outcome(classifier, None, _NOT_CALIBRATED)
    blind = log_normalise(fits[0].reading.log_likelihood)
    return _Outcome(classifier, None, _NOT_CALIBRATED, fits[0], blind)


def _merit(fit: CrossFit) -> float:
    """Lower is better: the size of held-out sets, with the log loss to part sets of one species."""
    log_probabilities = fit.blended(fit.fit_blend())
    labels, weights = fit.sample.labels, fit.sample.plant_shares
    log_loss = -np.average(log_probabilities[np.arange(len(labels)), labels], weights=weights)
    return float(np.log(typical_set_size(log_probabilities, labels, weights)) + log_loss)


def _familiar_above(fit: CrossFit | None) -> Floats:
    if fit is None:
        nothing = np.empty((0, len(FAMILIARITY_MEASURES)))
        return familiarity_thresholds(nothing, np.empty(0, np.intp), np.empty(0))
    sample = fit.sample
    return familiarity_thresholds(fit.reading.familiarity, sample.framings, sample.plant_shares)


def _sample(leaves: TrainingLeaves, names: Sequence[str]) -> Sample:
    indices = {name: index for index, name in enumerate(names)}
    plants: dict[tuple[str, str | int], int] = {}
    keys = (
        (label, plant_id or row)
        for row, (label, plant_id) in enumerate(zip(leaves.labels, leaves.plant_ids, strict=True))
    )
    return Sample(
        vectors=np.stack([leaf.vector for leaf in leaves.features], dtype=np.float32),
        framings=np.array([leaf.framing for leaf in leaves.features]),
        labels=np.array([indices[label] for label in leaves.labels]),
        plants=np.array([plants.setdefault(key, len(plants)) for key in keys]),
        species_count=len(names),
    )


def _counter(total: int, progress: _Progress) -> _Counted:
    steps, lock = iter(range(1, total + 1)), threading.Lock()

    def counted(classifiers: Iterable[Classifier]) -> Iterator[Classifier]:
        for classifier in classifiers:
            if progress:
                with lock:
                    progress(next(steps), total)
            yield classifier

    return counted
