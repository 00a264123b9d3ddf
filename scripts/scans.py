"""Leaves on plain backgrounds from the public data sets, and labels derived from upright ones."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from leafset.errors import ImageError
from leafset.imaging.blade import find_blade
from leafset.imaging.decode import RgbImage, decode_image
from leafset.imaging.raster import Mask, Points, rim
from leafset.imaging.segment import separate_leaf

UPRIGHT_DATASETS = ("swedish", "imageclef2011")

_MAX_TILT = 25


@dataclass(frozen=True, eq=False)
class Scan:
    species: str
    image: RgbImage
    mask: Mask


def read_scans(manifest: Path, per_species: int | None = None) -> Iterator[Scan]:
    """The rows that are not photos and have a sound mask, evenly thinned within each species."""
    by_species: dict[str, list[str]] = {}
    with manifest.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row.get("view") != "photo":
                by_species.setdefault(row["species"], []).append(row["path"])
    for species, paths in by_species.items():
        count = min(len(paths), per_species or len(paths))
        for index in np.linspace(0, len(paths) - 1, count).round().astype(int):
            image = decode_image((manifest.parent / paths[index]).read_bytes())
            try:
                found = separate_leaf(image)
            except ImageError:
                continue
            if found.sound and found.mask is not None:
                yield Scan(species, image, found.mask)


def derive_landmarks(scan: Scan) -> Points | None:
    """Base and apex in the image's pixels, shape (2, 2), if the leaf is whole and upright.

    The base is where a petiole that points down meets the blade, or else the lowest point.
    The apex is the point furthest along the line from there through the centroid.
    """
    frame = rim(np.ones_like(scan.mask), 1)
    if np.count_nonzero(scan.mask & frame) > 0.05 * np.count_nonzero(frame):
        return None
    blade = find_blade(scan.mask)
    petiole, margin = blade.petiole, blade.margin
    if petiole and petiole.tip[1] > blade.centroid[1] + 0.3 * blade.radius:
        base = petiole.joint
    elif petiole and petiole.length > 0.3 * blade.radius:
        return None
    else:
        base = margin[margin[:, 1] > margin[:, 1].max() - 1].mean(axis=0)
    axis = (blade.centroid - base) @ (1, 1j)
    seen = (margin - base) @ (1, 1j) / axis
    apex = margin[np.argmax(seen.real - 0.4 * np.abs(seen.imag))]
    x, y = apex - base
    if abs(np.degrees(np.arctan2(x, -y))) > _MAX_TILT:
        return None
    zoom = np.divide(scan.image.shape[1::-1], scan.mask.shape[::-1])
    return (np.array([base, apex]) + 0.5) * zoom


def turned(image: RgbImage, points: Points, degrees: float) -> tuple[RgbImage, Points]:
    """The image turned anticlockwise, with black corners as editors leave, and `points` with it."""
    result = np.asarray(Image.fromarray(image).rotate(degrees, Image.Resampling.BICUBIC, True))
    spots = (
        (points - np.divide(image.shape[1::-1], 2)) @ (1, 1j) * np.exp(-1j * np.radians(degrees))
    )
    return result, np.column_stack([spots.real, spots.imag]) + np.divide(result.shape[1::-1], 2)
