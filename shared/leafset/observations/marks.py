"""The points that say where a leaf is and which way it lies (paper 4.6.2)."""

import math
from dataclasses import dataclass
from typing import Literal

from leafset.errors import OptionError

Point = tuple[float, float]
"""(x, y) as fractions of the upright image's width and height, from its top left corner."""

_MIN_SEPARATION = 0.01
# Needles and grass blades are narrow, so only an edge practically on the axis is refused.
_MIN_HALF_WIDTH = 0.002


@dataclass(frozen=True)
class Marks:
    """A leaf's base, its apex, and a point on its margin where it is widest."""

    base: Point
    apex: Point
    edge: Point

    def __post_init__(self) -> None:
        points = {"base": self.base, "apex": self.apex, "edge": self.edge}
        for name, (x, y) in points.items():
            if not (0 <= x <= 1 and 0 <= y <= 1):
                raise OptionError(
                    "invalid_marks",
                    f"the {name} mark ({x:g}, {y:g}) is outside the image; marks are fractions "
                    "from 0 to 1 of its width and height, not pixels",
                )
        for first, second in (("base", "apex"), ("base", "edge"), ("apex", "edge")):
            if math.dist(points[first], points[second]) < _MIN_SEPARATION:
                raise OptionError(
                    "invalid_marks", f"the {first} and {second} marks are on top of each other"
                )
        (base_x, base_y), (apex_x, apex_y), (edge_x, edge_y) = points.values()
        cross = (apex_x - base_x) * (edge_y - base_y) - (apex_y - base_y) * (edge_x - base_x)
        if abs(cross) / math.dist(self.base, self.apex) < _MIN_HALF_WIDTH:
            raise OptionError(
                "invalid_marks",
                "the three marks are in a line; put the edge mark on the margin "
                "where the leaf is widest",
            )


@dataclass(frozen=True)
class Landmarks:
    """A leaf's base and apex, as the detector found them or a person marked them."""

    base: Point
    apex: Point
    source: Literal["found", "marked"]


def parse_marks(text: str) -> Marks:
    """From the base's, the apex's and the edge's x and y, with commas between them."""
    try:
        base_x, base_y, apex_x, apex_y, edge_x, edge_y = map(float, text.split(","))
    except ValueError:
        raise OptionError(
            "invalid_marks",
            "marks are six numbers, the x and y of the base, the apex and the edge, "
            f"as in 0.5,0.9,0.5,0.1,0.8,0.5, not {text!r}",
        ) from None
    return Marks((base_x, base_y), (apex_x, apex_y), (edge_x, edge_y))
