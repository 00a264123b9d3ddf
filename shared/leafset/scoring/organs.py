"""The parts of a plant that a model has seen, and how much each one counts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from leafset.arrays import Floats
from leafset.observations.observation import Organ


@dataclass(frozen=True)
class SeenOrgan:
    plants: int
    weight: float = 1.0
    """What its log probabilities are multiplied by before they are fused."""
    tried: bool = True
    """Whether enough held-out plants showed it for the level to speak for it."""


@dataclass(frozen=True, eq=False)
class Organs:
    seen: Mapping[Organ, SeenOrgan]
    """Those that training images were tagged with."""
    untagged_photos: bool = False
    """Some training photos had no tag, and so may have shown any organ."""
    means: Floats | None = None
    """If several organs were seen, each one's mean among the encoder's features."""

    def knows(self, organ: Organ | None) -> bool:
        return organ is None or organ in self.seen or self.untagged_photos

    def is_tried(self, organ: Organ | None) -> bool:
        if organ is not None and organ in self.seen:
            return self.seen[organ].tried or self.untagged_photos
        return self.knows(organ)

    def weight(self, organ: Organ | None) -> float:
        return self.seen[organ].weight if organ is not None and organ in self.seen else 1.0

    def guess(self, vector: Floats) -> Organ | None:
        """What an untagged image seems to show. None if there is nothing to choose from."""
        if self.means is None:
            return None
        distances = np.linalg.norm(self.means - vector[: self.means.shape[1]], axis=1)
        return list(self.seen)[int(np.argmin(distances))]

    @property
    def leaves_only(self) -> bool:
        return not self.untagged_photos and set(self.seen) == {"leaf"}

    @property
    def nouns(self) -> tuple[str, str]:
        """What messages call one image, and several."""
        return ("leaf", "leaves") if self.leaves_only else ("photo", "photos")


LEAVES_ONLY = Organs({"leaf": SeenOrgan(0)})
"""For models of earlier releases, which were meant for leaves."""
