"""The `default` recipe's features: DINOv2-small on a leaf or a photo, and vantage frames."""

import math
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from leafset.arrays import Flags, unit_length
from leafset.features.encoders.runtime import PatchEncoder
from leafset.features.leaf import Framing, LeafFeatures
from leafset.features.paper import describe_leaf
from leafset.features.patches import TOUCHING, Patches, frame_patches, leaf_patches, oval_patches
from leafset.features.spec import FRAME_DIMENSIONS, ExtractorSpec
from leafset.imaging.cutout import cut_out, on_paper
from leafset.imaging.decode import RgbImage
from leafset.imaging.landmarks import LeafGeometry, find_geometry, marked_geometry
from leafset.imaging.segment import Segmentation, segment
from leafset.marks import Marks
from leafset.options import Background

# Views are averaged: one with the whole margin, and one with less of the clutter beside it.
_COVERS_IN_CLUTTER = (TOUCHING, 0.4)
_SAME_LEAF_SHARE = 0.6
_THUMBNAIL_SIDE = 256
_SPECK_RADIUS = 24
# Among leaves, the frames then vary about half as much as the encoder's features.
_FRAMES_WEIGHT = 0.16


class PatchExtractor:
    def __init__(self, encoder: PatchEncoder, spec: ExtractorSpec) -> None:
        self._encoder = encoder
        self._leaf_budget = spec.leaf_patches
        self._frame_budget = spec.frame_patches
        self._version = spec.version

    def extract(
        self, image: RgbImage, background: Background = "auto", marks: Marks | None = None
    ) -> LeafFeatures:
        found = segment(image, background)
        if marks is not None:
            return self._marked(image, found, marks)
        mask = found.mask if found.sound else None
        leaf = None if mask is None else find_geometry(mask, image)
        if mask is not None and leaf is not None and _worth_cropping(image, leaf):
            vector, framing = self._upright(image, mask, leaf), Framing.LEAF
        else:
            framing = Framing.PLAIN_FRAME if found.background == "plain" else Framing.CLUTTERED
            vector = self.describe(self._whole(image, framing, mask))
        return LeafFeatures(
            self._with_frames(vector, image, leaf),
            found.background,
            leaf.outline_fractions if leaf else None,
            leaf.landmarks if leaf else None,
            found.warnings,
            framing,
        )

    def _marked(self, image: RgbImage, found: Segmentation, marks: Marks) -> LeafFeatures:
        leaf = cut_out(image, marked_geometry(marks, image.shape))
        mask, traced = leaf.mask, leaf
        covers = (TOUCHING,) if found.background == "plain" else _COVERS_IN_CLUTTER
        if found.sound and found.mask is not None and not found.warnings:
            # On a clean scan the marks only turn the leaf, which keeps its petiole and leaflets.
            marked = cv2.resize(mask.astype(np.uint8), found.mask.shape[::-1]) > 0
            if marked[found.mask].mean() > _SAME_LEAF_SHARE:
                mask = found.mask
                traced = replace(find_geometry(mask, image), base=leaf.base, apex=leaf.apex)
        views = [self._upright(image, mask, leaf, cover) for cover in covers]
        if found.background == "cluttered" and self._version > 1:
            views.append(self._upright(on_paper(image, leaf), mask, leaf))
        return LeafFeatures(
            self._with_frames(np.mean(views, axis=0), image, traced),
            found.background,
            leaf.outline_fractions,
            leaf.landmarks,
        )

    def _whole(self, image: RgbImage, framing: Framing, mask: Flags | None) -> Patches:
        if self._version == 1:
            return frame_patches(image, self._frame_budget)
        if framing == Framing.CLUTTERED:
            return oval_patches(image, self._frame_budget)
        return frame_patches(image, self._frame_budget, mask)

    def _with_frames(
        self, vector: NDArray[np.float32], image: RgbImage, leaf: LeafGeometry | None
    ) -> NDArray[np.float32]:
        if self._version == 1:
            return vector
        frames = describe_leaf(image, leaf) if leaf else np.full(FRAME_DIMENSIONS, np.nan)
        return np.concatenate([vector, _FRAMES_WEIGHT * frames], dtype=np.float32)

    def _upright(
        self, image: RgbImage, mask: Flags, leaf: LeafGeometry, min_cover: float = TOUCHING
    ) -> NDArray[np.float32]:
        turn = -math.radians(leaf.tilt)
        return self.describe(leaf_patches(image, mask, self._leaf_budget, turn, min_cover))

    def describe(self, patches: Patches) -> NDArray[np.float32]:
        """The class token and the weighted mean of the patch tokens, each at unit length."""
        tokens = self._encoder.encode(patches.image, patches.kept)
        mean = (tokens[1:] * patches.weights[:, None]).sum(axis=0)
        return unit_length(np.stack([tokens[0], mean])).ravel().astype(np.float32)


def _worth_cropping(image: RgbImage, leaf: LeafGeometry) -> bool:
    """A thumbnail or a speck has no more detail to give, and a crop would hide the leaf's size."""
    return max(image.shape) > _THUMBNAIL_SIDE and leaf.radius > _SPECK_RADIUS
