"""Metrics as the level, or the number of leaves, changes."""

import random
from collections.abc import Sequence
from dataclasses import replace

from leafset.evaluation.cases import Case
from leafset.evaluation.metrics import Metrics, summarise
from leafset.evaluation.trials import run_trials
from leafset.model.model import Model
from leafset.options import Options

LEVELS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)
_MOST_LEAVES = 5
_DRAWS = 5


def by_level(model: Model, cases: Sequence[Case], options: Options) -> dict[float, Metrics]:
    return {
        level: summarise(run_trials(model, cases, options.changed(confidence=level)))
        for level in LEVELS
    }


def by_leaf_count(model: Model, plants: Sequence[Case], options: Options) -> dict[int, Metrics]:
    """The same plants with 1, 2, ... random leaves each, up to what half of the plants have."""
    plants = [plant for plant in plants if plant.known and len(plant.evidence) > 1]
    if not plants:
        return {}
    most = min(sorted(len(plant.evidence) for plant in plants)[len(plants) // 2], _MOST_LEAVES)
    rng = random.Random(0)
    draws = [
        (plant, rng.sample(plant.evidence, most))
        for plant in plants
        if len(plant.evidence) >= most
        for _ in range(_DRAWS)
    ]

    def with_leaves(count: int) -> Metrics:
        cases = [replace(plant, evidence=tuple(leaves[:count])) for plant, leaves in draws]
        return summarise(run_trials(model, cases, options))

    return {count: with_leaves(count) for count in range(1, most + 1)}
