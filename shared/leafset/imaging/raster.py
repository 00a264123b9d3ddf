"""Small operations on images and masks that the imaging steps share."""

import functools
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Raster = NDArray[Any]
"""An image of any depth, shape (height, width) or (height, width, channels)."""
Points = NDArray[np.float64]
"""Shape (n, 2) as (x, y), or (2,) for one point."""


def reduced(image: Raster, side: int) -> Raster:
    """The image with its long side at most `side`."""
    height, width = image.shape[:2]
    scale = side / max(height, width)
    if scale >= 1:
        return image
    while max(image.shape[:2]) >= 1.8 * side and min(image.shape[:2]) >= 2:
        image = halved(image)
    return cv2.resize(image, (max(1, round(width * scale)), max(1, round(height * scale))))


def halved(image: Raster) -> Raster:
    """OpenCV's fast way to average."""
    return cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))


def quantile(values: Raster, share: float) -> float:
    """A tenth of the cost of `np.quantile` on short arrays."""
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def ramp(value: float, span: tuple[float, float], levels: tuple[float, float]) -> float:
    """`np.interp` for one number, without the cost of arrays."""
    share = min(max((value - span[0]) / (span[1] - span[0]), 0), 1)
    return (1 - share) * levels[0] + share * levels[1]


@functools.cache
def square(side: int) -> Raster:
    return np.ones((side, side), np.uint8)


@functools.cache
def disc(radius: int) -> Raster:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def grown(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), disc(radius)) > 0


def opened(mask: Mask, side: int) -> Mask:
    """Without whatever is narrower than `side`."""
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, square(side)) > 0


def rim(mask: Mask, depth: int) -> Mask:
    """The mask's outermost `depth` pixels, along the image's edge too."""
    return np.greater(mask, cv2.erode(mask.view(np.uint8), square(2 * depth + 1), borderValue=(0,)))


def contours(mask: Mask) -> list[Raster]:
    """The outer boundary of each connected part, shape (n, 1, 2), one point per pixel."""
    found, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return list(found)


def nested_contours(mask: Mask) -> tuple[list[Raster], list[Raster]]:
    """The boundaries of parts, even those inside another part, and the boundaries of holes."""
    found, nesting = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    parts: list[Raster] = []
    holes: list[Raster] = []
    for index, contour in enumerate(found):
        (parts if nesting[0, index, 3] < 0 else holes).append(contour)
    return parts, holes


def filled(polygons: list[Raster], shape: tuple[int, ...]) -> Mask:
    canvas = np.zeros(shape[:2], np.uint8)
    cv2.drawContours(canvas, polygons, -1, 1, cv2.FILLED)
    return canvas.view(np.bool_)
