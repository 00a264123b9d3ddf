"""Synthetic sheets of several leaves, composed from scans of single ones."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from leafset.imaging.decode import RgbImage
from leafset.imaging.raster import Points, Raster
from scripts.scans import Scan

Arrangement = Literal["separate", "touching", "on a stem"]

_SIDE = 400
_STEM = (85, 75, 40, 255)


def compose(
    scans: Sequence[Scan], arrangement: Arrangement, random: np.random.Generator
) -> RgbImage:
    """Lay copies of upright `scans` on white paper."""
    sheet = np.zeros((_SIDE, _SIDE, 4), np.uint8)
    if arrangement == "on a stem":
        _grow_sprig(sheet, scans, random)
    else:
        _scatter(sheet, scans, random, touching=arrangement == "touching")
    return np.where(sheet[..., 3:] > 127, sheet[..., :3], np.uint8(250))


def _scatter(
    sheet: Raster, scans: Sequence[Scan], random: np.random.Generator, *, touching: bool
) -> None:
    wanted, laid = random.choice([2, 2, 2, 3, 3, 4, 5]), 0
    length = _SIDE * random.uniform(0.55, 0.7) / np.sqrt(wanted)
    heading, spread = random.uniform(0, 360), random.choice([10, 40, 180])
    while laid < wanted:
        scan = scans[int(random.integers(len(scans)))]
        angle = heading + random.uniform(-spread, spread)
        middle = random.uniform(0.25, 0.75, 2) * _SIDE
        foot = middle - _direction(angle) * length / 2
        leaf = _placed(scan, foot, angle, length * random.uniform(0.7, 1.1))
        near = leaf[..., 3] if touching else cv2.dilate(leaf[..., 3], np.ones((9, 9)))
        overlap = np.count_nonzero(near & sheet[..., 3]) / (np.count_nonzero(near) + 1)
        if not laid or (0 < overlap < 0.25 if touching else overlap == 0):
            cv2.copyTo(leaf, leaf[..., 3] // 128, sheet)
            laid += 1
        elif not touching:
            length *= 0.99


def _grow_sprig(sheet: Raster, scans: Sequence[Scan], random: np.random.Generator) -> None:
    """A bent stem with alternate or opposite leaves, and perhaps side shoots."""
    length, width = _SIDE * random.uniform(0.16, 0.32), int(random.integers(2, 6))
    opposite = random.random() < 0.25
    gap = length * random.uniform(0.25, 1.1)

    def shoot(node: Points, angle: float, nodes: int, branching: float) -> None:
        for index in range(nodes):
            angle += random.normal(0, 9)
            end = node + _direction(angle) * gap * random.uniform(0.6, 1.3)
            cv2.line(sheet, node.astype(int).tolist(), end.astype(int).tolist(), _STEM, width)
            node = end
            for side in (-1, 1) if opposite else ((-1) ** index,):
                heading = angle + side * random.uniform(20, 85)
                if random.random() < branching:
                    shoot(
                        node, angle + side * random.uniform(30, 55), int(random.integers(1, 3)), 0
                    )
                else:
                    lay(node, heading)
        lay(node, angle + random.normal(0, 20))

    def lay(node: Points, angle: float) -> None:
        scan = scans[int(random.integers(len(scans)))]
        leaf = _placed(scan, node, angle, length * random.uniform(0.6, 1.15))
        cv2.copyTo(leaf, leaf[..., 3] // 128, sheet)

    nodes = int(random.integers(2, max(3, int((0.85 * _SIDE - length) / gap) + 1)))
    shoot(np.array([0.5, 0.95]) * _SIDE, 0, nodes, random.choice([0, 0.3, 0.6]))


def _direction(degrees: float) -> Points:
    return np.array([np.sin(np.radians(degrees)), -np.cos(np.radians(degrees))])


def _placed(scan: Scan, foot: Points, degrees: float, length: float) -> Raster:
    """The leaf as RGBA, its lowest point at `foot`, turned clockwise."""
    rows, columns = np.nonzero(scan.mask)
    colour = cv2.resize(scan.image, scan.mask.shape[::-1])
    lowest = (float(columns[-1]), float(rows[-1]))
    size = max(np.ptp(rows), np.ptp(columns)) + 1
    to_sheet: Raster = cv2.getRotationMatrix2D(lowest, -degrees, length / size)
    to_sheet[:, 2] += foot - lowest
    return cv2.warpAffine(np.dstack([colour, scan.mask * np.uint8(255)]), to_sheet, (_SIDE, _SIDE))
