"""From plants to their outcomes, as a stream."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from leafset.datasets.collection import Plant
from leafset.model.model import Model
from leafset.name_check import check_name, label_warnings
from leafset.names import Synonyms
from leafset.options import DEFAULT_CONFIDENCE, Background, Method
from leafset.outcome import PlantOutcome
from leafset.results import Notice
from leafset.workflows.progress import Progress, quietly
from leafset.workflows.weighing import WeighedLeaf, extract_leaves, weigh


def identify_plants(
    model: Model,
    plants: Sequence[Plant],
    confidence: float = DEFAULT_CONFIDENCE,
    method: Method = "ranked",
    background: Background = "auto",
    *,
    synonyms: Synonyms | None = None,
    progress: Progress = quietly,
) -> Iterator[PlantOutcome]:
    """One outcome per plant, in order, each as soon as its leaves are read."""
    leaves = [leaf for plant in plants for leaf in plant.leaves]
    extracted = extract_leaves(model.spec, leaves, background, progress=progress)
    for plant in plants:
        weighed = [weigh(model, leaf.path, next(extracted)) for leaf in plant.leaves]
        outcome = conclude_plant(model, weighed, confidence, method, plant.labels, synonyms)
        yield replace(outcome, plant_id=plant.plant_id, columns=plant.columns)


def conclude_plant(
    model: Model,
    leaves: Sequence[WeighedLeaf],
    confidence: float,
    method: Method,
    labels: Sequence[str] = (),
    synonyms: Synonyms | None = None,
) -> PlantOutcome:
    """A plant goes on without its failed leaves, and fails only if they all do."""
    errors = [leaf.outcome.error for leaf in leaves if leaf.outcome.error]
    evidence = [leaf.evidence for leaf in leaves if leaf.evidence is not None]
    if not evidence:
        error = Notice(errors[0].code, "; ".join(error.message for error in errors))
        return PlantOutcome(None, tuple(leaf.outcome for leaf in leaves), error=error)

    conclusion = model.conclude(evidence, confidence, method)
    warnings = [Notice("leaf_failed", f"left out {error.message}") for error in errors]
    warnings += label_warnings(labels, synonyms)
    used = iter(conclusion.used)
    return PlantOutcome(
        None,
        tuple(
            replace(leaf.outcome, used=leaf.evidence is not None and next(used)) for leaf in leaves
        ),
        replace(conclusion.result, warnings=(*conclusion.result.warnings, *warnings)),
        name_check=check_name(labels[0], model, conclusion, synonyms) if labels else None,
    )
