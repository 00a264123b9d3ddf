"""Everything that decides a feature vector. A model pins it, as its calibration depends on it."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace

from leafset.options import RECIPE_NAMES, RecipeName, check_choice

ENCODER_REPOSITORY = "facebook/dinov2-small"
ENCODER_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_FIRST_DETECTOR = "01f26aeded5ad831"
LANDMARK_DETECTOR = _FIRST_DETECTOR
"""The start of the shipped detector's SHA-256."""
ENCODER_DIMENSIONS = 768
FRAME_DIMENSIONS = 1052


@dataclass(frozen=True)
class ExtractorSpec:
    recipe: RecipeName
    version: int
    """Of decoding, segmentation and the recipe's own steps: raised when any of them changes."""
    dimensions: int
    landmark_detector: str = _FIRST_DETECTOR
    encoder: str | None = None
    leaf_patches: int = 0
    frame_patches: int = 0

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()[:16]


_FIRST_DEFAULT = ExtractorSpec(
    recipe="default",
    version=1,
    dimensions=ENCODER_DIMENSIONS,
    encoder=f"{ENCODER_REPOSITORY}@{ENCODER_REVISION}",
    leaf_patches=128,
    frame_patches=256,
)
_SPECS: dict[RecipeName, ExtractorSpec] = {
    "default": replace(
        _FIRST_DEFAULT,
        version=2,
        landmark_detector=LANDMARK_DETECTOR,
        dimensions=ENCODER_DIMENSIONS + FRAME_DIMENSIONS,
        leaf_patches=96,
    ),
    "paper": ExtractorSpec(
        recipe="paper", version=1, dimensions=FRAME_DIMENSIONS, landmark_detector=LANDMARK_DETECTOR
    ),
}
KNOWN_SPECS = (*_SPECS.values(), _FIRST_DEFAULT)
"""Stored models pin these, so each stays computable for good."""


def spec_for(recipe: RecipeName) -> ExtractorSpec:
    """The extractor that this release trains a recipe with."""
    check_choice("recipe", recipe, RECIPE_NAMES)
    return _SPECS[recipe]
