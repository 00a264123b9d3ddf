"""Labelled leaves with a model's evidence, which is found once and scored at any level."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from leafset.datasets.collection import Leaf
from leafset.errors import DatasetError
from leafset.evaluation.training_images import TrainingImages
from leafset.features.leaf import LeafFeatures
from leafset.model.model import Model
from leafset.names.parsing import Synonyms
from leafset.names.resolver import Resolver
from leafset.observations.observation import NO_OBSERVATION, Observation, combined
from leafset.options import Background
from leafset.results.result import Notice
from leafset.scoring.evidence import Evidence
from leafset.wording import counted, listed
from leafset.workflows.progress import Progress, quietly
from leafset.workflows.weighing import extract_leaves, weigh


@dataclass(frozen=True)
class Case:
    """A leaf, or a plant's leaves. With no `evidence` it has failed, and `failures` say why."""

    species: str
    """As the model spells it, if it has such a class."""
    classes: tuple[str, ...]
    """The model's answers that would be right. None would, for a species that it lacks."""
    plant: str | int
    """The plant's id, or a number of its own for a leaf that has none."""
    evidence: tuple[Evidence, ...]
    view: str | None = None
    photographer: str | None = None
    leaves: tuple[Leaf, ...] = ()
    failures: tuple[Notice, ...] = ()
    observation: Observation = NO_OBSERVATION
    was_trained_on: bool = False

    @property
    def known(self) -> bool:
        return bool(self.classes)


def weigh_cases(
    model: Model,
    leaves: Sequence[Leaf],
    background: Background = "auto",
    *,
    synonyms: Synonyms | None = None,
    progress: Progress = quietly,
) -> list[Case]:
    """One case per labelled leaf, through the feature cache."""
    resolver = Resolver(model.species, synonyms)
    extracted = extract_leaves(
        model.spec, leaves, background, cached=True, doubts=model.doubts, progress=progress
    )
    training = TrainingImages(model.sample) if model.sample else None
    cases = []
    for number, (leaf, item) in enumerate(zip(leaves, extracted, strict=True)):
        weighed, meaning = weigh(model, leaf.path, item), resolver.resolve(leaf.species or "")
        was_trained_on = False
        if training and weighed.evidence and isinstance(item, LeafFeatures):
            was_trained_on = training.hold(item, weighed.evidence)
        cases.append(
            Case(
                species=meaning.species or meaning.name.canonical,
                classes=meaning.classes,
                plant=leaf.plant_id or number,
                evidence=() if weighed.evidence is None else (weighed.evidence.tagged(leaf.organ),),
                view=(leaf.field("view") or "").lower() or None,
                photographer=leaf.field("photographer"),
                leaves=(leaf,),
                failures=(weighed.outcome.error,) if weighed.outcome.error else (),
                observation=leaf.observation,
                was_trained_on=was_trained_on,
            )
        )
    return cases


def new_cases(cases: Sequence[Case]) -> list[Case]:
    """Without training images and the other images of their plants, which flatter a model."""
    trained = {(case.plant, case.species) for case in cases if case.was_trained_on}
    return [case for case in cases if (case.plant, case.species) not in trained]


def check_some_are_new(cases: Sequence[Case]) -> None:
    """Raises DatasetError."""
    if any(x.was_trained_on for x in cases) and not any(x.evidence for x in new_cases(cases)):
        raise DatasetError(
            "no_new_images",
            "the model was trained on all of these images or their plants, so they cannot test "
            "it; evaluate on other plants, or train with a holdout",
        )


def training_images_warning(cases: Sequence[Case]) -> Notice | None:
    trained = [leaf.path for case in cases if case.was_trained_on for leaf in case.leaves]
    if not trained:
        return None
    message = f"left out {counted(len(trained), 'image')} that the model was trained on"
    if others := len(cases) - len(new_cases(cases)) - len(trained):
        message += f", and {others:,} more of the same plants"
    return Notice("training_images", f"{message}: {listed(trained)}")


def whole_plants(cases: Iterable[Case]) -> list[Case]:
    """One case per plant. An id under two species is two plants."""
    plants: dict[tuple[str | int, str], list[Case]] = {}
    for case in cases:
        plants.setdefault((case.plant, case.species), []).append(case)
    return [
        Case(
            species=parts[0].species,
            classes=parts[0].classes,
            plant=parts[0].plant,
            evidence=tuple(evidence for part in parts for evidence in part.evidence),
            photographer=parts[0].photographer,
            leaves=tuple(leaf for part in parts for leaf in part.leaves),
            failures=tuple(failure for part in parts for failure in part.failures),
            observation=combined(part.observation for part in parts),
        )
        for parts in plants.values()
    ]
