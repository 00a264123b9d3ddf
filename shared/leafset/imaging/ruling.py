"""Graph paper and lined paper: telling them from clutter, and wiping their lines away."""

import cv2
import numpy as np

from leafset.imaging.decode import RgbImage
from leafset.imaging.raster import Mask, Raster, quantile, reduced, square

# As shares of the image's long side, and of its area.
_WIDEST_LINE = 0.015
_MIN_PAPER = 0.3
_LIGHT = 130
_PAPER_HUE = 25
_TEST_SIDE = 256
_MIN_INK = 8
_MIN_REGULARITY = 0.3


def without_ruling(image: RgbImage) -> RgbImage | None:
    """The image with its paper's lines painted over. None unless the paper is ruled."""
    if regularity(reduced(image, _TEST_SIDE)) < _MIN_REGULARITY:
        return None
    unlined = _unlined(image)
    paper = _paper(unlined)
    darkening = cv2.subtract(unlined, image).astype(np.float32)
    depth = np.linalg.norm(darkening, axis=2)
    # A petiole is as thin as a line, but it is darker than the ink, or of another colour.
    bare = cv2.erode(paper.view(np.uint8), square(5)) > 0
    ink_depth = quantile(depth[bare], 0.99)
    ink = np.median(darkening[bare & (depth > 0.5 * ink_depth)], axis=0)
    along = darkening @ (ink / (np.linalg.norm(ink) + 1e-6))
    across = np.sqrt(np.maximum(depth**2 - along**2, 0))
    is_ink = paper & (depth < 1.3 * ink_depth + 10) & (across < 0.2 * depth + 15)
    # The closing leaves a faint pattern where lines cross, which a median evens out.
    smooth = cv2.medianBlur(unlined, 2 * _line_width(image) + 1)
    return np.where(is_ink[..., None], np.maximum(smooth, unlined), image)


def regularity(image: RgbImage) -> float:
    """How much of the thin dark marks on light paper lies in a few frequencies, from 0 to 1."""
    unlined = _unlined(image)
    # numpy is ten times slower along an axis as short as the channels'.
    red, green, blue = cv2.split(cv2.subtract(unlined, image))
    marks = cv2.max(red, cv2.max(green, blue))
    # Most scans stop here, with too few marks for the next test on the least paper.
    if np.count_nonzero(_is_light(unlined) & (marks >= _MIN_INK)) < 0.05 * _MIN_PAPER * marks.size:
        return 0
    marks, paper = marks.astype(np.float32), _paper(unlined)
    if np.count_nonzero(paper) / paper.size < _MIN_PAPER or quantile(marks[paper], 0.95) < _MIN_INK:
        return 0
    marks = np.minimum(marks, quantile(marks[paper], 0.98))
    # Lines cover the paper, where a ruler's ticks or a label's words keep to one part of it.
    inked = cv2.dilate((paper & (marks > _MIN_INK)).view(np.uint8), square(_TEST_SIDE // 8)) > 0
    if inked[paper].mean() < 0.9:
        return 0
    # Without their local mean, stains and the outlines of leaves have no strong frequencies.
    weight = paper.astype(np.float32)
    local_mean = cv2.blur(marks * weight, (9, 9)) / (cv2.blur(weight, (9, 9)) + 1e-3)
    power = np.sort(np.abs(np.fft.rfft2((marks - local_mean) * weight)).ravel() ** 2)
    return float(power[-len(power) // 200 :].sum() / (power.sum() + 1e-9))


def _unlined(image: RgbImage) -> Raster:
    """The image without anything thin and dark."""
    return cv2.morphologyEx(image, cv2.MORPH_CLOSE, square(2 * _line_width(image) + 1))


def _is_light(image: Raster) -> Mask:
    return cv2.inRange(image, np.full(3, _LIGHT), np.full(3, 255)) > 0


def _paper(unlined: Raster) -> Mask:
    # A pale leaf is light too, but it is less neutral than the lightest part of the picture.
    sample = unlined[::8, ::8].reshape(-1, 3)
    lightness = sample.min(axis=1)
    colour = np.median(sample[lightness >= quantile(lightness, 0.75)], axis=0).astype(np.float32)
    red, green, blue = (
        plane - level for plane, level in zip(cv2.split(unlined), colour, strict=True)
    )
    hue = np.maximum(np.maximum(abs(red - green), abs(green - blue)), abs(red - blue))
    return np.asarray(_is_light(unlined) & (hue < _PAPER_HUE))


def _line_width(image: RgbImage) -> int:
    return max(2, round(_WIDEST_LINE * max(image.shape) / 2))
