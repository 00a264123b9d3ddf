"""What an extractor keeps of one leaf image."""

import json
from dataclasses import asdict, dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from leafset.marks import Landmarks, Point
from leafset.options import Scene
from leafset.results import Notice


class Framing(IntEnum):
    """What a vector describes. Each framing shifts the features in its own way."""

    LEAF = 0
    """A leaf apart from its surroundings."""
    PLAIN_FRAME = 1
    """A whole picture with a plain background that is very small or has a doubtful mask."""
    CLUTTERED = 2
    """A whole photo."""


@dataclass(frozen=True, eq=False)
class LeafFeatures:
    """A feature vector, shape (D,), and what was seen on the way to it.

    A feature that this image could not give is NaN.
    """

    vector: NDArray[np.float32]
    background: Scene
    outline: tuple[Point, ...] | None = None
    landmarks: Landmarks | None = None
    warnings: tuple[Notice, ...] = ()
    framing: Framing = Framing.LEAF

    @property
    def marked_in_clutter(self) -> bool:
        return self.background == "cluttered" and self.framing == Framing.LEAF

    def to_bytes(self) -> bytes:
        """One line of JSON, then the vector as little-endian float32."""
        header = {
            "background": self.background,
            "outline": self.outline,
            "landmarks": self.landmarks and asdict(self.landmarks),
            "warnings": [asdict(notice) for notice in self.warnings],
            "framing": self.framing,
        }
        return json.dumps(header).encode() + b"\n" + self.vector.astype("<f4").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "LeafFeatures":
        line, _, vector = data.partition(b"\n")
        header = json.loads(line)
        outline, found = header["outline"], header["landmarks"]
        return cls(
            vector=np.frombuffer(vector, "<f4"),
            background=header["background"],
            outline=outline and tuple((x, y) for x, y in outline),
            landmarks=found
            and Landmarks(tuple(found["base"]), tuple(found["apex"]), found["source"]),
            warnings=tuple(Notice(**notice) for notice in header["warnings"]),
            framing=Framing(header["framing"]),
        )
