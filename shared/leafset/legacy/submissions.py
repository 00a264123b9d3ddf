"""Release 0.1.0 knew a submission by a digest of values in order. Its journals still resume."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from leafset.datasets.collection import Leaf, Plant
from leafset.names.parsing import Synonyms

_DEFAULTS = {"confidence": "0.95", "method": "ranked", "background": "auto"}


class Name(NamedTuple):
    """Prints as a parsed name did."""

    canonical: str
    authorship: str | None


def first_fingerprint(
    parts: Sequence[Sequence[Plant]],
    options: Mapping[str, str],
    model: str | None,
    synonyms: Synonyms,
    is_sendable: Callable[[Leaf], bool],
) -> str:
    accepted = (synonyms.accepted(p.species) for part in parts for p in part if p.species)
    names = [Name(name.canonical, name.authorship) for name in accepted]
    digest = hashlib.sha256(ascii(({**_DEFAULTS, **options}, model, names)).encode())
    for number, plants in enumerate(parts, start=1):
        for plant in plants:
            leaves = [
                (leaf.entry, leaf.size, leaf.marks, tuple(_cells(leaf)), is_sendable(leaf))
                for leaf in plant.leaves
            ]
            digest.update(ascii((number, plant.plant_id, plant.species, leaves)).encode())
    return digest.hexdigest()


def _cells(leaf: Leaf) -> Iterable[str]:
    row = leaf.manifest_row
    return map(row.cell, range(max(len(row.cells), len(row.layout.header))))
