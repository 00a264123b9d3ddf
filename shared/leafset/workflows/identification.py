"""From plants to their outcomes, as a stream."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from leafset.datasets.collection import Plant
from leafset.model.model import Model
from leafset.names.parsing import Synonyms
from leafset.options import DEFAULT_OPTIONS, Options
from leafset.results.outcome import PlantOutcome
from leafset.workflows.conclusion import conclude_plant, label_warnings
from leafset.workflows.progress import Progress, quietly
from leafset.workflows.weighing import extract_leaves, weigh


def identify_plants(
    model: Model,
    plants: Sequence[Plant],
    options: Options = DEFAULT_OPTIONS,
    *,
    synonyms: Synonyms | None = None,
    progress: Progress = quietly,
) -> Iterator[PlantOutcome]:
    """One outcome per plant, in order, each as soon as its leaves are read."""
    leaves = [leaf for plant in plants for leaf in plant.leaves]
    extracted = extract_leaves(
        model.spec, leaves, options.background, doubts=model.doubts, progress=progress
    )
    for plant in plants:
        weighed = [weigh(model, leaf.path, next(extracted), leaf.organ) for leaf in plant.leaves]
        warnings = label_warnings(plant.labels, synonyms)
        outcome = conclude_plant(
            model, weighed, options, plant.species, warnings, synonyms, plant.observation
        )
        yield replace(outcome, plant_id=plant.plant_id, label=plant.species, columns=plant.columns)
