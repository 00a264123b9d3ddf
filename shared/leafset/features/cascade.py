"""A cascade's features: the first encoder's for every leaf, and the second's for some."""

from dataclasses import dataclass, replace

from leafset.arrays import Floats
from leafset.features.default import PatchExtractor
from leafset.features.encoders import Encoder
from leafset.features.leaf import Doubts, LeafFeatures, always
from leafset.features.pages import PageExtractor
from leafset.features.spec import ExtractorSpec
from leafset.imaging.decode import RgbImage
from leafset.imaging.landmarks import LeafGeometry
from leafset.imaging.segment import Segmentation
from leafset.observations.marks import Marks


@dataclass(frozen=True)
class CascadeExtractor(PageExtractor):
    first: Encoder
    second: Encoder
    spec: ExtractorSpec
    doubts: Doubts = always

    def describe_one(
        self, image: RgbImage, found: Segmentation, marks: Marks | None
    ) -> LeafFeatures:
        first_spec, second_spec = self.spec.stages
        features = PatchExtractor(self.first, first_spec).describe_one(image, found, marks)
        if not self.doubts(features):
            return features
        closer = _CloserLook(self.second, second_spec).describe_one(image, found, marks)
        return replace(features, second_vector=closer.vector)


class _CloserLook(PatchExtractor):
    """The first look has the frames and a small leaf's size, so this one is for detail alone."""

    def worth_cropping(self, image: RgbImage, leaf: LeafGeometry) -> bool:
        return True

    def vantage_frames(self, image: RgbImage, leaf: LeafGeometry | None) -> list[Floats]:
        return []
