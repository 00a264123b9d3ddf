"""The separate things on a page, and their measurements."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from leafset.imaging.pages.page import UNIT, Page
from leafset.imaging.raster import Mask, Raster, contours, disc, filled, square

_MAX_PIECES = 200
_MIN_PIXELS = 12
# As shares of the shape's greatest depth and of its area.
_WIDEST_NECK = 0.1
_SMALLEST_BODY = 0.02


@dataclass(frozen=True, eq=False)
class Piece:
    """Some of a page's pixels. Points are in the page's pixels too."""

    page: Page
    left: int
    top: int
    mask: Mask
    """Cropped to the piece."""

    @classmethod
    def of(cls, page: Page, left: int, top: int, mask: Mask) -> "Piece":
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        return cls(page, left + x, top + y, mask[y : y + height, x : x + width].copy())

    @cached_property
    def window(self) -> tuple[slice, slice]:
        height, width = self.mask.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    @property
    def middle(self) -> tuple[float, float]:
        return self.left + self.mask.shape[1] / 2, self.top + self.mask.shape[0] / 2

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def outlines(self) -> list[Raster]:
        return contours(self.mask)

    @cached_property
    def boundary(self) -> Raster:
        """Shape (n, 2)."""
        return np.asarray(
            np.concatenate(self.outlines)[:, 0] + np.array([self.left, self.top], np.int32)
        )

    @cached_property
    def hull(self) -> Raster:
        return cv2.convexHull(self.boundary)

    @cached_property
    def solidity(self) -> float:
        return self.area / (cv2.contourArea(self.hull) + 1)

    @cached_property
    def length(self) -> float:
        return 2 * cv2.minEnclosingCircle(self.hull)[1] + 1

    @cached_property
    def form(self) -> Raster:
        """The outline of what is solid, without stalks and the burrs that compression leaves."""
        solid = self.mask & self.page.solid[self.window]
        padded = cv2.copyMakeBorder(solid * np.uint8(255), 4, 4, 4, 4, cv2.BORDER_CONSTANT)
        smooth = contours(cv2.blur(padded, (5, 5)) > 127) or self.outlines
        return max(smooth, key=len)

    @cached_property
    def depth(self) -> Raster:
        """Each pixel's distance from the outside of the mask."""
        padded = cv2.copyMakeBorder(self.mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
        return cv2.distanceTransform(padded, cv2.DIST_L2, 3)[1:-1, 1:-1]

    @cached_property
    def width(self) -> float:
        """Of the largest circle within it."""
        return 2 * float(self.depth.max())

    @property
    def bodies(self) -> list["Piece"]:
        """Its broad parts, which narrow necks hold together."""
        return self._at_necks[0] or [self]

    @property
    def branched(self) -> bool:
        """A stalk bears three bodies or more, as a rachis or a twig does."""
        return self._at_necks[1]

    @cached_property
    def _at_necks(self) -> tuple[list["Piece"], bool]:
        masks, branched = _split_at_necks(self.mask, self.depth)
        return [Piece.of(self.page, self.left, self.top, mask) for mask in masks], branched

    @cached_property
    def colour(self) -> Raster:
        return np.asarray(self.pixels.mean(axis=0))

    @cached_property
    def pixels(self) -> Raster:
        """Some of its colours, from within its edge if it is wide enough: shape (n, 3)."""
        step = 1 + int(self.width / 8)
        inner = self.depth[::step, ::step] >= min(2.5, 0.3 * self.width)
        return np.asarray(self.page.image[self.window][::step, ::step][inner])

    @cached_property
    def contrast(self) -> float:
        return cv2.mean(self.page.contrast[self.window], self.mask.view(np.uint8))[0] / UNIT

    @cached_property
    def fullness(self) -> float:
        """The share of it that is solid for two pixels around, which no writing is."""
        solid = (self.mask & self.page.solid[self.window]).view(np.uint8)
        return cv2.countNonZero(cv2.erode(solid, square(5), borderValue=(0,))) / self.area

    @cached_property
    def cut_off(self) -> float:
        """The share of its outline that runs along the edge of the picture or the sheet."""
        height, width = self.page.inside.shape
        x, y = (self.boundary[::2, None] + [(-2, 0), (2, 0), (0, -2), (0, 2)]).T
        within = (x > 0) & (y > 0) & (x < width - 1) & (y < height - 1)
        within &= self.page.inside[y.clip(0, height - 1), x.clip(0, width - 1)]
        return 1 - float(within.all(axis=0).mean())

    def may_be_within(self, other: "Piece", reach: float) -> bool:
        """Whether their boxes are."""
        return all(
            mine.start - reach < theirs.stop and theirs.start - reach < mine.stop
            for mine, theirs in zip(self.window, other.window, strict=True)
        )

    def distances(self, other: "Piece", reach: float) -> Raster:
        """From points all round it to `other`. Those beyond `reach` may be infinite."""
        mine, theirs = self._rim, other._rim[other._near(self, reach)]
        near, distances = self._near(other, reach), np.full(len(mine), np.inf)
        distances[near] = np.abs(mine[near, None] - theirs).min(axis=1, initial=np.inf)
        return distances

    @cached_property
    def _rim(self) -> Raster:
        x, y = self.boundary[:: 1 + len(self.boundary) // 800].T
        return np.asarray(x + 1j * y, np.complex64)

    def _near(self, other: "Piece", reach: float) -> Mask:
        (rows, columns), x, y = other.window, self._rim.real, self._rim.imag
        across = (x > columns.start - reach - 1) & (x < columns.stop + reach)
        return np.asarray(across & (y > rows.start - reach - 1) & (y < rows.stop + reach))

    def within(self, left: int, top: int, shape: tuple[int, ...]) -> Mask:
        """Its mask in a window of the page that holds all of it."""
        mask = np.zeros(shape, np.bool_)
        height, width = self.mask.shape
        y, x = self.top - top, self.left - left
        mask[y : y + height, x : x + width] = self.mask
        return mask


def united(pieces: Sequence[Piece]) -> Piece:
    if len(pieces) == 1:
        return pieces[0]
    left, top, width, height = cv2.boundingRect(np.concatenate([one.hull for one in pieces]))
    mask = np.any([piece.within(left, top, (height, width)) for piece in pieces], axis=0)
    return Piece(pieces[0].page, left, top, np.asarray(mask))


def find_pieces(page: Page) -> list[Piece]:
    """What is solid, joined by any stalks between, the largest first."""
    # Teeth and tips are thin and faint too, but only a stalk leads away from a blade.
    blades = cv2.erode(page.solid.view(np.uint8), square(3))
    free = cv2.subtract(page.stalks.view(np.uint8), cv2.dilate(blades, square(5)))
    stalks = page.stalks & (cv2.dilate(free, square(5)) > 0)
    # A stalk fades just where it meets a darker blade.
    joints = (cv2.dilate(stalks.view(np.uint8), square(3)) > 0) & (page.contrast > UNIT // 2)
    marked = page.solid | stalks | joints
    found = [outline for outline in contours(marked) if len(outline) >= _MIN_PIXELS]
    pieces = []
    for outline in sorted(found, key=len, reverse=True)[:_MAX_PIECES]:
        left, top, width, height = cv2.boundingRect(outline)
        window = np.s_[top : top + height, left : left + width]
        mask = filled([outline - np.array([left, top], np.int32)], (height, width)) & marked[window]
        if np.count_nonzero(mask & page.solid[window]) >= _MIN_PIXELS:
            pieces.append(Piece(page, left, top, mask))
    return sorted(pieces, key=lambda piece: -piece.area)


def _split_at_necks(mask: Mask, depth: Raster) -> tuple[list[Mask], bool]:
    """Its broad bodies, each with its own stalks, and whether one stalk bears three or more.

    `depth` is each pixel's distance from the outside. A shape with no neck gives no bodies.
    """
    radius = max(2.5, _WIDEST_NECK * float(depth.max()))
    smallest = max(_SMALLEST_BODY * np.count_nonzero(mask), 8 * radius**2)
    cores = []
    for core in contours(depth > radius):
        area, worn = cv2.contourArea(core), radius * len(core)
        # A thick stalk has a core too, but little of it is left.
        if area + worn > smallest and area > 0.5 * worn:
            cores.append(core)
    if len(cores) < 2:
        return [], False

    owner = _regrown(cores, mask, radius)
    borne = [_attach(stalk, owner) for stalk in contours(mask & (owner == 0))]
    bodies = (mask & (owner == number) for number in range(1, len(cores) + 1))
    return [body for body in bodies if body.any()], max(borne, default=0) > 2


def _regrown(cores: list[Raster], mask: Mask, radius: float) -> Raster:
    """The number of the core, from 1, that each pixel was worn away from. Stalks are 0."""
    numbers = np.zeros(mask.shape, np.uint8)
    for number, core in enumerate(cores, 1):
        cv2.drawContours(numbers, [core], -1, (number,), cv2.FILLED)
    return np.asarray(cv2.dilate(numbers, disc(round(radius) + 1)) * mask)


def _attach(stalk: Raster, owner: Raster) -> int:
    """Gives a stalk to the body where it is widest, and counts the bodies that it touches."""
    left, top, width, height = cv2.boundingRect(stalk)
    left, top = max(left - 1, 0), max(top - 1, 0)
    around = owner[top : top + height + 2, left : left + width + 2]
    pixels = filled([stalk - np.array([left, top], np.int32)], around.shape) & (around == 0)
    contact = np.bincount(around[cv2.dilate(pixels.view(np.uint8), square(3)) > 0], minlength=1)
    contact[0] = 0
    around[pixels] = contact.argmax()
    return int(np.count_nonzero(contact))
