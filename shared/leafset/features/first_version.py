"""Version 1 of the `default` extractor, which stored models pin: no frames, and all layers."""

from leafset.arrays import Flags, Floats
from leafset.features.default import PatchExtractor
from leafset.features.encoders.graph import Graph
from leafset.features.leaf import Framing
from leafset.features.patches import Patches, whole_image_patches
from leafset.imaging.decode import RgbImage
from leafset.imaging.landmarks import LeafGeometry


class FirstGraph(Graph):
    def transformer(self, tokens: str) -> str:
        for layer in range(self.spec.layers):
            # The first perceptron's input is too wide for 8 bits.
            tokens = self.layer(tokens, layer, float_perceptron=layer == 0)
        return tokens


class FirstExtractor(PatchExtractor):
    def whole_image(self, image: RgbImage, framing: Framing, mask: Flags | None) -> Patches:
        return whole_image_patches(image, self.spec.frame_patches, self.encoder.patch_side)

    def views_on_paper(self, image: RgbImage, mask: Flags, leaf: LeafGeometry) -> list[Floats]:
        return []

    def vantage_frames(self, image: RgbImage, leaf: LeafGeometry | None) -> list[Floats]:
        return []
