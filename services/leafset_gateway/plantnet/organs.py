"""Pl@ntNet takes any part of a plant. Leafset keeps those that its model has seen."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafset.errors import OptionError
from leafset.observations.observation import parse_organ
from leafset.results.result import Notice
from leafset.scoring.organs import Organs
from leafset_gateway.http.uploads import Upload
from leafset_platform.plants.lifecycle import NewLeaf

ORGANS = (
    *("auto", "leaf", "flower", "fruit", "bark", "habit", "other", "scan", "branch", "sheet"),
    *("seed", "bud", "drawing", "anatomy", "aerial"),
)
# Programs written for the first release count on a 400 for these, to ask another service instead.
_REFUSED_ALONE = ("flower", "fruit", "bark", "habit", "other")


@dataclass(frozen=True)
class SortedImages:
    organs: list[str]
    """One for each image that was sent."""
    leaves: list[NewLeaf]
    warnings: list[Notice]


def sort_images(images: Sequence[Upload], declared: Sequence[str], seen: Organs) -> SortedImages:
    tags = _tags(declared, len(images))
    leaves = [
        NewLeaf(image, organ=parse_organ(tag)) for image, tag in zip(images, tags, strict=True)
    ]
    usable = [seen.knows(leaf.organ) for leaf in leaves]
    if not any(usable):
        # As under /v1, the answer is then not calibrated, and says why.
        usable = [tag not in _REFUSED_ALONE for tag in tags]
    limit = (
        "only leaves are identified"
        if seen.leaves_only
        else f"this model has seen only {', '.join(seen.seen)}"
    )
    if not any(usable):
        raise OptionError("invalid_request", f"{limit}, and no image is marked so or as auto")
    warnings = [
        Notice("organ_ignored", f"left out {image.filename} ({tag}): {limit}")
        for image, tag, is_usable in zip(images, tags, usable, strict=True)
        if not is_usable
    ]
    kept = [leaf for leaf, is_usable in zip(leaves, usable, strict=True) if is_usable]
    return SortedImages(tags, kept, warnings)


def _tags(declared: Sequence[str], images: int) -> list[str]:
    tags = [tag.strip().lower() for tag in declared]
    if not any(tags):
        return ["auto"] * images
    if len(tags) != images:
        raise OptionError(
            "invalid_request",
            f"organs: give one for each image ({images}) or none, not {len(tags)}",
        )
    if not set(tags) <= {"", *ORGANS}:
        raise OptionError("invalid_request", f"organs: each must be one of {', '.join(ORGANS)}")
    return [tag or "auto" for tag in tags]
