"""Extractors that stored models pin, and that no training uses any more."""

from leafset.features.encoders.spec import DINOV2_SMALL
from leafset.features.spec import ExtractorSpec

FIRST_DEFAULT = ExtractorSpec(
    recipe="default",
    version=1,
    dimensions=DINOV2_SMALL.dimensions,
    landmark_detector="01f26aeded5ad831",
    encoder=DINOV2_SMALL.name,
    leaf_patches=128,
    frame_patches=256,
)
