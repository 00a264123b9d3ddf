"""The plain surface behind a leaf: where it lies, and its colour under uneven light."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafset.imaging.raster import Mask, Raster, contours, filled

_GRID_SIDE = 40
_PADDING_TOLERANCE = 3
_SURROUND_TOLERANCE = 20
_MIN_SHEET_SHARE = 0.15
_MAX_SHEET_CORNERS = 8
# A shadow changes brightness and a leaf changes hue too, so hue counts for more.
_SHADE_WEIGHT = 0.35
_HUE_WEIGHT = 1.4


@dataclass(frozen=True, eq=False)
class Backdrop:
    """How each pixel departs from the surface that was fitted to the sheet's rim."""

    colour: Raster
    """The surface's typical RGB."""
    departure: Raster
    """(H, W, 3): the change in brightness, then two of hue. Zero outside the sheet."""
    contrast: Raster
    """(H, W): the length of `departure`."""
    rim_share: float
    """The share of the sheet's rim that the surface explains."""


def find_sheet(image: Raster) -> Mask:
    """The picture without padding, a border, or the corners that turning a scan leaves."""
    sheet = np.zeros(image.shape[:2], np.bool_)
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    top, bottom, left, right = (_padding(side) for side in (grey, grey[::-1], grey.T, grey.T[::-1]))
    window = np.s_[top : grey.shape[0] - bottom, left : grey.shape[1] - right]
    if sheet[window].size < _MIN_SHEET_SHARE * sheet.size:
        window = np.s_[:, :]
    sheet[window] = _inside_surround(image[window])
    return sheet


def fit_backdrop(image: Raster, sheet: Mask) -> Backdrop:
    height, width = sheet.shape
    scale = _GRID_SIDE / max(height, width)
    grid = (max(12, round(width * scale)), max(12, round(height * scale)))
    cells = cv2.resize(cv2.blur(image, (3, 3)), grid).astype(np.float32)
    inside = cv2.resize(cv2.erode(sheet.view(np.uint8), np.ones((3, 3))), grid) > 0
    core = cv2.erode(inside.view(np.uint8), np.ones((5, 5)), borderValue=(0,)) > 0
    rim = inside & ~core
    colour = np.median(cells[rim], axis=0)
    axes = _shade_and_hue_axes(colour)
    surface, bare = _fit_surface(cv2.transform(cells - colour, axes), inside, rim)

    to_departure = np.column_stack([axes, -axes @ colour])
    departure = cv2.transform(image.astype(np.float32), to_departure)
    departure -= cv2.resize(surface, (width, height))
    departure[~sheet] = 0
    return Backdrop(colour, departure, _length(departure), float(bare[rim].mean()))


def _padding(grey: Raster) -> int:
    """How many leading rows are of one flat tone that ends along a straight edge."""
    samples = grey[:, ::4].astype(np.int16)
    differing = (np.abs(samples - samples[0, 0]) > _PADDING_TOLERANCE).mean(axis=1)
    rows = int(np.argmax(differing > 0.1))
    # JPEG blurs the edge over a few rows.
    edge = np.flatnonzero(differing[rows : rows + 6] > 0.7)
    return rows + int(edge[0]) + 3 if rows >= 2 and edge.size else 0


def _inside_surround(image: Raster) -> Mask:
    """A straight-sided sheet that lies on a corner's colour, or else the whole image."""
    area = image.shape[0] * image.shape[1]
    tried: list[Raster] = []
    for corner in image[[0, 0, -1, -1], [0, -1, 0, -1]].astype(np.float64):
        if any(np.abs(corner - other).max() < _SURROUND_TOLERANCE / 2 for other in tried):
            continue
        tried.append(corner)
        surround = cv2.inRange(image, corner - _SURROUND_TOLERANCE, corner + _SURROUND_TOLERANCE)
        if not (parts := contours(surround == 0)):
            continue
        part = max(parts, key=len)
        hull = cv2.convexHull(part)
        hull_area = cv2.contourArea(hull)
        polygon = cv2.approxPolyDP(hull, 1.5, closed=True)
        if (
            _MIN_SHEET_SHARE * area < hull_area < 0.97 * area
            and len(polygon) <= _MAX_SHEET_CORNERS
            and cv2.contourArea(part) > 0.96 * hull_area
        ):
            return cv2.erode(filled([hull], image.shape).view(np.uint8), np.ones((5, 5))) > 0
    return np.ones(image.shape[:2], np.bool_)


def _shade_and_hue_axes(colour: Raster) -> Raster:
    """Rows: the direction in RGB along which shade moves `colour`, and two across it."""
    shade = colour + 30  # Black has no hue of its own.
    shade /= np.linalg.norm(shade)
    green = np.array([0, 1, 0]) - shade[1] * shade
    green /= np.linalg.norm(green)
    axes = [_SHADE_WEIGHT * shade, _HUE_WEIGHT * green, _HUE_WEIGHT * np.cross(shade, green)]
    return np.array(axes, np.float32)


def _fit_surface(cells: Raster, inside: Mask, rim: Mask) -> tuple[Raster, Mask]:
    """A quadratic grown inward from the rim and corrected locally, and the cells that it fits."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in inside.shape), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * y, x * x, y * y], axis=-1).astype(np.float32)
    ridge = np.diag([1e-3, 0.1, 0.1, 0.1, 1, 1]).astype(np.float32)
    misfit = _length(cells)
    bare = rim & (misfit <= 2 * np.median(misfit[rim]) + 4)
    for _ in range(3):
        known = terms[bare]
        surface = terms @ np.linalg.solve(known.T @ known + ridge, known.T @ cells[bare])
        misfit = _length(cells - surface)
        tolerance = min(2 * float(np.median(misfit[rim])) + 5, 14)
        bare = inside & (misfit < tolerance)
    for _ in range(2):
        weight = bare.astype(np.float32)
        residual = cv2.blur((cells - surface) * weight[..., None], (7, 7))
        surface += residual / (cv2.blur(weight, (7, 7))[..., None] + 0.05)
        bare = inside & (_length(cells - surface) < tolerance)
    return surface, bare


def _length(vectors: Raster) -> Raster:
    return cv2.sqrt(cv2.transform(vectors * vectors, np.ones((1, 3))))
