"""Otsu segmentation of a leaf on a plain background (paper 4.6.1)."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafset.errors import ImageError
from leafset.imaging.backdrop import Backdrop, even_backdrop, find_sheet, fit_backdrop
from leafset.imaging.decode import RgbImage
from leafset.imaging.foreground import Thing, find_things
from leafset.imaging.raster import (
    Mask,
    Raster,
    contours,
    filled,
    grown,
    nested_contours,
    quantile,
    reduced,
    rim,
    square,
)
from leafset.imaging.ruling import without_ruling
from leafset.imaging.sprigs import looks_crowded
from leafset.options import Background, Scene
from leafset.results.result import Notice

MASK_SIDE = 256

_MIN_CONTRAST = 6
_MAX_GRAIN = 5.0
_MIN_LEAF_PIXELS = 20
_MIN_LEAFINESS = 0.1
_NO_LEAFINESS = 0.004
_OTHER_LEAF_SHARE = 0.08
_RIVAL_LOOKS = 0.1
_SPECK_OUTLINE = 10

SEVERAL_LEAVES = Notice(
    "several_leaves",
    "the image seems to hold leaves that overlap, or a whole plant; "
    "lay the leaves apart, or mark one leaf's base, apex and edge",
)


@dataclass(frozen=True, eq=False)
class Segmentation:
    background: Scene
    mask: Mask | None = None
    """The leaf with its petiole, at most `MASK_SIDE` long. None on a cluttered background."""
    sound: bool = False
    """The mask can be trusted, and the leaf is large enough to crop to."""
    warnings: tuple[Notice, ...] = ()
    wiped: RgbImage | None = None
    """The image without its paper's ruled lines, if it has any. Describe this one instead."""
    alone: bool = False
    """The mask is in one piece, and nothing else in the picture could be a leaf."""


def segment(image: RgbImage, background: Background = "auto") -> Segmentation:
    """Find the leaf on a plain background, or say that the background is cluttered."""
    found = separate_leaf(image, background)
    if found.mask is not None and not found.warnings and looks_crowded(found.mask):
        return replace(found, warnings=(SEVERAL_LEAVES,))
    return found


def separate_leaf(image: RgbImage, background: Background = "auto") -> Segmentation:
    """As `segment`, but taking whatever touches the leaf for a part of it."""
    sheet, backdrop = _sheet_and_backdrop(image)
    may_be_ruled = background != "cluttered" and _has_marked_rim(backdrop)
    wiped = without_ruling(image) if may_be_ruled else None
    unruled = None if wiped is None else _sound_leaf(wiped, background)
    # Lines too faint to mislead are left as they are.
    if unruled and not _same_leaf(_sound_leaf(image, background), unruled):
        return replace(unruled, wiped=wiped)
    return _separate(image, sheet, backdrop, background)


def retraced(rough: Mask, image: RgbImage, paper: Raster) -> Mask:
    """The edge that `segment` would give a leaf on even `paper`, which lies about at `rough`."""
    backdrop = even_backdrop(reduced(image, MASK_SIDE), paper)
    rough = cv2.resize(rough * np.uint8(255), backdrop.contrast.shape[::-1]) > 110
    ridges = cv2.morphologyEx(backdrop.contrast, cv2.MORPH_TOPHAT, square(5))
    foreground = _foreground_like(rough.view(np.uint8), backdrop, ridges) & grown(rough, 2)
    parts = [part for part in contours(foreground) if len(part) > _SPECK_OUTLINE]
    mask = without_pinholes(foreground & filled(parts, rough.shape))
    # One threshold may lose the pale half of a leaf.
    is_whole = np.count_nonzero(rough & ~grown(mask, 2)) < 0.05 * np.count_nonzero(rough)
    return mask if is_whole else without_pinholes(rough)


def _sound_leaf(image: RgbImage, background: Background) -> Segmentation | None:
    with suppress(ImageError):
        if (found := _separate(image, *_sheet_and_backdrop(image), background)).sound:
            return found
    return None


def _same_leaf(first: Segmentation | None, second: Segmentation) -> bool:
    if first is None or first.mask is None or second.mask is None:
        return False
    beyond = np.count_nonzero(first.mask & ~grown(second.mask, 2))
    shared = np.count_nonzero(first.mask & second.mask) / np.count_nonzero(second.mask)
    return bool(first.warnings == second.warnings and beyond < 20 and shared > 0.95)


