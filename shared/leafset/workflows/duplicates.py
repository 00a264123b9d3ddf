"""Files that appear twice in training data, where they would test a model on what it learned."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from leafset.errors import ImageError
from leafset.observations.marks import Marks
from leafset.results.result import Notice
from leafset.wording import counted, listed
from leafset.workflows.labels import Specimen


def without_duplicates(specimens: Sequence[Specimen], notices: list[Notice]) -> list[Specimen]:
    """Keep one copy, or none where labels conflict. Plants that share a file become one plant."""
    dropped: set[int] = set()
    repeats: list[str] = []
    joined: dict[str, str] = {}

    def whole(plant: str) -> str:
        while plant in joined:
            plant = joined[plant]
        return plant

    for positions in _identical(specimens):
        positions.sort(key=lambda position: specimens[position].plant is None)
        copies = [specimens[position] for position in positions]
        if len({copy.species for copy in copies}) > 1:
            dropped.update(positions)
            labelled = listed([f"{copy.leaf.path} ({copy.species})" for copy in copies])
            message = f"left out duplicates with conflicting labels: {labelled}"
            notices.append(Notice("conflicting_duplicates", message))
            continue
        dropped.update(positions[1:])
        repeats += [copy.leaf.path for copy in copies[1:]]
        plants = sorted({whole(copy.plant) for copy in copies if copy.plant})
        joined.update((plant, plants[0]) for plant in plants[1:])

    if repeats:
        message = (
            f"left out {counted(len(repeats), 'duplicate')} of other images: {listed(repeats)}"
        )
        if joined:
            message += "; plants that share an image count as one"
        notices.append(Notice("duplicates", message))
    return [
        replace(specimen, plant=specimen.plant and whole(specimen.plant))
        for position, specimen in enumerate(specimens)
        if position not in dropped
    ]


def _identical(specimens: Sequence[Specimen]) -> list[list[int]]:
    """Positions of equal files with equal marks. Only files that share their size are read."""
    sizes = [specimen.leaf.size for specimen in specimens]
    counts = Counter(sizes)
    groups: dict[tuple[bytes, Marks | None], list[int]] = {}
    for position, (specimen, size) in enumerate(zip(specimens, sizes, strict=True)):
        if size and counts[size] > 1:
            # A file that cannot be read is reported when its features are extracted.
            with suppress(ImageError):
                digest = hashlib.sha256(specimen.leaf.read()).digest()
                groups.setdefault((digest, specimen.leaf.marks), []).append(position)
    return [positions for positions in groups.values() if len(positions) > 1]
