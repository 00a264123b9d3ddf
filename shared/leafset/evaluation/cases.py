"""Labelled leaves with a model's evidence, which is found once and scored at any level."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from leafset.arrays import Floats
from leafset.datasets.collection import Leaf
from leafset.errors import DatasetError
from leafset.features.leaf import LeafFeatures
from leafset.model.carried import CarriedSample
from leafset.observations.observation import NO_OBSERVATION, Observation, combined
from leafset.results.result import Notice
from leafset.scoring.evidence import Evidence
from leafset.wording import counted, listed

# Distances are root mean squares, in each feature's standard deviations. Rounding leaves a
# carried leaf 0.05 from itself, and no two of ImageCLEF's training plants come within 0.37.
_SURELY_SAME = 0.1
_FURTHEST_COPY = 0.3
# Where all leaves of a species look alike, a copy must also stand out from the next nearest.
_SHARE_OF_NEXT = 0.6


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
    """Or calibrated on."""

    @property
    def known(self) -> bool:
        return bool(self.classes)


def new_cases(cases: Sequence[Case]) -> list[Case]:
    """Without training images and the other images of their plants, which flatter a model."""
    trained = {(case.plant, case.species) for case in cases if case.was_trained_on}
    return [case for case in cases if (case.plant, case.species) not in trained]


def check_some_are_new(cases: Sequence[Case]) -> None:
    """Raises DatasetError."""
    if any(x.was_trained_on for x in cases) and not any(x.evidence for x in new_cases(cases)):
        raise DatasetError(
            "no_new_images",
            "the model was trained on all of these images or their plants, or calibrated on them, "
            "so they cannot test it; evaluate on other plants, or train with a holdout",
        )


def training_images_warning(cases: Sequence[Case]) -> Notice | None:
    trained = [leaf.path for case in cases if case.was_trained_on for leaf in case.leaves]
    if not trained:
        return None
    images = counted(len(trained), "image")
    message = f"left out {images} that the model was trained or calibrated on"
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


class TrainingImages:
    """Equal files are always known. A resized or recompressed copy is, if it changed little."""

    def __init__(self, sample: CarriedSample) -> None:
        self._sample = sample
        self._vectors = sample.vectors()
        self._deviations = self._vectors.std(axis=0)

    def hold(self, features: LeafFeatures, evidence: Evidence) -> bool:
        return self._sample.holds(features) or any(
            self._is_copy(leaf.vector, int(np.argmax(weighed.log_probabilities)))
            for leaf, weighed in zip(features.leaves, evidence.leaves, strict=True)
        )

    def _is_copy(self, vector: Floats, first_species: int) -> bool:
        """A model takes its training image for its own species, so no other is searched."""
        deviations = self._deviations[: len(vector)]
        compared = np.flatnonzero((deviations > 0) & ~np.isnan(vector))
        known = self._vectors[self._sample.notes["label"] == first_species][:, compared]
        if not known.size:
            return False
        steps = (known - vector[compared]) / deviations[compared]
        nearest, *others = np.sort(np.sqrt(np.mean(steps**2, axis=1)))
        if not others:
            return bool(nearest < _SURELY_SAME)
        return bool(nearest < min(_FURTHEST_COPY, _SHARE_OF_NEXT * others[0]))
