"""The `default` recipe's features: DINOv2-small on the leaf's patches, or on the whole frame."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from leafset.arrays import Flags, unit_length
from leafset.features.encoder import PatchEncoder
from leafset.features.leaf import Framing, LeafFeatures
from leafset.features.patches import Patches, frame_patches, leaf_patches
from leafset.imaging.cutout import cut_out
from leafset.imaging.decode import RgbImage
from leafset.imaging.landmarks import LeafGeometry, find_geometry, marked_geometry
from leafset.imaging.segment import Segmentation, segment
from leafset.marks import Marks
from leafset.options import Background

_SAME_LEAF_SHARE = 0.6


class PatchExtractor:
    def __init__(self, encoder: PatchEncoder, leaf_budget: int, frame_budget: int) -> None:
        self._encoder = encoder
        self._leaf_budget = leaf_budget
        self._frame_budget = frame_budget

    def extract(
        self, image: RgbImage, background: Background = "auto", marks: Marks | None = None
    ) -> LeafFeatures:
        found = segment(image, background)
        if marks is not None:
            return self._marked(image, found, marks)
        if found.mask is None or not found.sound:
            plain = found.background == "plain"
            return LeafFeatures(
                self.describe(frame_patches(image, self._frame_budget)),
                found.background,
                warnings=found.warnings,
                framing=Framing.PLAIN_FRAME if plain else Framing.CLUTTERED,
            )
        leaf = find_geometry(found.mask, image)
        return LeafFeatures(
            self._upright(image, found.mask, leaf),
            found.background,
            leaf.outline_fractions,
            leaf.landmarks,
            found.warnings,
        )

    def _marked(self, image: RgbImage, found: Segmentation, marks: Marks) -> LeafFeatures:
        leaf = cut_out(image, marked_geometry(marks, image.shape))
        mask = leaf.mask
        if found.sound and found.mask is not None and not found.warnings:
            # On a clean scan the marks only turn the leaf, which keeps its petiole and leaflets.
            marked = cv2.resize(mask.astype(np.uint8), found.mask.shape[::-1]) > 0
            if marked[found.mask].mean() > _SAME_LEAF_SHARE:
                mask = found.mask
        return LeafFeatures(
            self._upright(image, mask, leaf),
            found.background,
            leaf.outline_fractions,
            leaf.landmarks,
            framing=Framing.LEAF if found.background == "plain" else Framing.CLUTTERED,
        )

    def _upright(self, image: RgbImage, mask: Flags, leaf: LeafGeometry) -> NDArray[np.float32]:
        return self.describe(leaf_patches(image, mask, self._leaf_budget, -math.radians(leaf.tilt)))

    def describe(self, patches: Patches) -> NDArray[np.float32]:
        """The class token and the weighted mean of the patch tokens, each at unit length."""
        tokens = self._encoder.encode(patches.image, patches.kept)
        mean = (tokens[1:] * patches.weights[:, None]).sum(axis=0)
        return unit_length(np.stack([tokens[0], mean])).ravel().astype(np.float32)