def _sheet_and_backdrop(image: RgbImage) -> tuple[Mask, Backdrop]:
    small = reduced(image, MASK_SIDE)
    sheet = find_sheet(small)
    return sheet, fit_backdrop(small, sheet)


def _has_marked_rim(backdrop: Backdrop) -> bool:
    """A quick test that spares clean scans and outdoor photos the search for ruled lines."""
    if backdrop.colour.min() < 110:
        return False
    tops = (backdrop.contrast[8:40], backdrop.contrast[-40:-8])
    sides = (backdrop.contrast[:, 8:40], backdrop.contrast[:, -40:-8])
    marked = [strip.size and np.mean(strip > 4) > 0.04 for strip in (*tops, *sides)]
    return sum(map(bool, marked)) >= 3


def _separate(
    image: RgbImage, sheet: Mask, backdrop: Backdrop, background: Background
) -> Segmentation:
    if backdrop.contrast.max() < _MIN_CONTRAST:
        raise _no_leaf()
    plain = (
        backdrop.rim_share >= (0.4 if backdrop.is_paper else 0.6) and backdrop.grain < _MAX_GRAIN
    )
    if background == "cluttered" or (background == "auto" and not plain):
        return Segmentation("cluttered")

    rough = find_things(_rough_foreground(backdrop), backdrop.departure, sheet)
    if not rough or (backdrop.is_paper and rough[0].leafiness < _NO_LEAFINESS):
        raise _no_leaf()
    ridges = cv2.morphologyEx(backdrop.contrast, cv2.MORPH_TOPHAT, square(5))
    foreground = _foreground_like(rough[0].contour, backdrop, ridges)
    faint_stalks = ridges > 3 + 3 * backdrop.grain
    things = find_things(foreground, backdrop.departure, sheet) or rough
    leaf, others = _gather_leaf(things, faint_stalks)
    mask = without_pinholes(leaf & foreground) if things is not rough else leaf

    plain = plain and _is_plain(mask | others, foreground, backdrop, sheet)
    if background == "auto" and not plain:
        return Segmentation("cluttered")
    length = max(cv2.boundingRect(mask.view(np.uint8))[2:]) * image.shape[0] / mask.shape[0]
    sound = plain and length >= _MIN_LEAF_PIXELS and things[0].leafiness >= _MIN_LEAFINESS
    warnings = (SEVERAL_LEAVES,) if others.any() else ()
    return Segmentation(
        "plain", mask, sound, warnings, alone=_is_alone(mask, rough + things, sheet)
    )


def _is_alone(mask: Mask, things: list[Thing], sheet: Mask) -> bool:
    """A quick test that spares most single leaves the search for more."""
    smallest = 0.01 * np.count_nonzero(mask)
    rivals = [thing for thing in things if thing.area > smallest and thing.looks > _RIVAL_LOOKS]
    parts = [part for part in contours(mask) if cv2.contourArea(part) > 3 * smallest]
    # On a patterned table, the whole sheet may have been taken for the leaf.
    boxed = any(cv2.contourArea(p) > 0.82 * math.prod(cv2.minAreaRect(p)[1]) for p in parts)
    return bool(
        len(parts) < 2
        and not boxed
        and np.count_nonzero(sheet) > 0.62 * sheet.size
        and all(mask[one.contour[:, 0, 1], one.contour[:, 0, 0]].any() for one in rivals)
    )


def _otsu(contrast: Raster) -> float:
    levels = cv2.convertScaleAbs(contrast)
    _, above = cv2.threshold(levels, 0, 0, cv2.THRESH_TOZERO | cv2.THRESH_OTSU)
    # Otsu's criterion is flat across an empty gap, and OpenCV gives the gap's low end.
    high, total, count = cv2.sumElems(above)[0], cv2.sumElems(levels)[0], cv2.countNonZero(above)
    return (high / max(count, 1) + (total - high) / max(levels.size - count, 1)) / 2


def _rough_foreground(backdrop: Backdrop) -> Mask:
    """A low threshold, so that a black ruler cannot hide a pale needle."""
    contrast = backdrop.contrast
    threshold = max(min(0.6 * _otsu(contrast), 20), _MIN_CONTRAST + 2 * backdrop.grain)
    return contrast > threshold


