"""Reference pictures: a few thumbnails and typical outlines of each species."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest

import numpy as np

from leafset.arrays import Ints
from leafset.datasets.credits import may_be_shown, source_of
from leafset.errors import ImageError
from leafset.features.leaf import LeafFeatures
from leafset.imaging.decode import aspect_ratio, decode_image, thumbnail
from leafset.model.sources import Source
from leafset.training.outlines import FEWEST_LEAVES, Margins, typical_outlines, upright_margin
from leafset.workflows.labels import Specimen
from leafset.workflows.progress import Progress, tracked

PICTURES_PER_SPECIES = 3
_SIDE = 224
_OUTLINED_LEAVES = 24

_Image = tuple[Specimen, LeafFeatures]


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


def species_outlines(images: Iterable[_Image]) -> dict[str, Ints]:
    """A species is missing if too few of its leaves were traced on a plain background."""
    members: dict[str, dict[str | int, list[_Image]]] = defaultdict(lambda: defaultdict(list))
    for at, (specimen, features) in enumerate(images):
        if specimen.organ in (None, "leaf") and any(map(_is_traced, features.leaves)):
            members[specimen.species][specimen.plant or at].append((specimen, features))

    outlines = {}
    for species, plants in members.items():
        # Every plant's first image goes before any plant's second.
        in_turn = filter(None, chain.from_iterable(zip_longest(*plants.values())))
        margins = list(islice(_margins(in_turn), _OUTLINED_LEAVES))
        if len(margins) >= FEWEST_LEAVES:
            outlines[species] = typical_outlines(np.array(margins))
    return outlines


def _is_traced(leaf: LeafFeatures) -> bool:
    """The outline of a marked leaf is only a guess."""
    found = leaf.landmarks is not None and leaf.landmarks.source == "found"
    return found and leaf.background == "plain" and not leaf.crowded


def _margins(images: Iterable[_Image]) -> Iterator[Margins]:
    for specimen, features in images:
        # A file may have gone since its features were made.
        with suppress(ImageError):
            aspect = aspect_ratio(specimen.leaf.read())
            margins = [
                upright_margin(leaf.outline, leaf.landmarks, aspect)
                for leaf in filter(_is_traced, features.leaves)
                if leaf.outline and leaf.landmarks
            ]
            yield from (margin for margin in margins if margin is not None)


def _best_first(leaves: Sequence[LeafFeatures]) -> list[int]:
    """Clean leaves on plain backgrounds come first, then typical ones, as few are mislabelled."""
    vectors = np.stack([leaf.vector for leaf in leaves])
    vectors = vectors[:, ~np.isnan(vectors).any(axis=0)]
    distances = np.linalg.norm(vectors - vectors.mean(axis=0), axis=1)
    return sorted(
        range(len(leaves)),
        key=lambda at: (leaves[at].background != "plain", bool(leaves[at].warnings), distances[at]),
    )
