"""What an extractor keeps of one leaf image."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from leafset.features.sketch import Sketch
from leafset.observations.marks import Landmarks, Point
from leafset.options import Scene
from leafset.results.result import Notice
from leafset.serialising import Vector, from_record, to_record


class Framing(IntEnum):
    """What a vector describes. Each framing shifts the features in its own way."""

    LEAF = 0
    """A leaf apart from its surroundings."""
    WHOLE_PLAIN = 1
    """A whole picture with a plain background that is very small or has a doubtful mask."""
    CLUTTERED = 2
    """A whole photo."""
    PRESSED = 3
    """The plant on a herbarium sheet, without all else that lies there."""


@dataclass(frozen=True, eq=False)
class LeafFeatures:
    """A feature vector, shape (D,), and what was seen on the way to it.

    A feature that this image could not give is NaN.
    """

    vector: Vector
    background: Scene
    outline: tuple[Point, ...] | None = None
    landmarks: Landmarks | None = None
    warnings: tuple[Notice, ...] = ()
    framing: Framing = Framing.LEAF
    parts: tuple["LeafFeatures", ...] = ()
    """The separate leaves of a page in reading order, if it has several.

    Their points are fractions of the whole page. The page's own vector is its largest leaf's.
    """
    crowded: bool = False
    """Leaves that overlap, or a whole plant, were encoded as one shape."""
    leaves_counted: bool = False
    """False for what an earlier release stored, which may be just one leaf of a page."""
    second_vector: Vector = field(default_factory=lambda: np.empty(0, np.float32))
    """What a cascade's second encoder made of the leaf, if it was asked."""
    sketch: Sketch | None = None

    @property
    def leaves(self) -> tuple["LeafFeatures", ...]:
        return self.parts or (self,)

    @property
    def marked_in_clutter(self) -> bool:
        return self.background == "cluttered" and self.framing == Framing.LEAF

    def to_bytes(self) -> bytes:
        return to_record(self, "vector", "second_vector")

    @classmethod
    def from_bytes(cls, data: bytes) -> "LeafFeatures":
        return from_record(cls, data, "vector", "second_vector")


Doubts = Callable[[LeafFeatures], bool]
"""Whether a cascade's second encoder is to see a leaf, judged by the first one's features."""


def always(leaf: LeafFeatures) -> bool:
    """The `Doubts` of training, which needs both encoders' features of every leaf."""
    return True


def awaits_second_look(image: LeafFeatures, doubts: Doubts) -> bool:
    return any(not len(leaf.second_vector) and doubts(leaf) for leaf in image.leaves)
