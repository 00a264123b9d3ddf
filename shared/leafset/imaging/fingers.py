"""Fingers that hold a leaf in front of paper, and would otherwise be outlined with it."""

from contextlib import suppress

import cv2
import numpy as np

from leafset.errors import ImageError
from leafset.imaging.decode import RgbImage
from leafset.imaging.pressed.mount import Mount
from leafset.imaging.raster import Mask, Raster, contours, filled, grown, opened, reduced, rim
from leafset.imaging.segment import MASK_SIDE, segment

# Skin of any tone is red to orange, and neither grey nor vivid. OpenCV's hues run to 180.
_SKIN = (((0, 30, 50), (17, 175, 255)), ((172, 30, 50), (180, 175, 255)))
_FOLIAGE = ((20, 30, 10), (90, 255, 255))
_THINNEST_FINGER = 7
# Of the image's rim. A table under the paper takes more of it.
_LEAST_RIM, _MOST_RIM = 0.008, 0.25


def without_fingers(image: RgbImage, mount: Mount) -> RgbImage:
    """With paper in place of skin that reaches in from the edge to a green leaf, if any does."""
    if not _reaches_in(_skin(mount.thumbnail) & ~mount.bare):
        return image
    small = reduced(image, MASK_SIDE)
    whitened = mount.whitened(small)
    foliage = opened(_within(whitened, _FOLIAGE) & (whitened.min(axis=2) < 200), 3)
    if not foliage.any():
        return image
    leaf = filled([max(contours(foliage), key=cv2.contourArea)], foliage.shape)
    shapes = (filled([x], leaf.shape) for x in contours(opened(_skin(whitened), _THINNEST_FINGER)))
    hands = [shape for shape in shapes if _reaches_in(shape) and _holds(shape, leaf, whitened)]
    if not hands:
        return image
    hand = grown(np.any(hands, axis=0), 3) & ~opened(leaf, 5)
    covered = cv2.resize(hand * np.uint8(255), image.shape[1::-1]) > 0
    painted = np.where(covered[..., None], mount.paper(image.shape), image)
    with suppress(ImageError):
        # A photo that has no outline either way is better left whole.
        if segment(painted).sound:
            return painted
    return image


def _skin(image: RgbImage) -> Mask:
    return _within(image, *_SKIN)


def _within(image: RgbImage, *ranges: tuple[tuple[int, ...], ...]) -> Mask:
    colours = cv2.cvtColor(image, cv2.COLOR_RGB2HSV)
    return np.asarray(np.any([cv2.inRange(colours, *map(np.array, x)) for x in ranges], axis=0))


def _reaches_in(skin: Mask) -> bool:
    edge = np.concatenate([skin[0], skin[-1], skin[:, 0], skin[:, -1]])
    return bool(_LEAST_RIM < edge.mean() < _MOST_RIM)


def _holds(hand: Mask, leaf: Mask, whitened: Raster) -> bool:
    """It touches the leaf or its petiole, and is no withered part or strip of table."""
    darkest = whitened.min(axis=2)
    outline = grown(hand, 4) & ~grown(hand, 3)
    depth = cv2.distanceTransform((~rim(np.ones_like(hand), 1)).view(np.uint8), cv2.DIST_C, 3)
    on_paper = np.count_nonzero(outline & (darkest > 190)) > 0.6 * np.count_nonzero(outline)
    things = cv2.connectedComponents(grown(darkest < 215, 1).view(np.uint8))[1]
    joined = np.intersect1d(things[hand], things[leaf]).any()
    large_leaf = np.count_nonzero(leaf) > 0.1 * np.count_nonzero(hand)
    return bool(on_paper and joined and large_leaf and depth[hand].max() > 0.08 * max(hand.shape))
