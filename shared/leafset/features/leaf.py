"""What an extractor keeps of one leaf image."""

from dataclasses import dataclass
from enum import IntEnum

from leafset.marks import Landmarks, Point
from leafset.options import Scene
from leafset.results import Notice
from leafset.serialising import Vector, from_record, to_record


class Framing(IntEnum):
    """What a vector describes. Each framing shifts the features in its own way."""

    LEAF = 0
    """A leaf apart from its surroundings."""
    WHOLE_PLAIN = 1
    """A whole picture with a plain background that is very small or has a doubtful mask."""
    CLUTTERED = 2
    """A whole photo."""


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

    @property
    def marked_in_clutter(self) -> bool:
        return self.background == "cluttered" and self.framing == Framing.LEAF

    def to_bytes(self) -> bytes:
        return to_record(self, "vector")

    @classmethod
    def from_bytes(cls, data: bytes) -> "LeafFeatures":
        return from_record(cls, data, "vector")
