"""What one leaf says about each species. A plant's set can be cut again from this alone."""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np

from leafset.features.leaf import LeafFeatures
from leafset.features.sketch import Sketch
from leafset.observations.observation import Organ
from leafset.results.result import Notice
from leafset.serialising import Vector, from_record, to_record


def fingerprint(features: LeafFeatures) -> str:
    return hashlib.sha256(features.vector.tobytes()).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Evidence:
    log_probabilities: Vector
    """Over the model's species, (S,)."""
    fingerprint: str
    """A hash of the leaf's features: equal for the same image sent twice."""
    unfamiliar: bool = False
    warnings: tuple[Notice, ...] = ()
    threshold_offset: float = 0
    """Of the leaf's scene: see `Scorer.threshold_offsets`."""
    scene: int = 0
    """1 for a cluttered photo."""
    novelty: float | None = None
    """The log likelihood ratio of an unknown species, if the model can tell."""
    embedded: Vector = field(default_factory=lambda: np.empty(0, np.float32))
    """With a novelty, the leaf in the SVMs' space, where a plant's leaves are averaged."""
    organ: Organ | None = None
    """What the model takes the image to show, until a tag says."""
    untried_crowd: bool = False
    """It shows a heap of leaves or a whole plant, and the model was not trained on such."""
    parts: tuple["Evidence", ...] = ()
    """The leaves of a page, which count in its place."""
    sketch: Sketch | None = None

    @property
    def leaves(self) -> tuple["Evidence", ...]:
        return self.parts or (self,)

    def tagged(self, organ: Organ | None) -> "Evidence":
        if organ is None:
            return self
        return replace(self, organ=organ, parts=tuple(part.tagged(organ) for part in self.parts))

    def to_bytes(self) -> bytes:
        return to_record(self, "log_probabilities", "embedded")

    @classmethod
    def from_bytes(cls, data: bytes) -> "Evidence":
        return from_record(cls, data, "log_probabilities", "embedded")
