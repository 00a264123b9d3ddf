"""Extends a model with named plants, and keeps some of them back to compare the two models on."""

import random
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from leafset.arrays import Ints
from leafset.evaluation.comparison import DEFAULT_HOLDOUT, Comparison, NamedPlant, compare_models
from leafset.features.leaf import LeafFeatures
from leafset.model.model import Model
from leafset.model.sources import Source
from leafset.names.parsing import Synonyms
from leafset.names.species import Species
from leafset.results.result import Notice
from leafset.training.fit import TrainingLeaves, fit_model
from leafset.training.pool import Base, pool_leaves
from leafset.workflows.progress import Progress, quietly

# With fewer, a species is worth more to the model than to the comparison.
_FEWEST_TO_LEARN_FROM = 3
# More would narrow the intervals by little.
_MOST_HELD_OUT = 500


@dataclass(frozen=True)
class LearningPlan:
    """Plants by their ids. Records that may be of one plant are all taught, or all held out."""

    base: Model
    taught: Mapping[str, NamedPlant]
    held_out: Mapping[str, NamedPlant]
    tested: Sequence[NamedPlant]
    """One record of each plant that is held out, as a second would be no independent test."""
    forget: Sequence[LeafFeatures]
    """Images that the base learned, and that are to count no longer."""


def plan_learning(
    base: Model,
    plants: Mapping[str, NamedPlant],
    holdout: float = DEFAULT_HOLDOUT,
    *,
    learned: Collection[str] = (),
    forget: Sequence[LeafFeatures] = (),
) -> LearningPlan:
    """`learned` are the ids of plants that the base was fitted on, perhaps by other images."""
    groups, support = unseen_plants(base, plants, learned)
    unseen: dict[str, list[list[str]]] = defaultdict(list)
    for group in groups:
        unseen[plants[group[0]].species].append(group)
    held = _choose(unseen, support, holdout)
    held_ids = {plant_id for group in held for plant_id in group}
    return LearningPlan(
        base,
        {plant_id: plant for plant_id, plant in plants.items() if plant_id not in held_ids},
        {plant_id: plant for plant_id, plant in plants.items() if plant_id in held_ids},
        [plants[group[0]] for group in held],
        forget,
    )


def learn(
    plan: LearningPlan,
    *,
    species: Mapping[str, Species] | None = None,
    description: str = "",
    pictures: Mapping[str, Sequence[tuple[bytes, Source | None]]] | None = None,
    outlines: Mapping[str, Ints] | None = None,
    sources: Sequence[Source] = (),
    synonyms: Synonyms | None = None,
    progress: Progress = quietly,
) -> tuple[Model, Comparison]:
    """The model is not fitted again on the held-out plants, so it is the one that was compared."""
    progress("Fitting", 0, 1)
    shown = (pictures or {}).items()
    model = fit_model(
        _training_leaves(plan.taught),
        plan.base.spec,
        species or {},
        description=description,
        pictures={name: tuple(jpeg for jpeg, _ in own) for name, own in shown},
        picture_credits={name: tuple(source for _, source in own) for name, own in shown},
        outlines=outlines,
        sources=sources,
        base=plan.base,
        forget=plan.forget,
        progress=partial(progress, "Fitting"),
        reading_progress=partial(progress, "Reading names"),
    ).model
    progress("Comparing", 0, 1)
    return model, compare_models(plan.base, model, plan.tested, synonyms)


def lost_calibration(base: Model | None) -> list[Notice]:
    """Checked plants were scored by the base, so they say nothing of a model that extends it."""
    if not (base and (checked := base.calibration.checked)):
        return []
    message = (
        f"the base was calibrated on {checked.source}, but the new model's level rests on its "
        "training plants; calibrate it again, on checked plants that it has not learned"
    )
    return [Notice("calibration_lost", message)]


def unseen_plants(
    base: Model,
    plants: Mapping[str, NamedPlant],
    learned: Collection[str],
    *,
    trust_ids: bool = False,
) -> tuple[list[list[str]], dict[str, int]]:
    """The ids that may be of one plant, unless the base has it too; and each species' plants."""
    leaves = _training_leaves(plants)
    pool = pool_leaves(leaves, Base(base) if base.sample else None, trust_ids=trust_ids)
    given, carried = np.split(pool.notes["plant"], [len(pool.images)])
    groups: dict[int, dict[str, None]] = defaultdict(dict)
    new = ~np.isin(given, carried)
    for group, image in zip(given[new].tolist(), pool.images[new].tolist(), strict=True):
        groups[group][str(leaves.plant_ids[image])] = None
    first_leaves = np.unique(pool.notes["plant"], return_index=True)[1]
    support = np.bincount(pool.notes["label"][first_leaves], minlength=len(pool.names))
    unseen = [
        list(group)
        for group in groups.values()
        if not any(each in learned or _was_fitted_on(base, plants[each]) for each in group)
    ]
    return unseen, dict(zip(pool.names, support.tolist(), strict=True))


def _was_fitted_on(base: Model, plant: NamedPlant) -> bool:
    sample = base.sample
    return sample is not None and any(sample.holds(photo.features) for photo in plant.photos)


def _choose(
    groups: Mapping[str, list[list[str]]], support: Mapping[str, int], share: float
) -> list[list[str]]:
    """That share of each species' groups, as far as the species can spare them."""
    rng = random.Random(0)
    share = min(share, _MOST_HELD_OUT / max(1, sum(map(len, groups.values()))))
    chosen: list[list[str]] = []
    owed = 0.0
    for species in sorted(groups):
        if (spare := min(len(groups[species]), support[species] - _FEWEST_TO_LEARN_FROM)) > 0:
            # Rounding is carried to the next species, or those with few plants would give none.
            owed += share * len(groups[species])
            count = min(round(owed), spare)
            owed = min(owed - count, 0.5)
            chosen += rng.sample(groups[species], count)
    return chosen


def _training_leaves(plants: Mapping[str, NamedPlant]) -> TrainingLeaves:
    images = [(each, plant, photo) for each, plant in plants.items() for photo in plant.photos]
    return TrainingLeaves(
        [photo.kept for *_, photo in images],
        [plant.species for _, plant, _ in images],
        [plant_id for plant_id, *_ in images],
        [plant.observation for _, plant, _ in images],
        [photo.organ for *_, photo in images],
    )
