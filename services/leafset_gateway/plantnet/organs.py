"""Pl@ntNet takes any part of a plant. Leafset keeps the leaves, and says what it left out."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafset.errors import OptionError
from leafset.results import Notice
from leafset_gateway.uploads import Upload

_MAYBE_LEAVES = ("leaf", "auto")
ORGANS = (*_MAYBE_LEAVES, "flower", "fruit", "bark", "habit", "other")


@dataclass(frozen=True)
class SortedImages:
    organs: list[str]
    """One for each image that was sent."""
    leaves: list[Upload]
    warnings: list[Notice]


def sort_images(images: Sequence[Upload], declared: Sequence[str]) -> SortedImages:
    organs = list(declared) or ["auto"] * len(images)
    if len(organs) != len(images):
        raise OptionError(
            "invalid_request",
            f"organs: give one for each image ({len(images)}) or none, not {len(organs)}",
        )
    if not set(organs) <= set(ORGANS):
        raise OptionError("invalid_request", f"organs: each must be one of {', '.join(ORGANS)}")
    pairs = list(zip(images, organs, strict=True))
    leaves = [image for image, organ in pairs if organ in _MAYBE_LEAVES]
    if not leaves:
        raise OptionError(
            "invalid_request", "only leaves are identified, and no image is marked leaf or auto"
        )
    warnings = [
        Notice("organ_ignored", f"left out {image.filename} ({organ}): only leaves are identified")
        for image, organ in pairs
        if organ not in _MAYBE_LEAVES
    ]
    return SortedImages(organs, leaves, warnings)
