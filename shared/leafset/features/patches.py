"""Choosing the patches that the encoder sees."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafset.arrays import Flags, Floats
from leafset.imaging.decode import RgbImage
from leafset.imaging.raster import Raster, contours, grown, halved, opened

TOUCHING = 0.02
"""The share of a patch that the leaf must cover for it to be kept."""

_MARGIN = 0.02
_FINEST_GRID = 32
# The mask is judged in this many steps along the leaf, fine enough for the finest grid.
_MASK_STEPS = 192
_CENTRE_SPREAD = 0.5
_LEAST_WEIGHT = 1e-4
_LARGE_SIDE = 640
_PHOTO_RIM = 0.04
# For a pressed plant. Lengths are in pixels of its sheet.
_FINEST_PLANT_CELL, _FINEST_BLADE_CELL = 7, 5
_BROAD_BLADE, _NARROW_BLADE = 11, 7
_LEAST_BLADES = 0.2
_TISSUE_COVER = 0.1
_STALK_WEIGHT = 0.02


@dataclass(frozen=True, eq=False)
class Patches:
    image: RgbImage
    """A whole number of patches high and wide."""
    kept: Flags
    """(rows, columns)."""
    weights: Floats
    """Each kept patch's share of the mean token, in reading order."""


def leaf_patches(
    image: RgbImage,
    mask: Flags,
    budget: int,
    patch_side: int,
    turn: float = 0,
    min_cover: float = TOUCHING,
) -> Patches:
    """The finest grid over the leaf at which at most `budget` patches touch it.

    The leaf is first turned clockwise by `turn` radians. `mask` may be smaller than `image`.
    """
    box = _LeafBox.around(mask, turn)
    steps = box.grid(_MASK_STEPS)
    inside = box.cut(mask.astype(np.float32), *steps, border=cv2.BORDER_CONSTANT)
    least_share_kept = float(inside.mean()) - min_cover
    for side in range(_FINEST_GRID, 0, -1):
        rows, columns = box.grid(side)
        if least_share_kept * rows * columns > budget:
            continue
        cover = cv2.resize(inside, (columns, rows), interpolation=cv2.INTER_AREA)
        kept = cover >= min(min_cover, float(cover.max()))
        if np.count_nonzero(kept) <= budget:
            break
    zoom = rows * patch_side / box.height * mask.shape[0] / image.shape[0]
    if zoom < 1:
        # Warping samples single points, so the image is averaged down to scale beforehand.
        image = _resized(image, *(max(1, round(length * zoom)) for length in image.shape[:2]))
    cut = box.cut(image, rows * patch_side, columns * patch_side, border=cv2.BORDER_REPLICATE)
    return Patches(np.asarray(cut, np.uint8), kept, np.asarray(cover[kept] / cover[kept].sum()))


def plant_patches(image: RgbImage, tissue: Flags, budget: int, patch_side: int) -> Patches:
    """A whole pressed plant, which shows its habit. Its blades weigh most."""
    emphasis = opened(tissue, _BROAD_BLADE) + _STALK_WEIGHT
    return _finest_patches(image, tissue, emphasis, budget, patch_side, _FINEST_PLANT_CELL)


def blade_patches(image: RgbImage, tissue: Flags, budget: int, patch_side: int) -> list[Patches]:
    """A closer look at a pressed plant's blades, in four pictures that share the budget."""
    blades = grown(opened(tissue, _NARROW_BLADE), 1)
    # A grass has none.
    if np.count_nonzero(blades) < _LEAST_BLADES * np.count_nonzero(tissue):
        blades = tissue
    whole = _finest_patches(image, blades, blades, budget, patch_side, _FINEST_BLADE_CELL)
    return [quarter for half in _halves(whole, patch_side) for quarter in _halves(half, patch_side)]


def _finest_patches(
    image: RgbImage, mask: Flags, emphasis: Raster, budget: int, patch_side: int, finest: float
) -> Patches:
    """A small plant is enlarged, as its leaves' shapes tell more than their size."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    window = np.s_[top : top + height, left : left + width]
    inside, emphasis = (each[window].astype(np.float32) for each in (mask, emphasis))
    cell = max(finest, math.sqrt(inside.sum() / budget))
    while True:
        grid = max(1, round(width / cell)), max(1, round(height / cell))
        cover = cv2.resize(inside, grid, interpolation=cv2.INTER_AREA)
        kept = cover >= min(_TISSUE_COVER, float(cover.max()))
        if np.count_nonzero(kept) <= budget:
            break
        cell *= 1.06
    weights = cv2.resize(emphasis, grid, interpolation=cv2.INTER_AREA)[kept]
    picture = _resized(image[window], grid[1] * patch_side, grid[0] * patch_side)
    return Patches(picture, kept, np.asarray(weights / weights.sum()))


def _halves(patches: Patches, side: int) -> Iterator[Patches]:
    """Cut across the longer way, with as many patches in each."""
    cells = np.argwhere(patches.kept)
    order = np.argsort(cells[:, np.ptp(cells, axis=0).argmax()], kind="stable")
    for half in map(np.sort, np.array_split(order, min(2, len(order)))):
        (top, left), (bottom, right) = cells[half].min(axis=0), cells[half].max(axis=0) + 1
        kept = np.zeros((bottom - top, right - left), np.bool_)
        kept[cells[half, 0] - top, cells[half, 1] - left] = True
        image = patches.image[top * side : bottom * side, left * side : right * side]
        yield Patches(image, kept, patches.weights[half] / patches.weights[half].sum())


def leaf_picture(image: RgbImage, mask: Flags, turn: float, aspect: float) -> RgbImage:
    """The turned leaf at the image's resolution, in a picture `aspect` times as wide as high."""
    box = _LeafBox.around(mask, turn)
    height = max(box.height, box.width / aspect)
    growth = np.array([height * aspect - box.width, height - box.height])
    corner = box.corner - box.axes @ growth / 2
    box = replace(box, corner=corner, width=height * aspect, height=height)
    shape = box.grid(round(max(box.width, box.height) * image.shape[0] / mask.shape[0]))
    # A leaf that touches the edge would be drawn out into streaks, so the rim's colour goes on.
    rim = np.median(np.vstack([image[0], image[-1], image[:, 0], image[:, -1]]), axis=0)
    return np.asarray(box.cut(image, *shape, cv2.BORDER_CONSTANT, rim.tolist()), np.uint8)


