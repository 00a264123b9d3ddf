"""From labelled feature vectors to a calibrated model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from leafset.arrays import Floats
from leafset.errors import DatasetError
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.model.classifier import FAMILIARITY_MEASURES, scenes
from leafset.model.file import with_id
from leafset.model.model import Model
from leafset.model.species import Species
from leafset.training.calibrate import (
    familiarity_thresholds,
)
from leafset.training.crossfit import CrossFit
from leafset.training.recipes import Job
from leafset.training.recipes.default import LEAVES_TO_CHOOSE_BY, fit_default_recipe
from leafset.training.recipes.paper import fit_paper_recipe
from leafset.training.sample import Sample

_RECIPES = {"default": fit_default_recipe, "paper": fit_paper_recipe}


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
    threshold_offsets: Floats
    """Each leaf's, (n,), to cut its set with."""


def fit_model(
    leaves: TrainingLeaves,
    spec: ExtractorSpec,
    species: Mapping[str, Species],
    *,
    seed: int = 0,
    description: str = "",
    credit: str = "",
    pictures: Mapping[str, tuple[bytes, ...]] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Fit:
    """`species` holds what is known about each label. `progress` gets steps done and in all."""
    names = sorted(set(leaves.labels))
    if len(names) < 2:
        raise DatasetError(
            "too_few_species", f"training needs at least two species, and found {len(names)}"
        )
    whole = _sample(leaves, names, spec)
    has_ids = 2 * sum(map(bool, leaves.plant_ids)) >= len(whole)
    by_plant = has_ids and bool(whole.plants_per_species.max() > 1)
    sample = whole if whole.plants_per_species.max() > 1 else whole.one_plant_per_leaf()
    marked = np.array([leaf.marked_in_clutter for leaf in leaves.features])
    job = Job(sample, by_plant, marked, np.random.default_rng(seed), progress)
    # A fold per core is quicker than BLAS's own threads, and rounds alike on any number of cores.
    with threadpool_limits(1):
        outcome = _RECIPES[spec.recipe](job)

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
        recipe=outcome.recipe,
        familiar_above=_familiar_above(outcome.cross_fit),
        open_set=outcome.open_set,
        description=description,
        credit=credit,
        pictures={name: shown for name, shown in (pictures or {}).items() if name in names},
    )
    return Fit(
        with_id(model),
        held_out,
        np.take(model.calibration.threshold_offsets, scenes(sample.framings)),
    )


def estimate_fit_seconds(leaves: int, species: int) -> float:
    """A rough figure for two cores: the SVMs' work grows with leaves times nodes."""
    return 3 + species * (8e-5 * min(leaves, LEAVES_TO_CHOOSE_BY) + 8e-6 * leaves)


def _familiar_above(fit: CrossFit | None) -> Floats:
    if fit is None:
        nothing = np.empty((0, len(FAMILIARITY_MEASURES)))
        return familiarity_thresholds(nothing, np.empty(0, np.intp), np.empty(0))
    return fit.familiar_above


def _sample(leaves: TrainingLeaves, names: Sequence[str], spec: ExtractorSpec) -> Sample:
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
        encoder_dimensions=spec.encoder_dimensions,
    )
