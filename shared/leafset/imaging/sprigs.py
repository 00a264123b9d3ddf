"""Tell one leaf, simple or compound, from leaves that touch or share a stem."""

import functools

import cv2
import numpy as np

from leafset.imaging.kernel_svm import FITTED, KernelSvm
from leafset.imaging.raster import Mask, Raster, contours, disc, filled, nested_contours

SPRIG_SVM_PATH = FITTED / "sprigs.npz"

_SIDE = 112
_ANGLES = 96
_ONE_BLADE_SOLIDITY = 0.95
_MIN_LENGTH = 48
# Insects' bites make one blade look like several leaves.
# As shares of the leaf's length, of its area and of a gap's area.
_WIDEST_BITE = 0.1
_SMALLEST_BITE = 0.003
_MIN_EATEN, _MAX_EATEN = 0.02, 0.35
_MIN_ROUNDNESS = 0.5
_MIN_SOLIDITY = 0.8


def looks_crowded(mask: Mask) -> bool:
    """Whether the shape is of leaves that touch or share a stem, and not of one chewed blade."""
    if not holds_several_leaves(mask):
        return False
    whole = _without_bites(mask)
    return whole is None or holds_several_leaves(whole)


def holds_several_leaves(mask: Mask) -> bool:
    features = describe_silhouette(mask)
    return features is not None and bool(_shipped_svm().scores(features[None])[0, 0] > 0)


def describe_silhouette(mask: Mask) -> Raster | None:
    """Features that ignore size and rotation; None for a convex shape or one too small to judge."""
    hull = cv2.convexHull(np.concatenate(contours(mask)))
    centre, radius = cv2.minEnclosingCircle(hull)
    solidity = np.count_nonzero(mask) / (cv2.contourArea(hull) + 1)
    if solidity > _ONE_BLADE_SOLIDITY or 2 * radius < _MIN_LENGTH:
        return None
    zoom = (_SIDE / 2 - 2) / radius
    to_square = np.column_stack([zoom * np.eye(2), _SIDE / 2 - zoom * np.array(centre)])
    shape = cv2.warpAffine(cv2.blur(mask * np.uint8(255), (2, 2)), to_square, (_SIDE, _SIDE))
    solid = shape > 50
    if not solid.any():
        return None
    depth = cv2.distanceTransform(solid.view(np.uint8), cv2.DIST_L2, 3)
    sides = cv2.minAreaRect(hull)[1]
    return np.concatenate(
        [
            [solidity, min(sides) / max(sides), np.count_nonzero(solid) / solid.size],
            _outline(solid),
            _lobes(depth),
            _stalks(depth),
            _symmetry(shape),
        ]
    )


def _outline(solid: Mask) -> Raster:
    """Its length, the holes that overlapping leaves enclose, and the depths of its bays."""
    parts, holes = nested_contours(solid)
    area = np.count_nonzero(solid)
    outline = max(parts, key=len)
    ends: Raster = np.sort(cv2.convexHull(outline, returnPoints=False).ravel())
    points = outline[:, 0] @ (1, 1j)
    side = np.searchsorted(ends, np.arange(len(points)), "right")
    start, end = points[ends[side - 1]], points[ends[side % len(ends)]]
    depth = np.abs(((points - start) * np.exp(-1j * np.angle(end - start))).imag)
    bays = np.sort(np.concatenate([np.maximum.reduceat(depth, ends), np.zeros(6)]))[-6:]
    enclosed = sum(cv2.contourArea(hole) for hole in holes)
    length = sum(map(len, parts))
    return np.array([np.log(length**2 / area), np.sqrt(enclosed / area), *np.sqrt(bays / _SIDE)])


def _lobes(depth: Raster) -> Raster:
    """Into how many cores, and how unequal, the shape falls as it is worn away."""
    solid = depth > 0
    deepest, area = float(depth.max()), np.count_nonzero(solid)
    features = [np.log(deepest**2 / area), np.count_nonzero(solid & (depth < 1.5)) / area]
    for share in (0.15, 0.3, 0.5, 0.7):
        cores = depth > share * deepest
        sizes = sorted([0, 0, *(cv2.contourArea(core) + len(core) / 2 for core in contours(cores))])
        features += [
            np.count_nonzero(cores) / area,
            np.log(len(sizes) - 2),
            sizes[-3] / sizes[-1],
            sizes[-2] / sizes[-1],
        ]
    return np.array(features)


def _stalks(depth: Raster) -> Raster:
    """A leaf has one petiole and a straight rachis; a plant has many stalks, pointing apart."""
    width = float(min(max(0.35 * depth.max(), 1.5), 3))
    from_blades = cv2.distanceTransform((depth <= width).view(np.uint8), cv2.DIST_L2, 3)
    stalks = (depth > 0) & (from_blades > width + 2)
    lengths = sorted([0, 0, 0, 0, *map(len, contours(stalks))])[-4:]
    moments = cv2.moments(stalks.view(np.uint8))
    scatter = [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
    spreads = np.sqrt(np.abs(cv2.eigen(np.array(scatter))[1][::-1, 0]) / (moments["m00"] + 5))
    # A needle has no blade, which puts it infinitely far from one.
    reach = min(from_blades[stalks].max(initial=0), _SIDE) / depth.max()
    return np.concatenate([np.sqrt(lengths), spreads, np.log1p([reach, moments["m00"]])])


def _symmetry(shape: Raster) -> Raster:
    """How well the shape matches its best mirror image, and how its mass lies about its centre."""
    moments = cv2.moments(shape)
    centre = (moments["m10"] / moments["m00"], moments["m01"] / moments["m00"])
    flags = cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    polar = cv2.warpPolar(shape, (20, _ANGLES), centre, 0.6 * _SIDE, flags) / 255
    spectrum = np.fft.rfft(polar * np.sqrt(np.arange(20) + 0.5), axis=0)
    spectrum[0] = 0
    power = np.abs(spectrum) ** 2
    features = [polar.mean(axis=0).reshape(5, 4).mean(axis=1)]
    features.append(np.sqrt(power[1:7].sum(axis=1) / (power.sum() + 1e-9)))
    for harmonics in (5, 10, 40):
        # Squaring the spectrum correlates each ring with its reflection in every axis at once.
        mirrored = np.fft.irfft((spectrum[:harmonics] ** 2).sum(axis=1), 2 * _ANGLES).max()
        mismatch = 1 - mirrored * _ANGLES / (power[:harmonics].sum() + 1e-9)
        features.append(np.log([max(mismatch, 0) + 0.01]))
    return np.concatenate(features)


@functools.cache
def _shipped_svm() -> KernelSvm:
    return KernelSvm.load(SPRIG_SVM_PATH)


def _without_bites(mask: Mask) -> Mask | None:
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
