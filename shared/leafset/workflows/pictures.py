"""Reference pictures: a few thumbnails of each species, each from another plant."""

from collections.abc import Sequence

import numpy as np

from leafset.datasets.credits import may_be_shown, source_of
from leafset.features.leaf import LeafFeatures
from leafset.imaging.decode import decode_image, thumbnail
from leafset.model.sources import Source
from leafset.workflows.labels import Specimen
from leafset.workflows.progress import Progress, tracked

PICTURES_PER_SPECIES = 3
_SIDE = 224


def credited_pictures(
    specimens: Sequence[Specimen], features: Sequence[LeafFeatures], progress: Progress
) -> dict[str, tuple[tuple[bytes, Source | None], ...]]:
    """A species is missing if no licence allows a picture of it."""
    members: dict[str, list[int]] = {}
    for at, specimen in enumerate(specimens):
        if may_be_shown(specimen.leaf):
            members.setdefault(specimen.species, []).append(at)

    pictures = {}
    for species in tracked(members, "Making pictures", len(members), progress):
        own = members[species]
        chosen = best_to_picture([specimens[at] for at in own], [features[at] for at in own])
        pictures[species] = tuple((picture_of(x.leaf.read()), source_of(x.leaf)) for x in chosen)
    return pictures


def best_to_picture(
    specimens: Sequence[Specimen], features: Sequence[LeafFeatures]
) -> list[Specimen]:
    """Among the images of one species."""
    by_plant: dict[str | int, Specimen] = {}
    for at in _best_first(features) if features else ():
        by_plant.setdefault(specimens[at].plant or at, specimens[at])
    return list(by_plant.values())[:PICTURES_PER_SPECIES]


def picture_of(image: bytes) -> bytes:
    return thumbnail(decode_image(image), _SIDE)


def _best_first(leaves: Sequence[LeafFeatures]) -> list[int]:
    """Clean leaves on plain backgrounds come first, then typical ones, as few are mislabelled."""
    vectors = np.stack([leaf.vector for leaf in leaves])
    vectors = vectors[:, ~np.isnan(vectors).any(axis=0)]
    distances = np.linalg.norm(vectors - vectors.mean(axis=0), axis=1)
    return sorted(
        range(len(leaves)),
        key=lambda at: (leaves[at].background != "plain", bool(leaves[at].warnings), distances[at]),
    )
