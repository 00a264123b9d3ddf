"""The `default` recipe's features: DINOv2-small on the leaf's patches, or on the whole frame."""

import math

import numpy as np
from numpy.typing import NDArray

from leafset.arrays import Flags, unit_length
from leafset.features.encoder import PatchEncoder
from leafset.features.leaf import Framing, LeafFeatures
from leafset.features.patches import Patches, frame_patches, leaf_patches
from leafset.imaging.decode import RgbImage
from leafset.imaging.landmarks import LeafGeometry, find_geometry, marked_geometry
from leafset.imaging.segment import segment
from leafset.marks import Marks
from leafset.options import Background


class PatchExtractor:
    def __init__(self, encoder: PatchEncoder, leaf_budget: int, frame_budget: int) -> None:
        self._encoder = encoder
        self._leaf_budget = leaf_budget
        self._frame_budget = frame_budget

    def extract(
        self, image: RgbImage, background: Background = "auto", marks: Marks | None = None
    ) -> LeafFeatures:
        if marks is not None:
            return self._marked(image, background, marks)
        found = segment(image, background)
        if found.mask is None or not found.sound:
            plain = found.background == "plain"
            return LeafFeatures(
                self.describe(frame_patches(image, self._frame_budget)),
                found.background,
                warnings=found.warnings,
                framing=Framing.PLAIN_FRAME if plain else Framing.CLUTTERED_FRAME,
            )
        leaf = find_geometry(found.mask, image)
        return LeafFeatures(
            self._upright(image, found.mask, leaf),
            found.background,
            leaf.outline_fractions,
            leaf.landmarks,
            found.warnings,
        )

    def _marked(self, image: RgbImage, background: Background, marks: Marks) -> LeafFeatures:
        leaf = marked_geometry(marks, image.shape)
        return LeafFeatures(
            self._upright(image, leaf.mask, leaf),
            "cluttered",
            leaf.outline_fractions,
            leaf.landmarks,
        )

    def _upright(self, image: RgbImage, mask: Flags, leaf: LeafGeometry) -> NDArray[np.float32]:
        return self.describe(leaf_patches(image, mask, self._leaf_budget, -math.radians(leaf.tilt)))

    def describe(self, patches: Patches) -> NDArray[np.float32]:
        """The class token and the weighted mean of the patch tokens, each at unit length."""
        tokens = self._encoder.encode(patches.image, patches.kept)
        mean = (tokens[1:] * patches.weights[:, None]).sum(axis=0)
        return unit_length(np.stack([tokens[0], mean])).ravel().astype(np.float32)
