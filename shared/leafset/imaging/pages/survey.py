"""What an image holds: one leaf, separate leaves, or leaves that cannot be taken apart."""

from dataclasses import dataclass, replace

from leafset.errors import ImageError
from leafset.imaging.decode import RgbImage
from leafset.imaging.pages.leaves import find_leaves, is_crowded
from leafset.imaging.pages.pieces import Piece
from leafset.imaging.segment import MASK_SIDE, SEVERAL_LEAVES, Segmentation, segment
from leafset.imaging.sprigs import looks_crowded
from leafset.options import Background

_PLANT_SHARE = 0.7
_PLANT_BLADES = 4
_WHITE = 170


@dataclass(frozen=True, eq=False)
class Survey:
    whole: Segmentation
    """Of the image as one leaf. It has a warning only if that leaf is crowded."""
    leaves: tuple[Piece, ...] = ()
    """Two or more, the largest first, or else none."""


def survey(image: RgbImage, background: Background = "auto") -> Survey:
    """Raises ImageError if there is no leaf."""
    try:
        whole = segment(image, background)
    except ImageError:
        # The likeliest thing was no leaf, but there may be leaves around it.
        if background == "cluttered" or len(leaves := find_leaves(image, known_plain=False)) < 2:
            raise
        return Survey(Segmentation("plain"), tuple(leaves))
    if background == "cluttered" or _is_one_leaf(whole, image):
        return Survey(whole)
    wiped = image if whole.wiped is None else whole.wiped
    leaves = find_leaves(wiped, known_plain=whole.sound or background == "plain")
    if len(leaves) > 1 and not _is_one_plant(leaves):
        return Survey(whole, tuple(leaves))
    if not leaves:
        return Survey(whole)
    crowded = len(leaves) > 1 or _is_crowded(whole, leaves[0])
    return Survey(replace(whole, warnings=(SEVERAL_LEAVES,) if crowded else ()))


def _is_one_leaf(whole: Segmentation, image: RgbImage) -> bool:
    # A thumbnail cannot show more than `segment` has seen.
    return not whole.warnings and (whole.alone or max(image.shape) <= MASK_SIDE)


def _is_one_plant(leaves: list[Piece]) -> bool:
    """A pressed plant, with a few leaves that fell off it."""
    largest = leaves[0]
    return (
        largest.area > _PLANT_SHARE * sum(leaf.area for leaf in leaves)
        and len(largest.bodies) >= _PLANT_BLADES
        and is_crowded(largest)
    )


def _is_crowded(whole: Segmentation, only: Piece) -> bool:
    if whole.mask is not None:
        # `segment` also warns of things that have now turned out to be no leaves.
        return bool(whole.warnings) and looks_crowded(whole.mask)
    on_paper = only.page.ground.colour.min() > _WHITE and only.cut_off < 0.02
    return bool(on_paper and is_crowded(only))