def _foreground_like(outline: Raster, backdrop: Backdrop, ridges: Raster) -> Mask:
    """Otsu's threshold as set around `outline`, less shadows, plus stalks too thin to pass it."""
    left, top, width, height = cv2.boundingRect(outline)
    window = np.s_[max(0, top - 6) : top + height + 6, max(0, left - 6) : left + width + 6]
    contrast = backdrop.contrast
    threshold = max(0.85 * _otsu(contrast[window]), _MIN_CONTRAST + 2 * backdrop.grain)
    solid = contrast > threshold
    solid[window] &= ~_shadow(solid[window], backdrop.departure[window])
    return solid | (ridges > max(0.25 * threshold, 4 + 2 * backdrop.grain))


def _shadow(solid: Mask, departure: Raster) -> Mask:
    """Pixels of the backdrop's hue, and lighter than the leaf, beside a coloured leaf."""
    if not solid.any():
        return solid
    shade, green, blue = (cv2.extractChannel(departure, channel) for channel in range(3))
    hue = cv2.magnitude(green, blue)
    leaf_hue = quantile(hue[solid][::5], 0.7)
    if leaf_hue < 14:
        return np.zeros_like(solid)
    coloured = solid & (hue >= leaf_hue)
    leaf_shade = cv2.mean(shade, coloured.view(np.uint8))[0]
    neutral = (hue < 0.35 * leaf_hue) & (shade < 0) & (shade > min(0.8 * leaf_shade, -45))
    # Glare is as pale as a shadow, but the leaf encloses it.
    return neutral & ~filled(contours(solid & ~neutral), solid.shape)


def _gather_leaf(things: list[Thing], faint_stalks: Mask) -> tuple[Mask, Mask]:
    """The best thing with the leaflets close to it, and any other leaves."""
    best, shape = things[0], faint_stalks.shape
    alike = [
        thing for thing in things[1:] if thing.looks >= 0.25 * best.looks and thing.resembles(best)
    ]
    leaf = filled([best.contour], shape)
    if len(things) == 1:
        return leaf, np.zeros_like(leaf)
    foliage = leaf | filled([thing.contour for thing in alike], shape)
    _, clumps = cv2.connectedComponents((grown(foliage, 4) | faint_stalks).view(np.uint8))
    leaf = foliage & (clumps == clumps[best.contour[0, 0, 1], best.contour[0, 0, 0]])
    smallest = _OTHER_LEAF_SHARE * np.count_nonzero(leaf)
    others = [one.contour for one in things[1:] if one.area >= smallest and _is_leaf(one, best)]
    return leaf, filled(others, shape) & ~leaf


def _is_leaf(thing: Thing, best: Thing) -> bool:
    """Near the edge, where rulers and labels lie, only a close match for `best` counts."""
    if thing.resembles(best) and thing.looks > 0.8 * best.looks:
        return thing.remoteness < 0.78
    return thing.looks >= 0.45 * best.looks and thing.remoteness < 0.6


def without_pinholes(mask: Mask) -> Mask:
    """Fill specks of glare and pale veins, but not the gaps between leaflets."""
    largest = 0.004 * np.count_nonzero(mask)
    holes = [hole for hole in nested_contours(mask)[1] if cv2.contourArea(hole) < largest]
    return mask | filled(holes, mask.shape) if holes else mask


def _is_plain(foliage: Mask, foreground: Mask, backdrop: Backdrop, sheet: Mask) -> bool:
    """Whether little else lies around the foliage, and it does not run out of the picture."""
    bare = sheet & ~grown(foliage, 2)
    litter = np.count_nonzero(foreground & bare) / (np.count_nonzero(bare) + 1)
    edge = rim(sheet, 1)
    cut_off = np.count_nonzero(foliage & edge) / np.count_nonzero(edge)
    if backdrop.is_paper:
        return bool(cut_off < 0.4 and litter < (0.3 if backdrop.grain < 2 else 0.1))
    spotless = litter < 0.003 and backdrop.grain < 2.5
    return bool(cut_off < (0.15 if spotless else 0.03) and litter < 0.06)


def _no_leaf() -> ImageError:
    return ImageError(
        "no_leaf_found", "no leaf found: the image is blank, or nothing on it is like a leaf"
    )