def whole_image_patches(
    image: RgbImage, budget: int, patch_side: int, mask: Flags | None = None
) -> Patches:
    """The whole image at its own aspect. The mask weighs most or, without one, the middle."""
    height, width = image.shape[:2]
    short = max(round(math.sqrt(budget * min(height, width) / max(height, width))), 1)
    rows, columns = (short, budget // short) if height < width else (budget // short, short)
    if mask is None:
        squares = np.linspace(-1, 1, rows)[:, None] ** 2 + np.linspace(-1, 1, columns) ** 2
        weights = np.exp(-squares / (2 * _CENTRE_SPREAD**2)).ravel()
    else:
        cover = cv2.resize(mask.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
        weights = cover.ravel() + _LEAST_WEIGHT
    resized = _resized(image, rows * patch_side, columns * patch_side)
    return Patches(resized, np.ones((rows, columns), np.bool_), weights / weights.sum())


def oval_patches(image: RgbImage, budget: int, patch_side: int) -> Patches:
    """The oval that nearly fills the image, in about `budget` patches. Corners hold little leaf."""
    top, left = (int(length * _PHOTO_RIM) for length in image.shape[:2])
    inner = image[top : image.shape[0] - top, left : image.shape[1] - left]
    whole = whole_image_patches(inner, int(budget * 4 / math.pi), patch_side)
    down, across = (np.arange(1 - cells, cells, 2) / cells for cells in whole.kept.shape)
    kept = down[:, None] ** 2 + across**2 <= 1
    weights = whole.weights[kept.ravel()]
    return Patches(whole.image, kept, weights / weights.sum())


@dataclass(frozen=True, eq=False)
class _LeafBox:
    """A turned rectangle, in the pixels of a mask of shape `extent`."""

    corner: Floats
    axes: Floats
    """Its unit vectors across and down, as columns."""
    width: float
    height: float
    extent: tuple[int, ...]

    @classmethod
    def around(cls, mask: Flags, turn: float) -> "_LeafBox":
        cos, sin = math.cos(turn), math.sin(turn)
        axes = np.array([[cos, sin], [-sin, cos]])
        hull = cv2.convexHull(np.concatenate(contours(mask)))
        points = (hull.reshape(-1, 2) + 0.5) @ axes
        margin = 0.5 + _MARGIN * np.ptp(points, axis=0).max()
        low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
        width, height = high - low
        return cls(axes @ low, axes, width, height, mask.shape)

    def grid(self, side: int) -> tuple[int, int]:
        """Rows and columns of near-square cells, `side` of them along the longer edge."""
        scale = side / max(self.width, self.height)
        return max(1, round(self.height * scale)), max(1, round(self.width * scale))

    def cut(
        self,
        source: Floats | RgbImage,
        rows: int,
        columns: int,
        border: int,
        fill: Sequence[float] = (0,),
    ) -> cv2.typing.MatLike:
        """The rectangle's content, from a picture of any resolution that spans the mask."""
        scale = np.array([source.shape[1] / self.extent[1], source.shape[0] / self.extent[0]])
        linear = scale[:, None] * self.axes * [self.width / columns, self.height / rows]
        offset = scale * self.corner + linear.sum(axis=1) / 2 - 0.5
        smooth = cv2.INTER_CUBIC if source.ndim == 3 else cv2.INTER_LINEAR
        return cv2.warpAffine(
            source,
            np.column_stack([linear, offset]),
            (columns, rows),
            flags=smooth | cv2.WARP_INVERSE_MAP,
            borderMode=border,
            borderValue=fill,
        )


def _resized(image: RgbImage, height: int, width: int) -> RgbImage:
    # Averaging over fractions of pixels is slow, so a large image is halved first.
    if max(image.shape) > _LARGE_SIDE and image.shape[0] > 3 * height and min(image.shape[:2]) > 1:
        image = halved(image)
    method = cv2.INTER_AREA if height < image.shape[0] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, (width, height), interpolation=method), np.uint8)
