"""Otsu segmentation of a leaf on a plain background (paper 4.6.1)."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafset.errors import ImageError
from leafset.features.leaf import Scene
from leafset.imaging.backdrop import Backdrop, find_sheet, fit_backdrop
from leafset.imaging.decode import RgbImage
from leafset.imaging.foreground import Thing, find_things
from leafset.imaging.raster import Mask, Raster, contours, disc, filled, grown, reduced
from leafset.options import Background
from leafset.results import Notice

MASK_SIDE = 256

_MIN_CONTRAST = 9
_MIN_RIM_SHARE = 0.62
_MAX_GRAIN = 5.0
_MAX_LITTER = 0.12
_MAX_CUT_OFF = 0.2
_MIN_LEAF_PIXELS = 20
_MIN_LEAFINESS = 0.1
_OTHER_LEAF_SHARE = 0.08

SEVERAL_LEAVES = Notice(
    "several_leaves",
    "the image seems to hold several leaves or a whole plant; "
    "send one leaf per image, or mark one leaf's base, apex and edge",
)


@dataclass(frozen=True, eq=False)
class Segmentation:
    background: Scene
    mask: Mask | None = None
    """The leaf with its petiole, at most `MASK_SIDE` long. None on a cluttered background."""
    sound: bool = False
    """The mask can be trusted, and the leaf is large enough to crop to."""
    warnings: tuple[Notice, ...] = ()


def segment(image: RgbImage, background: Background = "auto") -> Segmentation:
    """Find the leaf on a plain background, or say that the background is cluttered."""
    small = reduced(image, MASK_SIDE)
    sheet = find_sheet(small)
    backdrop = fit_backdrop(small, sheet)
    if backdrop.contrast.max() < _MIN_CONTRAST:
        raise _no_leaf()
    plain = backdrop.rim_share >= _MIN_RIM_SHARE
    if background == "cluttered" or (background == "auto" and not plain):
        return Segmentation("cluttered")

    rough = find_things(_rough_foreground(backdrop, sheet), backdrop.departure, sheet)
    if not rough:
        raise _no_leaf()
    foreground = _foreground_like(rough[0], backdrop)
    things = find_things(foreground, backdrop.departure, sheet) or rough
    leaf, others = _gather_leaf(things, sheet.shape)
    mask = _without_pinholes(leaf & foreground) if things is not rough else leaf

    plain = plain and _is_plain(mask | others, foreground, backdrop, sheet)
    if background == "auto" and not plain:
        return Segmentation("cluttered")
    length = max(cv2.boundingRect(mask.view(np.uint8))[2:]) * image.shape[0] / mask.shape[0]
    sound = plain and length >= _MIN_LEAF_PIXELS and things[0].leafiness >= _MIN_LEAFINESS
    return Segmentation("plain", mask, sound, (SEVERAL_LEAVES,) if others.any() else ())


def _otsu(contrast: Raster) -> float:
    levels = cv2.convertScaleAbs(contrast)
    threshold, _ = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)
    # Otsu's criterion is flat across an empty gap, and OpenCV gives the gap's low end.
    above = (levels > threshold).view(np.uint8)
    return (cv2.mean(levels, above)[0] + cv2.mean(levels, 1 - above)[0]) / 2


def _rough_foreground(backdrop: Backdrop, sheet: Mask) -> Mask:
    """A low threshold, so that a black ruler cannot hide a pale needle."""
    contrast = backdrop.contrast
    threshold = max(min(0.6 * _otsu(contrast), 20), _MIN_CONTRAST)
    return contrast > threshold


def _foreground_like(leaf: Thing, backdrop: Backdrop) -> Mask:
    """Otsu's threshold as set around `leaf`, less shadows, plus stalks too thin to pass it."""
    left, top, width, height = cv2.boundingRect(leaf.contour)
    window = np.s_[max(0, top - 6) : top + height + 6, max(0, left - 6) : left + width + 6]
    contrast = backdrop.contrast
    threshold = max(0.85 * _otsu(contrast[window]), _MIN_CONTRAST)
    solid = contrast > threshold
    solid[window] &= ~_shadow(solid[window], backdrop.departure[window], backdrop.colour)
    ridges = cv2.morphologyEx(contrast, cv2.MORPH_TOPHAT, np.ones((5, 5)))
    return solid | (ridges > max(0.3 * threshold, 6))


def _shadow(solid: Mask, departure: Raster, backdrop_colour: Raster) -> Mask:
    """Pixels of the backdrop's hue, and lighter than the leaf, beside a coloured leaf."""
    shade, green, blue = cv2.split(departure)
    hue = cv2.magnitude(green, blue)
    if not solid.any():
        return solid
    leaf_hue = np.percentile(hue[solid][::5], 70)
    coloured = solid & (hue >= leaf_hue)
    leaf_shade = cv2.mean(shade, coloured.view(np.uint8))[0]
    if leaf_hue < 14:
        return np.zeros_like(solid)
    neutral = (hue < 0.35 * leaf_hue) & (shade < 0) & (shade > min(0.8 * leaf_shade, -45))
    # Glare is as pale as a shadow, but the leaf encloses it.
    return neutral & ~filled(contours(solid & ~neutral), solid.shape)


def _gather_leaf(things: list[Thing], shape: tuple[int, ...]) -> tuple[Mask, Mask]:
    """The best thing with the leaflets close to it, and any other leaves."""
    best = things[0]
    alike = [
        thing
        for thing in things[1:]
        if thing.leafiness >= 0.25 * best.leafiness and thing.resembles(best)
    ]
    leaf = filled([best.contour], shape)
    if not alike:
        return leaf, np.zeros_like(leaf)
    foliage = leaf | filled([thing.contour for thing in alike], shape)
    _, clumps = cv2.connectedComponents(grown(foliage, 3).view(np.uint8))
    leaf = foliage & (clumps == clumps[best.contour[0, 0, 1], best.contour[0, 0, 0]])
    smallest = _OTHER_LEAF_SHARE * np.count_nonzero(leaf)
    others = [
        thing.contour
        for thing in things[1:]
        if thing.area >= smallest and thing.leafiness >= 0.4 * best.leafiness
    ]
    return leaf, filled(others, shape) & ~leaf


def _without_pinholes(mask: Mask) -> Mask:
    """Fill specks of glare and pale veins, but not the gaps between leaflets."""
    outlines, nesting = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    largest = 0.004 * np.count_nonzero(mask)
    holes = [
        outline
        for outline, (*_, parent) in zip(outlines, nesting[0], strict=True)
        if parent >= 0 and cv2.contourArea(outline) < largest
    ]
    return mask | filled(holes, mask.shape)


def _is_plain(foliage: Mask, foreground: Mask, backdrop: Backdrop, sheet: Mask) -> bool:
    bare = sheet & ~grown(foliage, 2)
    if not bare.any():
        return False
    grain = np.median(backdrop.contrast[::3, ::3][bare[::3, ::3]])
    litter = np.count_nonzero(foreground & bare) / np.count_nonzero(bare)
    rim = sheet & (cv2.erode(sheet.view(np.uint8), disc(1), borderValue=(0,)) == 0)
    cut_off = np.count_nonzero(foliage & rim) / np.count_nonzero(rim)
    return bool(grain <= _MAX_GRAIN and litter <= _MAX_LITTER and cut_off <= _MAX_CUT_OFF)


def _no_leaf() -> ImageError:
    return ImageError("no_leaf_found", "no leaf found: the image is blank")
