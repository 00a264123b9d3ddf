"""Synthetic photos: a scan pasted among other leaves on foliage, with marks that are known."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafset.errors import OptionError
from leafset.imaging.decode import RgbImage
from leafset.imaging.landmarks import find_geometry
from leafset.imaging.raster import Points
from leafset.observations.marks import Marks
from scripts.scans import Scan

SIDE = 800
OTHER_LEAVES = 5
# The standard deviation of a tap: 4 px on a picture 360 px wide, in each direction.
FINGER = 0.011


def cluttered_photo(
    scan: Scan, others: Sequence[Scan], foliage: RgbImage, rng: np.random.Generator
) -> tuple[RgbImage, Marks]:
    """The scan lies on top, at any angle, and is no larger than its neighbours."""
    photo = np.asarray(cv2.resize(foliage, (SIDE, SIDE)), np.uint8)
    for index in rng.choice(len(others), OTHER_LEAVES, replace=False):
        _paste(photo, others[index], rng.uniform(0.1, 0.9, 2), rng)
    placement = _paste(photo, scan, rng.uniform(0.35, 0.65, 2), rng)
    points = (_true_marks(scan) @ placement[:, :2].T + placement[:, 2]) / SIDE
    while True:
        base, apex, edge = (points + rng.normal(0, FINGER, (3, 2))).clip(0, 1).tolist()
        try:
            return photo, Marks(tuple(base), tuple(apex), tuple(edge))
        except OptionError:
            continue  # A person whose taps are refused taps again.


def _true_marks(scan: Scan) -> Points:
    leaf = find_geometry(scan.mask, scan.image)
    across = ((leaf.outline - leaf.base) @ (1, 1j) / ((leaf.apex - leaf.base) @ (1, 1j))).imag
    return np.array([leaf.base, leaf.apex, leaf.outline[np.argmax(np.abs(across))]])


def _paste(photo: RgbImage, scan: Scan, centre: Points, rng: np.random.Generator) -> Points:
    """Returns the affine map from the scan's pixels to the photo's."""
    mask = cv2.resize(scan.mask.astype(np.float32), scan.image.shape[1::-1])
    left, top, width, height = cv2.boundingRect((mask > 0.5).astype(np.uint8))
    middle = (left + width / 2, top + height / 2)
    zoom = rng.uniform(0.45, 0.6) * SIDE / max(width, height)
    placement = np.asarray(cv2.getRotationMatrix2D(middle, rng.uniform(0, 360), zoom), np.float64)
    placement[:, 2] += centre * SIDE - middle
    # Sharpened inward, so that no fringe of white paper outlines the leaf.
    opacity = cv2.warpAffine((2 * mask - 1).clip(0, 1), placement, (SIDE, SIDE))[..., None]
    leaf = cv2.warpAffine(scan.image, placement, (SIDE, SIDE), flags=cv2.INTER_CUBIC)
    photo[:] = opacity * leaf + (1 - opacity) * photo
    return placement
