"""The `default` recipe's features, from an encoder that takes whole pictures and no patches."""

import math

import numpy as np

from leafset.arrays import Flags, Floats
from leafset.errors import ImageError
from leafset.features.default import EncoderExtractor
from leafset.features.encoders.own.pictures import PictureEncoder, centre_picture, fitted, pooled
from leafset.features.leaf import Framing
from leafset.features.patches import leaf_picture
from leafset.features.spec import ExtractorSpec
from leafset.imaging.decode import RgbImage
from leafset.imaging.landmarks import LeafGeometry


class PictureExtractor(EncoderExtractor):
    def __init__(self, encoder: PictureEncoder, output: str, spec: ExtractorSpec) -> None:
        self.spec = spec
        self._encoder = encoder
        self._output = output

    def describe_whole(self, image: RgbImage, framing: Framing, mask: Flags | None) -> Floats:
        return self._encoded(centre_picture(image, self._encoder.preprocessing))

    def describe_pressed(self, image: RgbImage, tissue: Flags) -> Floats:
        return self._fitted(image, tissue, 0)

    def upright_views(
        self, image: RgbImage, mask: Flags, leaf: LeafGeometry, in_clutter: bool = False
    ) -> list[Floats]:
        return [self._fitted(image, mask, -math.radians(leaf.tilt))]

    def _fitted(self, image: RgbImage, mask: Flags, turn: float) -> Floats:
        """The leaf fills the picture, as the stated crop would cut off its tip."""
        preprocessing = self._encoder.preprocessing
        height, width = preprocessing.crop
        picture = leaf_picture(image, mask, turn, width / height)
        return self._encoded(fitted(picture, preprocessing))

    def _encoded(self, picture: RgbImage) -> Floats:
        vector = pooled(self._encoder.run(picture, self._output))
        if not np.isfinite(vector).all():
            raise ImageError("processing_crashed", "the model's encoder overflows on this image")
        return vector
