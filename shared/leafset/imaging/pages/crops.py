"""A leaf of a page as it would look if it had been scanned alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from leafset.imaging.decode import WORKING_SIDE, RgbImage
from leafset.imaging.pages.pieces import Piece
from leafset.imaging.raster import Mask, Raster, reduced, square
from leafset.imaging.segment import MASK_SIDE, retraced
from leafset.observations.marks import Point

# As shares of the leaf's length.
_MARGIN = 0.05
_HALO = 0.04
# Shorter images are taken for thumbnails.
_MIN_SIDE = 320
_ENOUGH_DETAIL = 450
_MAX_SOURCE_SIDE = 4000


@dataclass(frozen=True, eq=False)
class Inset:
    """A rectangle out of a page."""

    image: RgbImage
    corner: Raster
    size: Raster
    """Both as fractions of the page, across and down."""

    def on_page(self, *points: Point) -> tuple[Point, ...]:
        """From fractions of the crop to fractions of the page."""
        placed = (self.corner + self.size * points).clip(0, 1).round(4)
        return tuple((x, y) for x, y in placed.tolist())


@dataclass(frozen=True, eq=False)
class Crop(Inset):
    mask: Mask
    """The leaf with its petiole, `MASK_SIDE` long."""


def side_wanted(leaves: Sequence[Piece]) -> int:
    """How long the page should be for its smallest leaf to have all the detail that counts."""
    zoom = _ENOUGH_DETAIL / min(leaf.length for leaf in leaves)
    return min(round(zoom * max(leaves[0].page.solid.shape)), _MAX_SOURCE_SIDE)


def in_reading_order(leaves: Sequence[Piece]) -> list[Piece]:
    """A row holds the leaves whose middles are level with the highest leaf that is left."""
    left, ordered = sorted(leaves, key=lambda leaf: leaf.middle[1]), []
    while left:
        row = [leaf for leaf in left if leaf.middle[1] < left[0].window[0].stop]
        ordered += sorted(row, key=lambda leaf: leaf.middle[0])
        left = left[len(row) :]
    return ordered


def crop(leaf: Piece, source: RgbImage) -> Crop:
    """`source` is the page at any resolution. All but the leaf and its shadow is painted out."""
    margin = round(_MARGIN * leaf.length) + 3
    corner = np.array([leaf.left, leaf.top]) - margin
    own = np.pad(leaf.mask, margin)
    size, page_size = np.array(own.shape[::-1]), np.array(leaf.page.solid.shape[::-1])
    zoom = source.shape[1::-1] / page_size
    picture = reduced(_window(source, corner * zoom, size * zoom), WORKING_SIDE)
    if max(picture.shape) < _MIN_SIDE:
        picture = _enlarged(picture, _MIN_SIDE)

    kept = cv2.resize(_surroundings(leaf, own, corner), picture.shape[1::-1])
    colour = _paper_under(leaf)
    paper = np.full_like(picture, colour)
    image = np.asarray(cv2.blendLinear(picture, paper, kept, 1 - kept), np.uint8)
    mask = retraced(reduced(own * np.uint8(255), MASK_SIDE) > 110, image, colour.astype(float))
    return Crop(image, corner / page_size, size / page_size, mask)


def _window(image: Raster, corner: Raster, size: Raster) -> Raster:
    """It may reach beyond the image, whose edge is then repeated."""
    (left, top), (right, bottom) = np.round([corner, corner + size]).astype(int).tolist()
    height, width = image.shape[:2]
    above, below = max(0, -top), max(0, bottom - height)
    before, after = max(0, -left), max(0, right - width)
    within = image[max(top, 0) : bottom, max(left, 0) : right]
    return cv2.copyMakeBorder(within, above, below, before, after, cv2.BORDER_REPLICATE)


def _enlarged(image: Raster, side: int) -> Raster:
    scale = side / max(image.shape[:2])
    width, height = (max(1, round(length * scale)) for length in image.shape[1::-1])
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_CUBIC)


def _surroundings(leaf: Piece, own: Mask, corner: Raster) -> Raster:
    """From 1 on the leaf and the bare paper close to it, to 0 on all else."""
    page, size = leaf.page, np.array(own.shape[::-1])
    occupied = _window((page.solid | ~page.inside).view(np.uint8), corner, size)
    itself = cv2.dilate(own.view(np.uint8), square(3))
    others = cv2.dilate(cv2.subtract(occupied, itself), square(5))
    side = 2 * round(_HALO * leaf.length / 2) + 3
    halo = cv2.blur(cv2.dilate(itself * np.uint8(255), square(side)), (side, side))
    halo[others > itself] = 0
    return np.asarray(cv2.max(halo, itself * np.uint8(255)) * np.float32(1 / 255))


def _paper_under(leaf: Piece) -> Raster:
    colours = leaf.page.ground.colours
    x, y = (leaf.boundary[::8] * colours.shape[0] // leaf.page.solid.shape[0]).T
    # The lighter side, as the other may be in the leaf's shadow.
    around = colours[y, x.clip(max=colours.shape[1] - 1)]
    return np.asarray(around[np.argsort(around.sum(axis=1))[len(around) * 2 // 3]])
