"""A marked leaf's real margin, cut out of its surroundings by colour."""

from dataclasses import replace

import cv2
import numpy as np

from leafset.imaging.blade import find_blade
from leafset.imaging.decode import RgbImage
from leafset.imaging.landmarks import LeafGeometry, blade_geometry
from leafset.imaging.raster import Mask, Raster, filled, reduced

_RADIUS_PIXELS = 64
_ITERATIONS = 2
_HALO = 0.06
_PAPER = 245
_MIN_SEED_PIXELS = 20


def cut_out(image: RgbImage, marked: LeafGeometry) -> LeafGeometry:
    """GrabCut, seeded by the marked region, which is kept if it is too small to learn from."""
    side = round(max(marked.image_size) * _RADIUS_PIXELS / marked.radius)
    small = reduced(image, side)
    zoom = np.divide(small.shape[1::-1], marked.image_size)

    def region(length: float, width: float) -> Mask:
        axis = (marked.apex - marked.base) @ (1, 1j)
        seen = (marked.outline - marked.centroid) @ (1, 1j) / axis
        points = (length * seen.real + 1j * width * seen.imag) * axis
        corners = (np.column_stack([points.real, points.imag]) + marked.centroid) * zoom
        return filled([corners.astype(np.int32)], small.shape)

    core, reach = region(0.85, 0.3), region(1.25, 1.4)
    labels: Raster = np.full(small.shape[:2], cv2.GC_BGD, np.uint8)
    labels[reach] = cv2.GC_PR_BGD
    labels[region(1, 1)] = cv2.GC_PR_FGD
    labels[core] = cv2.GC_FGD
    left, top, width, height = cv2.boundingRect(reach.view(np.uint8))
    window = np.s_[max(0, top - 8) : top + height + 8, max(0, left - 8) : left + width + 8]
    seeds = labels[window].copy()
    if min(core.sum(), (~_is_leaf(seeds)).sum()) < _MIN_SEED_PIXELS:
        return marked

    cv2.setRNGSeed(0)  # GrabCut starts from k-means, and the same marks must give the same leaf.
    mixtures = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(small[window], seeds, (0, 0, 0, 0), *mixtures, _ITERATIONS, cv2.GC_INIT_WITH_MASK)
    labels[window] = seeds
    _, parts = cv2.connectedComponents(_is_leaf(labels).view(np.uint8))
    blade = find_blade(np.isin(parts, parts[core]))
    base, apex = (point * zoom - 0.5 for point in (marked.base, marked.apex))
    return replace(blade_geometry(blade, base, apex, marked.image_size), source="marked")


def on_paper(image: RgbImage, leaf: LeafGeometry) -> RgbImage:
    """The surroundings fade to white just outside the cut, which may have missed some teeth."""
    side = max(3, int(leaf.radius * _HALO))
    mask = cv2.resize(leaf.mask.astype(np.float32), leaf.image_size)
    kept = cv2.blur(cv2.dilate(mask, np.ones((side, side))), (side, side))
    return np.asarray(cv2.blendLinear(image, np.full_like(image, _PAPER), kept, 1 - kept), np.uint8)


def _is_leaf(labels: Raster) -> Mask:
    return np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD))
