"""Labelled images, as training is given them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

from leafset.features.leaf import LeafFeatures
from leafset.observations.observation import NO_OBSERVATION, Observation, Organ


class TrainingImage(NamedTuple):
    features: LeafFeatures
    species: str
    plant: str | None
    observation: Observation
    organ: Organ | None

    @property
    def leaves(self) -> tuple[LeafFeatures, ...]:
        return self.features.leaves


@dataclass(frozen=True)
class TrainingLeaves:
    """Sequences with one entry per image. The last two may be empty."""

    features: Sequence[LeafFeatures]
    labels: Sequence[str]
    plant_ids: Sequence[str | None]
    observations: Sequence[Observation] = ()
    organs: Sequence[Organ | None] = ()

    def __iter__(self) -> Iterator[TrainingImage]:
        observations = self.observations or repeat(NO_OBSERVATION)
        given = self.features, self.labels, self.plant_ids, observations
        return map(TrainingImage, *given, self.organs or repeat(None))
