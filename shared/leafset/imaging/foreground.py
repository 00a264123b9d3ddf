"""The things that lie on a backdrop, and which of them are foliage and not rulers or dust."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from leafset.imaging.raster import Mask, Raster, filled, nested_contours, quantile, ramp

_MAX_THINGS = 24
_MIN_LENGTH = 0.02


@dataclass(frozen=True, eq=False)
class Thing:
    """One connected part of the foreground."""

    contour: Raster
    area: int
    colour: Raster
    """Its mean departure from the backdrop: brightness, then two of hue."""
    looks: float
    """From 0 to 1: low for what is grey, faint or rectangular."""
    placing: float
    """From 0 to 1: low for what lies along the picture's edge."""
    remoteness: float
    """How far out most of its outline lies, from 0 at the picture's centre to 1 at its edge."""

    @property
    def leafiness(self) -> float:
        return self.looks * self.placing

    @property
    def weight(self) -> float:
        # Area counts by its square root, so that a needle can outweigh a large ruler.
        nearness = ramp(self.remoteness, (0.45, 0.75), (1, 0.25))
        return math.sqrt(self.area) * self.leafiness * nearness

    def resembles(self, other: "Thing") -> bool:
        lengths = math.hypot(*self.colour) * math.hypot(*other.colour)
        return bool(self.colour @ other.colour > 0.85 * lengths)


def find_things(foreground: Mask, departure: Raster, sheet: Mask) -> list[Thing]:
    """The foreground's parts that are more than specks, the most leaf-like first."""
    shortest = 2 * _MIN_LENGTH * max(foreground.shape)
    outlines = sorted(nested_contours(foreground)[0], key=len, reverse=True)[:_MAX_THINGS]
    frame = cv2.boundingRect(sheet.view(np.uint8))
    things = [
        _measure(outline, foreground, departure, frame)
        for outline in outlines
        if len(outline) >= shortest
    ]
    return sorted(things, key=lambda thing: thing.weight, reverse=True)


def _measure(contour: Raster, foreground: Mask, departure: Raster, frame: cv2.typing.Rect) -> Thing:
    left, top, width, height = cv2.boundingRect(contour)
    window = np.s_[top : top + height, left : left + width]
    pixels = (filled([contour], foreground.shape)[window] & foreground[window]).view(np.uint8)
    area = cv2.countNonZero(pixels)
    colour = cv2.mean(departure[window], pixels)[:3]
    strength = math.hypot(*colour)

    hue = math.hypot(*colour[1:]) / (strength + 1e-6)
    coloured = ramp(hue, (0.1, 0.35), (0.3, 1))
    distinct = ramp(strength, (12, 35), (0.15, 1))

    across = (left + width / 2 - frame[0]) / frame[2]
    down = (top + height / 2 - frame[1]) / frame[3]
    central = ramp(2 * max(abs(across - 0.5), abs(down - 0.5)), (0.55, 0.9), (1, 0.1))
    x, y = contour[:, 0, 0] - frame[0], contour[:, 0, 1] - frame[1]
    cut_off = (x < 2) | (y < 2) | (x > frame[2] - 3) | (y > frame[3] - 3)
    whole = ramp(int(np.count_nonzero(cut_off)) / len(contour), (0.1, 0.35), (1, 0.15))
    offsets = 2 * np.maximum(np.abs(x / frame[2] - 0.5), np.abs(y / frame[3] - 0.5))
    remoteness = quantile(offsets, 0.3)

    _, sides, angle = cv2.minAreaRect(contour)
    boxed = cv2.contourArea(contour) / max(sides[0] * sides[1], 1)
    square_on = abs((angle + 45) % 90 - 45) < 2
    if min(sides) >= 4:
        organic = ramp(boxed, (0.82, 0.9), (1, 0.08))
    else:
        organic = 0.3 if square_on and max(sides) > 0.2 * max(frame[2:]) else 1
    looks = coloured * distinct * organic
    return Thing(contour, area, np.array(colour), looks, central * whole, remoteness)
