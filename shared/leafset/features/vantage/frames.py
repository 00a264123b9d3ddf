"""Vantage frames (paper 4.2): coordinates at a landmark, facing the centroid, in bounding radii."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from leafset.imaging.decode import RgbImage
from leafset.imaging.landmarks import LeafGeometry
from leafset.imaging.raster import Points, Raster


@dataclass(frozen=True, eq=False)
class View:
    """A square of the leaf as seen in a frame, whose facing direction is down."""

    colour: RgbImage
    blade: Raster
    """From 0 outside the blade to 255 inside."""


@dataclass(frozen=True, eq=False)
class Frame:
    origin: Points
    facing: Points
    """A unit vector."""
    scale: float
    """Pixels in one unit."""

    @classmethod
    def towards(cls, origin: Points, direction: Points, scale: float) -> "Frame":
        angle = math.atan2(direction[1], direction[0])
        return cls(origin, np.array([math.cos(angle), math.sin(angle)]), scale)

    def to_image(self, ahead: float, reach: float, side: int) -> Raster:
        """The affine map, shape (2, 3), from a view's pixels to the image's."""
        x, y = (2 * reach * self.scale / side * self.facing).tolist()
        centre_x, centre_y = (self.origin + ahead * self.scale * self.facing).tolist()
        half = (side - 1) / 2
        return np.array([[y, x, centre_x - (y + x) * half], [-x, y, centre_y - (y - x) * half]])


class LeafPyramid:
    """A leaf at halving sizes, from which any view is sampled without aliasing."""

    def __init__(self, image: RgbImage, geometry: LeafGeometry) -> None:
        self._levels: list[Raster] = [image]
        self._mask = geometry.mask.view(np.uint8) * np.uint8(255)
        self._mask_zoom = np.divide(geometry.mask.shape[::-1], geometry.image_size)

    def view(self, frame: Frame, ahead: float, reach: float, side: int) -> View:
        """`side` pixels across a square `2 * reach` wide, centred `ahead` of the origin."""
        to_image = frame.to_image(ahead, reach, side)
        step = 2 * reach * frame.scale / side
        level = max(0, math.floor(math.log2(step) + 0.3))
        pixels = self._level(level)
        zoom = np.divide(pixels.shape[1::-1], self._levels[0].shape[1::-1])
        return View(
            _sample(pixels, to_image, zoom, side, cv2.BORDER_REPLICATE),
            _sample(self._mask, to_image, self._mask_zoom, side, cv2.BORDER_CONSTANT),
        )

    def silhouette(self, frame: Frame, reach: float, side: int) -> Raster:
        """The `blade` of a view centred on the frame's origin."""
        to_image = frame.to_image(0, reach, side)
        return _sample(self._mask, to_image, self._mask_zoom, side, cv2.BORDER_CONSTANT)

    def _level(self, level: int) -> Raster:
        while len(self._levels) <= level:
            height, width = self._levels[-1].shape[:2]
            self._levels.append(cv2.resize(self._levels[-1], (-(-width // 2), -(-height // 2))))
        return self._levels[level]


def _sample(pixels: Raster, to_image: Raster, zoom: Points, side: int, border: int) -> Raster:
    to_pixels = to_image * zoom[:, None]
    to_pixels[:, 2] -= 0.5
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, to_pixels, (side, side), flags=flags, borderMode=border)
