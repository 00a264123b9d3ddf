"""The photo in a screenshot, whose flat frame would otherwise pass for paper."""

import cv2
import numpy as np

from leafset.imaging.decode import RgbImage
from leafset.imaging.pages.crops import Inset
from leafset.imaging.raster import Mask

_SAMPLES = 100
_FLATNESS = 3
_LEAST_FRAME = 0.2
_LEAST_PHOTO = 0.1
_DARK, _LIGHT = 50, 235
_PHONE_SHAPE = 1.7
# JPEG blurs an edge over this many pixels.
_BLUR = 8


def find_inset(image: RgbImage) -> Inset | None:
    """One upright rectangle on a black or white screen, beside icons or text."""
    step = max(max(image.shape) // _SAMPLES, 1)
    counts = np.bincount(image[::step, ::step, 1].ravel())
    tone = int(counts.argmax())
    is_phone = max(image.shape[:2]) > _PHONE_SHAPE * min(image.shape[:2])
    # A card on white paper is a rectangle too, so white must have a phone's shape.
    if counts[tone] < _LEAST_FRAME * counts.sum() or not (
        tone < _DARK or (tone > _LIGHT and is_phone)
    ):
        return None
    grey = cv2.extractChannel(image, 1)
    shown = cv2.inRange(grey, np.array(tone - _FLATNESS), np.array(tone + _FLATNESS)) == 0
    rows = _longest_band(shown, axis=1)
    columns = _longest_band(shown[rows], axis=0)
    photo = shown[rows, columns]
    if photo.size < _LEAST_PHOTO * shown.size or not _has_straight_edges(shown, rows, columns):
        return None
    # A plain border is left to segmentation, and a crowded surround is no screen.
    around = [max(own.start - _BLUR, 0) for own in (rows, columns)]
    padded = shown[around[0] : rows.stop + _BLUR, around[1] : columns.stop + _BLUR]
    controls = np.count_nonzero(shown) - np.count_nonzero(padded)
    if not 0.001 * shown.size < controls < 0.4 * photo.size:
        return None
    extent = np.array(shown.shape[::-1])
    corner = np.array([columns.start, rows.start]) / extent
    return Inset(np.ascontiguousarray(image[rows, columns]), corner, photo.shape[::-1] / extent)


def _longest_band(shown: Mask, axis: int) -> slice:
    """Of rows or columns that are nearly as full as the fullest."""
    counts = cv2.reduce(shown.view(np.uint8), axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    full = np.pad(counts >= 0.4 * counts.max(), 1)
    starts, stops = np.flatnonzero(full[1:] != full[:-1]).reshape(-1, 2).T
    longest = np.argmax(stops - starts)
    return slice(int(starts[longest]), int(stops[longest]))


def _has_straight_edges(shown: Mask, rows: slice, columns: slice) -> bool:
    """A leaf touches each side of its box at a few points only."""
    for lines, span in ((shown[:, columns], rows), (shown[rows].T, columns)):
        for edge, inward in ((span.start, _BLUR), (span.stop - 1, -_BLUR)):
            within, beyond = (
                lines[at].mean() if 0 <= at < len(lines) else 0
                for at in (edge + inward, edge - inward)
            )
            if within < 0.7 or beyond > 0.1:
                return False
    return True
