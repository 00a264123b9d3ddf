"""What an extractor keeps of one leaf image."""

from collections.abc import Iterable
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
    second_vector: Vector = field(default_factory=lambda: np.empty(0, np.float32))
    """What a cascade's second encoder made of the leaf, if it was asked."""
    sketch: Sketch | None = None

    @property
    def leaves(self) -> tuple["LeafFeatures", ...]:
        return self.parts or (self,)

    @property
    def marked_in_clutter(self) -> bool:
        return self.background == "cluttered" and self.framing == Framing.LEAF

    def seen_once(self, positions: Iterable[int] | None = None) -> tuple[int, ...]:
        """Those of its leaves, or of all, that a cascade's second encoder has not seen."""
        among = range(len(self.leaves)) if positions is None else positions
        return tuple(at for at in among if not len(self.leaves[at].second_vector))

    def to_bytes(self) -> bytes:
        return to_record(self, "vector", "second_vector")

    @classmethod
    def from_bytes(cls, data: bytes) -> "LeafFeatures":
        return from_record(cls, data, "vector", "second_vector")
