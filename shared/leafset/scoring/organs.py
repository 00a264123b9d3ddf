"""The parts of a plant that a model has seen, and how much each one counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from leafset.arrays import Floats, Ints
from leafset.features.leaf import Framing
from leafset.observations.observation import Organ


@dataclass(frozen=True)
class SeenOrgan:
    plants: int
    weight: Annotated[float, Field(gt=0, lt=10)] = 1.0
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

    def shown(
        self, vectors: Floats, framings: Ints, tags: Sequence[Organ | None]
    ) -> list[Organ | None]:
        """Each image's tag, or what it seems to show if there is anything to choose from."""
        pressed = zip(tags or [None] * len(vectors), framings == Framing.PRESSED, strict=True)
        tags = [tag or ("sheet" if is_pressed else None) for tag, is_pressed in pressed]
        if self.means is None:
            return list(tags)
        encoded, kinds = vectors[:, : self.means.shape[1]], list(self.seen)
        nearest = np.argmin([np.linalg.norm(encoded - mean, axis=1) for mean in self.means], axis=0)
        return [tag or kinds[at] for tag, at in zip(tags, nearest, strict=True)]

    @property
    def leaves_only(self) -> bool:
        return not self.untagged_photos and set(self.seen) == {"leaf"}

    @property
    def nouns(self) -> tuple[str, str]:
        """What messages call one image, and several."""
        return ("leaf", "leaves") if self.leaves_only else ("photo", "photos")
