"""A tiny grey picture of an image, by which a resized or recompressed copy of it is known.

Features cannot tell: a copy's are often further from the original's than another leaf's are.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leafset.observations.marks import Point

SIDE = 24
# Copies differ by a few grey levels. Different leaves differ by many, in some cell or other.
_MOST_LEVELS = 6
# A faint sketch, as of a needle on a blank page, may differ by only this share of its contrast.
_MOST_OF_CONTRAST = 1 / 8
_MOST_SHIFT = 0.01


@dataclass(frozen=True)
class Sketch:
    pixels: str
    """`SIDE` x `SIDE` grey levels of the whole image, in hexadecimal."""
    length: int = 0
    """The long side of the image, in pixels."""
    where: tuple[Point, ...] = ()
    """Which of the image's leaves is meant: its marks, or the corners of its box on a page."""


def originals(sketches: Sequence[Sketch | None]) -> list[int]:
    """For each sketch, the position of the largest that shows the same, which may be its own."""
    greys = np.zeros((len(sketches), SIDE * SIDE), np.int16)
    found = list(range(len(sketches)))
    distinct: dict[int, Sketch] = {}
    drawn = ((position, sketch) for position, sketch in enumerate(sketches) if sketch)
    for position, sketch in sorted(drawn, key=lambda pair: -pair[1].length):
        greys[position] = np.frombuffer(bytes.fromhex(sketch.pixels), np.uint8)
        alike = _alike(greys, position, np.fromiter(distinct, np.intp))
        found[position] = next((x for x in alike if _is_same_leaf(distinct[x], sketch)), position)
        distinct.setdefault(found[position], sketch)
    return found


def _alike(greys: NDArray[np.int16], position: int, among: NDArray[np.intp]) -> list[int]:
    most = min(_MOST_LEVELS, _MOST_OF_CONTRAST * float(np.ptp(greys[position])))
    return list(map(int, among[np.abs(greys[among] - greys[position]).max(axis=1) <= most]))


def _is_same_leaf(one: Sketch, other: Sketch) -> bool:
    return len(one.where) == len(other.where) and np.allclose(
        one.where, other.where, rtol=0, atol=_MOST_SHIFT
    )
