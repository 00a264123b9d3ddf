"""Holes and bites that insects leave, which make one blade look like several leaves."""

import cv2
import numpy as np

from leafset.imaging.raster import Mask, contours, disc, filled

# As shares of the leaf's length, of its area and of a gap's area.
_WIDEST_BITE = 0.1
_SMALLEST_BITE = 0.003
_MIN_EATEN, _MAX_EATEN = 0.02, 0.35
_MIN_ROUNDNESS = 0.5
_MIN_SOLIDITY = 0.8


def without_bites(mask: Mask) -> Mask | None:
    """The blade as it may have been. None unless it is one broad blade with round gaps in it."""
    area = np.count_nonzero(mask)
    radius = round(_WIDEST_BITE * max(cv2.boundingRect(mask.view(np.uint8))[2:])) + 1
    padded = np.pad(filled(contours(mask), mask.shape), radius).view(np.uint8)
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, disc(radius))[radius:-radius, radius:-radius]
    gaps = cv2.morphologyEx(((closed > 0) & ~mask).view(np.uint8), cv2.MORPH_OPEN, disc(1))
    depth = cv2.distanceTransform(gaps, cv2.DIST_L2, 5)
    # Gaps between leaves or leaflets narrow to a point, and so hold no large circle.
    bites = [
        outline
        for outline in contours(gaps > 0)
        if (size := np.count_nonzero(gap := filled([outline], mask.shape))) > _SMALLEST_BITE * area
        and np.pi * (depth[gap].max() - 0.5) ** 2 > _MIN_ROUNDNESS * size
    ]
    mended = mask | filled(bites, mask.shape)
    eaten = 1 - area / np.count_nonzero(mended)
    blade = cv2.morphologyEx(mended.view(np.uint8), cv2.MORPH_OPEN, disc(3)) > 0
    if not (_MIN_EATEN < eaten < _MAX_EATEN and blade.any()):
        return None
    hull = cv2.contourArea(cv2.convexHull(np.concatenate(contours(blade))))
    return mended if np.count_nonzero(blade) > _MIN_SOLIDITY * hull else None
