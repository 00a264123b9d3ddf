"""The `default` recipe's features: an encoder on a leaf or a photo, and vantage frames."""

import math
from abc import abstractmethod
from dataclasses import replace

import cv2
import numpy as np

from leafset.arrays import Flags, Floats, unit_length
from leafset.features.encoders import Encoder
from leafset.features.leaf import Framing, LeafFeatures
from leafset.features.pages import PageExtractor
from leafset.features.paper import describe_leaf
from leafset.features.patches import (
    TOUCHING,
    Patches,
    blade_patches,
    leaf_patches,
    oval_patches,
    plant_patches,
    whole_image_patches,
)
from leafset.features.spec import FRAME_DIMENSIONS, ExtractorSpec
from leafset.imaging.cutout import cut_out, on_paper
from leafset.imaging.decode import RgbImage
from leafset.imaging.landmarks import LeafGeometry, find_geometry, marked_geometry
from leafset.imaging.segment import Segmentation
from leafset.observations.marks import Marks
from leafset.serialising import Vector

# Views are averaged: one with the whole margin, and one with less of the clutter beside it.
_COVERS_IN_CLUTTER = (TOUCHING, 0.4)
_SAME_LEAF_SHARE = 0.6
_THUMBNAIL_SIDE = 256
_SPECK_RADIUS = 24
_PRESSED_PATCHES = 512
# Among leaves, the frames then vary about half as much as the encoder's features.
_FRAMES_WEIGHT = 0.16


class EncoderExtractor(PageExtractor):
    """Chooses what an encoder is shown: a leaf turned upright, or else the whole image."""

    @abstractmethod
    def describe_whole(self, image: RgbImage, framing: Framing, mask: Flags | None) -> Floats: ...

    @abstractmethod
    def describe_pressed(self, image: RgbImage, tissue: Flags) -> Floats: ...

    @abstractmethod
    def upright_views(
        self, image: RgbImage, mask: Flags, leaf: LeafGeometry, in_clutter: bool = False
    ) -> list[Floats]:
        """Several only in clutter."""

    def describe_one(
        self, image: RgbImage, found: Segmentation, marks: Marks | None
    ) -> LeafFeatures:
        if marks is not None:
            return self._marked(image, found, marks)
        if found.background == "sheet" and found.mask is not None:
            vector = self._with_frames(self.describe_pressed(image, found.mask), image, None)
            return LeafFeatures(vector, "sheet", framing=Framing.PRESSED)
        mask = found.mask if found.sound else None
        leaf = None if mask is None else find_geometry(mask, image)
        if mask is not None and leaf is not None and self.worth_cropping(image, leaf):
            (vector,), framing = self.upright_views(image, mask, leaf), Framing.LEAF
        else:
            framing = Framing.WHOLE_PLAIN if found.background == "plain" else Framing.CLUTTERED
            vector = self.describe_whole(image, framing, mask)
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
        if found.sound and found.mask is not None and not found.warnings:
            # On a clean scan the marks only turn the leaf, which keeps its petiole and leaflets.
            marked = cv2.resize(mask.astype(np.uint8), found.mask.shape[::-1]) > 0
            if marked[found.mask].mean() > _SAME_LEAF_SHARE:
                mask = found.mask
                traced = replace(find_geometry(mask, image), base=leaf.base, apex=leaf.apex)
        views = self.upright_views(image, mask, leaf, found.background == "cluttered")
        if found.background == "cluttered":
            views += self.views_on_paper(image, mask, leaf)
        return LeafFeatures(
            self._with_frames(np.mean(views, axis=0), image, traced),
            found.background,
            leaf.outline_fractions,
            leaf.landmarks,
        )

    def worth_cropping(self, image: RgbImage, leaf: LeafGeometry) -> bool:
        """A thumbnail or a speck has little detail to give, and a crop hides the leaf's size."""
        return max(image.shape) > _THUMBNAIL_SIDE and leaf.radius > _SPECK_RADIUS

    def views_on_paper(self, image: RgbImage, mask: Flags, leaf: LeafGeometry) -> list[Floats]:
        return self.upright_views(on_paper(image, leaf), mask, leaf)

    def vantage_frames(self, image: RgbImage, leaf: LeafGeometry | None) -> list[Floats]:
        frames = describe_leaf(image, leaf) if leaf else np.full(FRAME_DIMENSIONS, np.nan)
        return [_FRAMES_WEIGHT * frames]

    def _with_frames(self, vector: Floats, image: RgbImage, leaf: LeafGeometry | None) -> Vector:
        return np.concatenate([vector, *self.vantage_frames(image, leaf)], dtype=np.float32)


class PatchExtractor(EncoderExtractor):
    def __init__(self, encoder: Encoder, spec: ExtractorSpec) -> None:
        self.encoder = encoder
        self.spec = spec

    def describe_whole(self, image: RgbImage, framing: Framing, mask: Flags | None) -> Floats:
        return self.describe(self.whole_image(image, framing, mask))

    def describe_pressed(self, image: RgbImage, tissue: Flags) -> Floats:
        plant = image, tissue, _PRESSED_PATCHES, self.encoder.patch_side
        blades = np.mean([self.describe(each) for each in blade_patches(*plant)], axis=0)
        both = self.describe(plant_patches(*plant)) + blades
        return unit_length(both.reshape(2, -1)).ravel()

    def upright_views(
        self, image: RgbImage, mask: Flags, leaf: LeafGeometry, in_clutter: bool = False
    ) -> list[Floats]:
        budget, side = self.spec.leaf_patches, self.encoder.patch_side
        turn = -math.radians(leaf.tilt)
        return [
            self.describe(leaf_patches(image, mask, budget, side, turn, cover))
            for cover in (_COVERS_IN_CLUTTER if in_clutter else (TOUCHING,))
        ]

    def whole_image(self, image: RgbImage, framing: Framing, mask: Flags | None) -> Patches:
        budget, side = self.spec.frame_patches, self.encoder.patch_side
        if framing == Framing.CLUTTERED:
            return oval_patches(image, budget, side)
        return whole_image_patches(image, budget, side, mask)

    def describe(self, patches: Patches) -> Floats:
        return describe_patches(self.encoder, patches)


def describe_patches(encoder: Encoder, patches: Patches) -> Floats:
    """The class token and the weighted mean of the patch tokens, each at unit length."""
    tokens = encoder.encode(patches.image, patches.kept)
    mean = (tokens[1:] * patches.weights[:, None]).sum(axis=0)
    return unit_length(np.stack([tokens[0], mean])).ravel().astype(np.float32)
