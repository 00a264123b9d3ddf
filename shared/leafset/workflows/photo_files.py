"""What a collection's files say besides their pixels."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from io import BufferedIOBase
from typing import cast

from leafset.datasets.collection import Leaf, Plant
from leafset.errors import ImageError
from leafset.imaging.exif import read_taken
from leafset.observations.observation import NO_OBSERVATION, Observation, with_photos


def taken(leaf: Leaf) -> Observation:
    """Where and when. The file is opened only if the user left one of them out."""
    given = leaf.observation.as_given
    if not (given.place and given.date):
        with suppress(ImageError), leaf.open() as file:
            return read_taken(file)
    return NO_OBSERVATION


def with_own_places(leaves: Iterable[Leaf]) -> list[Leaf]:
    """For grouping them before they are decoded, when only a tag tells a sheet."""
    return [
        replace(leaf, observation=with_photos(leaf.observation, [(taken(leaf), leaf.organ)]))
        for leaf in leaves
    ]


def images_digest(plant: Plant) -> str | None:
    """Only a plant without an id needs one. None also if no file can be read."""
    digests = []
    for leaf in () if plant.plant_id else plant.leaves:
        with suppress(ImageError), leaf.open() as file:
            digests.append(hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest())
    return "".join(sorted(digests)) or None
