"""Everything that decides a feature vector. A model pins it, as its calibration depends on it."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from leafset.errors import OptionError
from leafset.features.encoders.own.spec import OwnEncoder, Towers
from leafset.features.encoders.spec import (
    DINOV2_BASE,
    DINOV2_SMALL,
    ENCODERS,
    PUBLISHED,
    EncoderSpec,
)
from leafset.features.encoders.towers.published import SIGLIP
from leafset.observations.observation import Organ
from leafset.options import RECIPE_NAMES, Background, RecipeName, check_choice

LANDMARK_DETECTOR = "01f26aeded5ad831"
"""The start of the shipped detector's SHA-256."""
FRAME_DIMENSIONS = 1052
"""The length of the vantage frames' histograms."""


@dataclass(frozen=True)
class ExtractorSpec:
    recipe: RecipeName
    version: int
    """Of decoding, segmentation and the recipe's own steps: raised when any of them changes."""
    dimensions: int
    landmark_detector: str = LANDMARK_DETECTOR
    encoder: str | OwnEncoder | None = None
    """A name in `ENCODERS`, or the record of other weights."""
    leaf_patches: int = 0
    frame_patches: int = 0
    """The budget for an image that is encoded whole."""
    second_encoder: Annotated[str | None, Field(exclude_if=lambda name: name is None)] = None
    """In a cascade, the one that takes a closer look at a doubtful leaf."""
    second_leaf_patches: Annotated[int, Field(exclude_if=lambda patches: not patches)] = 0

    @property
    def stages(self) -> tuple["ExtractorSpec", ...]:
        """One for each encoder, with the patches that it sees."""
        if self.second_encoder is None:
            return (self,)
        first = replace(self, second_encoder=None, second_leaf_patches=0)
        second = _with_encoder(ENCODERS[self.second_encoder])
        return first, replace(second, version=self.version, leaf_patches=self.second_leaf_patches)

    @property
    def reads_sheets(self) -> bool:
        """Version 3 also cuts away fingers and a screenshot's frame. Else it is version 2."""
        return self.version >= 3

    def background_for(self, stated: Background, organ: Organ | None) -> Background:
        """An image's tag may say that it is a herbarium sheet, as the option does for all."""
        if self.reads_sheets:
            return "sheet" if organ == "sheet" else stated
        return "auto" if stated == "sheet" else stated

    @property
    def second_dimensions(self) -> int:
        return ENCODERS[self.second_encoder].dimensions if self.second_encoder else 0

    @property
    def pinned_encoder(self) -> OwnEncoder | None:
        return self.encoder if isinstance(self.encoder, OwnEncoder) else None

    @property
    def own_encoder(self) -> OwnEncoder | None:
        """One whose files its user must supply, as they cannot be downloaded."""
        pinned = self.pinned_encoder
        return pinned if pinned and pinned.repository is None else None

    @property
    def towers(self) -> Towers | None:
        """Of an encoder that reads names. The features are then a multiple of an embedding."""
        network = self.pinned_encoder.network if self.pinned_encoder else None
        return network if isinstance(network, Towers) else None

    @property
    def encoder_dimensions(self) -> int | None:
        """How many of the leading features are an encoder's. The rest are vantage frames."""
        return self._encoder.dimensions if self._encoder else None

    @property
    def encoder_title(self) -> str:
        if self.second_encoder:
            return "the cascade of " + " and ".join(stage.encoder_title for stage in self.stages)
        return self._encoder.title if self._encoder else "no encoder"

    @property
    def relative_cost(self) -> float:
        """Roughly how many times longer a training leaf takes than with the usual encoder."""
        if self.second_encoder:
            return sum(stage.relative_cost for stage in self.stages)
        return 0.3 + 0.7 * self._encoder.megabytes / DINOV2_SMALL.megabytes if self._encoder else 1

    @property
    def key(self) -> str:
        pinned = self.pinned_encoder
        fields = vars(self) | ({"encoder": pinned.key} if pinned else {})
        if self.second_encoder is None:
            # Earlier releases keyed their features without these.
            del fields["second_encoder"], fields["second_leaf_patches"]
        return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def _encoder(self) -> EncoderSpec | OwnEncoder | None:
        return ENCODERS[self.encoder] if isinstance(self.encoder, str) else self.encoder


SPECS: dict[RecipeName, ExtractorSpec] = {
    "default": ExtractorSpec(
        recipe="default",
        version=3,
        dimensions=DINOV2_SMALL.dimensions + FRAME_DIMENSIONS,
        encoder=DINOV2_SMALL.name,
        leaf_patches=96,
        frame_patches=256,
    ),
    "paper": ExtractorSpec(recipe="paper", version=1, dimensions=FRAME_DIMENSIONS),
}
"""Stored models pin these, so one that is replaced stays computable, as `FIRST_DEFAULT` does."""
FIRST_DEFAULT = ExtractorSpec(
    recipe="default",
    version=1,
    dimensions=DINOV2_SMALL.dimensions,
    landmark_detector="01f26aeded5ad831",
    encoder=DINOV2_SMALL.name,
    leaf_patches=128,
    frame_patches=256,
)
CASCADE = replace(SPECS["default"], second_encoder=DINOV2_BASE.name, second_leaf_patches=160)
ENCODER_NAMES = (*PUBLISHED, "cascade", "siglip")


def spec_for(recipe: RecipeName, encoder: str | OwnEncoder | None = None) -> ExtractorSpec:
    """The extractor that this release trains a recipe with. The usual encoder is `small`."""
    check_choice("recipe", recipe, RECIPE_NAMES)
    if encoder is None:
        return SPECS[recipe]
    if SPECS[recipe].encoder is None:
        raise OptionError("invalid_encoder", f"the {recipe} recipe uses no encoder")
    if isinstance(encoder, OwnEncoder):
        return _with_encoder(encoder)
    check_choice("encoder", encoder, ENCODER_NAMES)
    if encoder == "cascade":
        return CASCADE
    return _with_encoder(SIGLIP if encoder == "siglip" else PUBLISHED[encoder])


def is_computable(spec: ExtractorSpec) -> bool:
    encoders = [spec.pinned_encoder] if spec.pinned_encoder else PUBLISHED.values()
    current = (CASCADE, *map(_with_encoder, encoders))
    without_sheets = (replace(each, version=2) for each in current)
    return spec in (*SPECS.values(), FIRST_DEFAULT, *current, *without_sheets)


def _with_encoder(encoder: EncoderSpec | OwnEncoder) -> ExtractorSpec:
    usual = replace(SPECS["default"], dimensions=encoder.dimensions + FRAME_DIMENSIONS)
    if isinstance(encoder, EncoderSpec):
        return replace(usual, encoder=encoder.name)
    if isinstance(encoder.network, Towers):
        return ExtractorSpec("default", 2, encoder.dimensions, "", encoder)
    # A leaf gets the same share of a whole picture's patches at any resolution.
    frame = encoder.trained_patches or usual.frame_patches
    leaf = max(frame * usual.leaf_patches // usual.frame_patches, 1)
    return replace(usual, encoder=encoder, frame_patches=frame, leaf_patches=leaf)
