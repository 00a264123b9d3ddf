"""A collection as parts of whole plants, each of which the service takes as one batch."""

import posixpath
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import IO

from leafset.datasets.collection import Leaf, Plant
from leafset.errors import ImageError
from leafset.files.entries import composed, is_document, is_litter

_PLAIN_NAME = re.compile(r"(\w[\w .,()+&'-]*/)*\w[\w .,()+&'-]*\.\w+")
_LONGEST_NAME = 255


@dataclass(frozen=True)
class Part:
    number: int
    plants: Sequence[Plant]

    @cached_property
    def entry_names(self) -> dict[str | None, str]:
        """What each file is called on the service: its own name, wherever that is safe."""
        entries = dict.fromkeys(leaf.entry for plant in self.plants for leaf in sendable(plant))
        names: dict[str | None, str] = {}
        taken = set()
        for position, entry in enumerate(entries, 1):
            name = composed(entry or "")
            if not _is_plain(name) or name in taken:
                base = posixpath.basename(name)
                name = f"#{position}/{base if _is_plain(base) else 'image'}"
            names[entry] = name
            taken.add(name)
        return names

    def sent_id(self, position: int) -> str | None:
        """A plant's own id, unless the service could not keep it or needs one to group leaves."""
        plant = self.plants[position]
        if plant.plant_id is None and len(plant.leaves) == 1:
            return None
        if plant.plant_id and plant.plant_id.isprintable() and len(plant.plant_id) <= _LONGEST_NAME:
            return plant.plant_id
        return f"plant {position + 1} of part {self.number}"

    def write_archive(self, file: IO[bytes]) -> None:
        """The same files give the same bytes, as a repeated request needs."""
        leaves = {leaf.entry: leaf for plant in self.plants for leaf in sendable(plant)}
        with zipfile.ZipFile(file, "w") as archive:
            for entry, leaf in leaves.items():
                try:
                    data = leaf.read()
                except ImageError:
                    # An empty file keeps the leaf's place; merging reports why it was unreadable.
                    data = b""
                archive.writestr(zipfile.ZipInfo(self.entry_names[entry]), data)


def split(plants: Sequence[Plant], max_bytes: float, max_leaves: int) -> Iterator[Part]:
    """A plant that is over a limit by itself is a part by itself."""
    number, first, size, count = 1, 0, 0, 0
    for position, plant in enumerate(plants):
        sizes = [leaf.size for leaf in sendable(plant)]
        if count and (size + sum(sizes) > max_bytes or count + len(sizes) > max_leaves):
            yield Part(number, plants[first:position])
            number, first, size, count = number + 1, position, 0, 0
        size, count = size + sum(sizes), count + len(sizes)
    yield Part(number, plants[first:])


def sendable(plant: Plant) -> list[Leaf]:
    return [leaf for leaf in plant.leaves if known_problem(leaf) is None]


def known_problem(leaf: Leaf) -> ImageError | None:
    """Why a leaf fails, if that is plain without reading it."""
    try:
        leaf.check_size()
    except ImageError as error:
        return leaf.problem or error
    return leaf.problem


def _is_plain(name: str) -> bool:
    return (
        len(name) <= _LONGEST_NAME
        and _PLAIN_NAME.fullmatch(name) is not None
        and not is_document(name)
        and not any(map(is_litter, name.split("/")))
    )
