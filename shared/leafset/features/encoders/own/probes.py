"""Drawn pictures to try an encoder on. They are the same whatever a model is trained on."""

from dataclasses import replace

import cv2
import numpy as np

from leafset.features.patches import Patches, leaf_patches, oval_patches
from leafset.imaging.drawing import DrawnLeaf, draw_leaf

_SIZE = (240, 320)


def probe_leaves() -> list[DrawnLeaf]:
    """Scans, and a silhouette, whose many equal patches are rounded alike and suffer most."""
    scan, lobed, outline = (draw_leaf(shape, size=_SIZE) for shape in ("ovate", "lobed", "palmate"))
    black = np.where(outline.mask[..., None], 0, np.full_like(outline.image, 255))
    return [scan, lobed, replace(outline, image=black)]


def probe_photos() -> list[np.ndarray]:
    leaves = probe_leaves()
    cluttered = [_in_clutter(leaf, seed) for seed, leaf in enumerate(leaves[:2])]
    return [leaf.image for leaf in leaves] + cluttered


def probe_patches(leaf_budget: int, photo_budget: int, side: int) -> list[Patches]:
    leaves = probe_leaves()
    scans = [leaf_patches(leaf.image, leaf.mask, leaf_budget, side) for leaf in leaves]
    photos = probe_photos()[len(leaves) :]
    return scans + [oval_patches(photo, photo_budget, side) for photo in photos]


def _in_clutter(leaf: DrawnLeaf, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    blots = (rng.normal(0, 18, (cells, cells, 3)) for cells in (4, 12, 40, 120))
    ground = sum(cv2.resize(blot, _SIZE, interpolation=cv2.INTER_CUBIC) for blot in blots)
    clutter = np.clip(np.add(ground, (105, 110, 80)), 0, 255).astype(np.uint8)
    return np.where(leaf.mask[..., None], leaf.image, clutter)
