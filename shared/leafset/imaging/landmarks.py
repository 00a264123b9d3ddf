"""A leaf's base, apex, centroid and bounding circle, found (paper 4.6.1) or marked (4.6.2)."""

import functools
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from leafset.imaging.blade import Blade, find_blade
from leafset.imaging.candidates import candidate_points, describe_candidates
from leafset.imaging.decode import RgbImage
from leafset.imaging.kernel_svm import FITTED, KernelSvm
from leafset.imaging.raster import Mask, Points, Raster, filled
from leafset.imaging.segment import MASK_SIDE
from leafset.observations.marks import Landmarks, Marks, Point

DETECTOR_PATH = FITTED / "landmarks.npz"

_NEIGHBOURHOOD = 0.7
_MAX_OUTLINE_POINTS = 200


@dataclass(frozen=True, eq=False)
class LeafGeometry:
    """Where a leaf lies, in pixels from the image's top left corner."""

    base: Points
    apex: Points
    centroid: Points
    radius: float
    """Of the blade's bounding circle."""
    outline: Points
    """The blade's margin, simplified."""
    mask: Mask
    """The blade without its petiole, with the image's aspect but fewer pixels."""
    image_size: tuple[int, int]
    """Width and height."""
    source: Literal["found", "marked"]

    @property
    def landmarks(self) -> Landmarks:
        base, apex = self._fractions(np.array([self.base, self.apex]))
        return Landmarks(base, apex, self.source)

    @property
    def outline_fractions(self) -> tuple[Point, ...]:
        return self._fractions(self.outline)

    @property
    def tilt(self) -> float:
        """Degrees by which the apex leans clockwise from straight above the base."""
        x, y = self.apex - self.base
        return float(np.degrees(np.arctan2(x, -y)))

    def _fractions(self, points: Points) -> tuple[Point, ...]:
        return tuple((x, y) for x, y in np.clip(points / self.image_size, 0, 1).round(4).tolist())


def find_geometry(mask: Mask, image: RgbImage) -> LeafGeometry:
    """Detect the landmarks of the leaf that `segment` found in `image`."""
    blade = find_blade(mask)
    base, apex = detect_landmarks(blade, image, _shipped_detector())
    return blade_geometry(blade, base, apex, (image.shape[1], image.shape[0]))


def blade_geometry(blade: Blade, base: Points, apex: Points, size: tuple[int, int]) -> LeafGeometry:
    """From the pixels of the blade's mask to those of an image of `size`."""
    zoom = np.divide(size, blade.mask.shape[::-1])
    base, apex, centroid, outline = (
        (points + 0.5) * zoom for points in (base, apex, blade.centroid, _simplified(blade.margin))
    )
    radius = blade.radius * float(zoom.max())
    return LeafGeometry(base, apex, centroid, radius, outline, blade.mask, size, "found")


def marked_geometry(marks: Marks, image_shape: tuple[int, ...]) -> LeafGeometry:
    """A leaf-shaped region from base to apex, as wide as the edge mark and widest beside it."""
    size = (image_shape[1], image_shape[0])
    base, apex, edge = (np.multiply(point, size) for point in (marks.base, marks.apex, marks.edge))
    axis = (apex - base) @ (1, 1j)
    widest = (edge - base) @ (1, 1j) / axis
    phase = np.linspace(0, np.pi, 21)
    along = np.interp(-np.cos(phase), (-1, 0, 1), (0, np.clip(widest.real, 0.15, 0.85), 1))
    side = along + 1j * abs(widest.imag) * np.sin(phase) ** 1.3
    margin = np.concatenate([side, side[-2:0:-1].conj()]) * axis
    outline = base + np.column_stack([margin.real, margin.imag])

    zoom = min(1, MASK_SIDE / max(size))
    shape = (max(1, round(size[1] * zoom)), max(1, round(size[0] * zoom)))
    corners = np.clip(outline * zoom, 0, (shape[1] - 1, shape[0] - 1)).astype(np.int32)
    _, radius = cv2.minEnclosingCircle(outline.astype(np.float32))
    mask = filled([corners], shape)
    return LeafGeometry(base, apex, (base + apex) / 2, radius, outline, mask, size, "marked")


def detect_landmarks(blade: Blade, image: RgbImage, detector: KernelSvm) -> tuple[Points, Points]:
    """The best base and apex, each outside the other's neighbourhood (paper figure 11)."""
    points = candidate_points(blade)
    as_base, as_apex = detector.scores(describe_candidates(points, blade, image)).T
    spots = (points - blade.centroid) @ (1, 1j)
    apart = np.abs(spots[:, None] - spots) > _NEIGHBOURHOOD * blade.radius
    bearings = np.exp(1j * np.angle(spots))
    opposite = -(bearings[:, None] * bearings.conj()).real
    merit = np.where(apart, as_base[:, None] + as_apex + 2 * opposite, -np.inf)
    base, apex = np.unravel_index(merit.argmax(), merit.shape)
    return points[base], points[apex]


@functools.cache
def _shipped_detector() -> KernelSvm:
    return KernelSvm.load(DETECTOR_PATH)


def _simplified(margin: Points) -> Raster:
    tolerance = 0.7
    while True:
        corners = cv2.approxPolyDP(margin.astype(np.float32), tolerance, closed=True)
        if len(corners) <= _MAX_OUTLINE_POINTS:
            return corners[:, 0].astype(np.float64)
        tolerance *= 1.5
