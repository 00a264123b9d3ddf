"""Boundary points that may be a base or an apex, described without regard to rotation.

Points are complex numbers here, so that dividing by a direction turns the leaf to face it.
"""

import cv2
import numpy as np

from leafset.imaging.blade import Blade, evenly_spaced
from leafset.imaging.decode import RgbImage
from leafset.imaging.raster import Points, Raster, reduced, square

CANDIDATES = 80

_GRID = 96
_DEPTHS = np.linspace(0.06, 1.94, 12)
_OFFSETS = np.array([0.04, 0.12, 0.22, 0.36, 0.54, 0.76])
_PROBES = (_DEPTHS[:, None] + 1j * _OFFSETS).astype(np.complex64)
_RINGS = np.outer([0.07, 0.16, 0.32], np.exp(2j * np.pi * (np.arange(12) + 0.5) / 12))
_AXIS = np.linspace(0.1, 1.7, 7)


def candidate_points(blade: Blade) -> Points:
    """Points all round the margin; the first is the petiole's joint, if there is one."""
    points = evenly_spaced(blade.margin, CANDIDATES * 8).reshape(CANDIDATES, 8, 2)
    # Each stretch is stood for by its outermost point, so that no tip falls between two.
    outermost = np.linalg.norm(points - blade.centroid, axis=2).argmax(axis=1)
    if blade.petiole:
        outermost[0] = 0
    return np.asarray(points[np.arange(CANDIDATES), outermost])


def describe_candidates(points: Points, blade: Blade, image: RgbImage) -> Raster:
    """What the blade looks like from each point when facing the centroid, shape (n, F)."""
    spots = (points - blade.centroid) @ (1, 1j) / blade.radius
    distance = np.abs(spots) + 1e-6
    inward = -(spots + 1e-6) / distance
    silhouette, veins = _maps(blade, image)

    def seen(picture: Raster, probes: Raster) -> Raster:
        places = (spots[:, None] + inward[:, None] * probes.ravel()) * (_GRID / 3)
        grid = (places + _GRID / 2 * (1 + 1j)).astype(np.complex64).view(np.float32)
        values = cv2.remap(picture, grid.reshape(len(spots), -1, 2), None, cv2.INTER_LINEAR)
        return values.reshape(len(spots), *probes.shape)

    left, right = seen(silhouette, _PROBES), seen(silhouette, _PROBES.conj())
    lopsided = np.abs(left - right).reshape(len(spots), 3, -1).mean(axis=2)
    rings = seen(silhouette, _RINGS)
    return np.column_stack(
        [
            distance,
            distance / distance.max(),
            (left + right).mean(axis=2),
            lopsided,
            lopsided.sum(axis=1) - lopsided.sum(axis=1).min(),
            (rings[..., :6] + rings[..., :5:-1]).reshape(len(spots), 9, 2).mean(axis=2),
            seen(veins, _AXIS),
            _along_the_long_axis(spots, inward),
            *_petiole_features(spots, inward, blade),
        ]
    )


def _maps(blade: Blade, image: RgbImage) -> tuple[Raster, Raster]:
    """The blade, and the strength of its veins, on a grid three radii wide about the centroid."""
    zoom = _GRID / (3 * blade.radius)
    to_grid = np.column_stack([zoom * np.eye(2), _GRID / 2 - zoom * blade.centroid])
    fine = (2 * _GRID, 2 * _GRID)
    inside = cv2.warpAffine(blade.mask.view(np.uint8) * np.uint8(255), 2 * to_grid, fine)
    grey = reduced(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), max(blade.mask.shape))
    grey = cv2.warpAffine(grey, 2 * to_grid, fine)
    lines = cv2.absdiff(grey, cv2.medianBlur(grey, 5))
    interior = cv2.threshold(cv2.erode(inside, square(5)), 254, 255, cv2.THRESH_BINARY)[1]
    lines = cv2.dilate(cv2.bitwise_and(lines, interior), square(5))
    typical = cv2.mean(lines, interior)[0] + 0.5
    veins = np.sqrt(
        cv2.blur(cv2.resize(lines, (_GRID, _GRID)).astype(np.float32), (3, 3)) / typical
    )
    return cv2.resize(inside, (_GRID, _GRID)).astype(np.float32) / 255, veins


def _along_the_long_axis(spots: Raster, inward: Raster) -> Raster:
    return np.asarray((np.mean(spots**2) / inward**2).real)


def _petiole_features(spots: Raster, inward: Raster, blade: Blade) -> list[Raster]:
    if blade.petiole is None:
        return [np.zeros(len(spots))] * 5
    joint = (blade.petiole.joint - blade.centroid) @ (1, 1j) / blade.radius
    # A short stalk may be a drawn-out apex, so it says less.
    length = np.sqrt(min(blade.petiole.length / blade.radius, 0.5))
    turn = np.abs(np.angle(-inward * np.conj(joint)))
    gap = np.abs(spots - joint)
    closeness = [np.exp(-gap / 0.05), np.exp(-gap / 0.3), np.exp((turn - np.pi) / 0.25)]
    return [length * value for value in (np.ones(len(spots)), np.cos(turn), *closeness)]
