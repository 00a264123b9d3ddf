"""A cascade's features: the first encoder's for every leaf, and the second's for some."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from leafset.arrays import Floats
from leafset.features.default import PatchExtractor
from leafset.features.leaf import LeafFeatures
from leafset.features.pages import PageExtractor, Sharper
from leafset.features.spec import ExtractorSpec
from leafset.imaging.decode import RgbImage
from leafset.imaging.landmarks import LeafGeometry
from leafset.imaging.segment import Segmentation
from leafset.observations.marks import Marks
from leafset.options import Background


@dataclass(frozen=True)
class CascadeExtractor(PageExtractor):
    """`extract` gives both encoders' features of every leaf, as training needs them.

    To answer, `first`'s features are `completed` for the leaves that leave a model in doubt.
    """

    first: PatchExtractor
    second: "CloserLook"
    spec: ExtractorSpec

    def describe_one(
        self, image: RgbImage, found: Segmentation, marks: Marks | None
    ) -> LeafFeatures:
        closer = self.second.describe_one(image, found, marks)
        return replace(self.first.describe_one(image, found, marks), second_vector=closer.vector)

    def completed(
        self,
        seen: LeafFeatures,
        wanted: Sequence[int],
        image: RgbImage,
        background: Background,
        marks: Marks | None,
        sharper: Sharper | None,
    ) -> LeafFeatures:
        """With the second encoder's features of the leaves at the `wanted` positions."""
        finder, leaves = _LeafFinder(self.spec), list(seen.leaves)
        finder.extract(image, background, marks, sharper)
        for at in wanted:
            closer = self.second.describe_one(*finder.leaves[at])
            leaves[at] = replace(leaves[at], second_vector=closer.vector)
        return replace(seen, parts=tuple(leaves)) if seen.parts else leaves[0]


@dataclass(frozen=True)
class _LeafFinder(PageExtractor):
    """Collects what an extractor would be given of each leaf, in reading order."""

    spec: ExtractorSpec
    leaves: list[tuple[RgbImage, Segmentation, Marks | None]] = field(default_factory=list)

    def describe_one(
        self, image: RgbImage, found: Segmentation, marks: Marks | None
    ) -> LeafFeatures:
        self.leaves.append((image, found, marks))
        return LeafFeatures(np.empty(0, np.float32), found.background)


class CloserLook(PatchExtractor):
    """The first look has the frames and a small leaf's size, so this one is for detail alone."""

    def worth_cropping(self, image: RgbImage, leaf: LeafGeometry) -> bool:
        return True

    def vantage_frames(self, image: RgbImage, leaf: LeafGeometry | None) -> list[Floats]:
        return []
