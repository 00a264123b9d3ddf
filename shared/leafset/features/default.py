"""The `default` recipe's features: DINOv2-small on the leaf's patches, or on the whole frame."""

import numpy as np
from numpy.typing import NDArray

from leafset.arrays import unit_length
from leafset.features.encoder import PatchEncoder
from leafset.features.leaf import Framing, LeafFeatures
from leafset.features.patches import Patches, frame_patches, leaf_patches
from leafset.imaging.decode import RgbImage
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
        found = segment(image, background)
        if found.mask is None or not found.sound:
            return LeafFeatures(
                self.describe(frame_patches(image, self._frame_budget)),
                found.background,
                warnings=found.warnings,
                framing=Framing.PLAIN_FRAME
                if found.background == "plain"
                else Framing.CLUTTERED_FRAME,
            )
        patches = leaf_patches(image, found.mask, self._leaf_budget)
        return LeafFeatures(self.describe(patches), found.background, warnings=found.warnings)

    def describe(self, patches: Patches) -> NDArray[np.float32]:
        """The class token and the weighted mean of the patch tokens, each at unit length."""
        tokens = self._encoder.encode(patches.image, patches.kept)
        mean = (tokens[1:] * patches.weights[:, None]).sum(axis=0)
        return unit_length(np.stack([tokens[0], mean])).ravel().astype(np.float32)
