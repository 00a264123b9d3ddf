"""Which of a plant's leaves count, and what is said of the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from leafset.features.sketch import originals
from leafset.model import notices
from leafset.results.result import Notice
from leafset.scoring.evidence import Evidence
from leafset.scoring.organs import Organs


def usable_leaves(leaves: Sequence[Evidence], organs: Organs) -> tuple[bool, ...]:
    """Each image counts once. One that the model cannot judge counts only if no better one does."""
    best = min(_standing(leaf, organs) for leaf in leaves)
    counted: dict[str, int] = {}
    return tuple(
        _standing(leaf, organs) == best and counted.setdefault(leaf.fingerprint, index) == index
        for index, leaf in enumerate(leaves)
    )


def with_originals(images: Sequence[Evidence]) -> list[Evidence]:
    """A resized or recompressed copy of a leaf becomes an exact one, of its largest version."""
    if len(images) < 2:
        return list(images)
    leaves = [leaf for image in images for leaf in image.leaves]
    versions = (
        leaf if leaves[at] is leaf else replace(leaves[at], organ=leaf.organ)
        for leaf, at in zip(leaves, originals([leaf.sketch for leaf in leaves]), strict=True)
    )
    return [
        replace(image, parts=tuple(islice(versions, len(image.parts))))
        if image.parts
        else next(versions)
        for image in images
    ]


def unused_because(leaves: Sequence[Evidence], organs: Organs) -> list[Notice | None]:
    """For each leaf, None if the scorer is to have it."""
    used = usable_leaves(leaves, organs)
    seen = {leaf.fingerprint for leaf, counts in zip(leaves, used, strict=True) if counts}

    def reason(leaf: Evidence) -> Notice:
        if leaf.fingerprint in seen:
            return notices.repeated_leaves(1)
        seen.add(leaf.fingerprint)
        if not organs.knows(leaf.organ):
            return notices.unseen_organs([str(leaf.organ)])
        return notices.crowded_images(1)

    return [None if counts else reason(leaf) for leaf, counts in zip(leaves, used, strict=True)]


def remarks_on_unused(
    leaves: Sequence[Evidence], reasons: Sequence[Notice | None], organs: Organs
) -> Iterator[Notice]:
    """One warning for each kind of reason."""
    codes = [reason and reason.code for reason in reasons]
    unfamiliar = partial(notices.unfamiliar_leaves, organs)
    for warn in (notices.repeated_leaves, unfamiliar, notices.crowded_images):
        if count := codes.count(warn(1).code):
            yield warn(count)
    unseen = [
        leaf for leaf, code in zip(leaves, codes, strict=True) if code == notices.UNSEEN_ORGAN
    ]
    if unseen:
        yield notices.unseen_organs([str(leaf.organ) for leaf in unseen])


def _standing(leaf: Evidence, organs: Organs) -> tuple[bool, bool]:
    """Lower is better."""
    return not organs.knows(leaf.organ), leaf.untried_crowd
