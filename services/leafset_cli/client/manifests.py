"""A part's manifest, from which the service reads just what the command did."""

import csv
import io
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from leafset.datasets.collection import Leaf
from leafset.datasets.manifests.columns import name_layout
from leafset.datasets.manifests.details import read_details
from leafset.datasets.manifests.headers import MARK_FIELDS
from leafset.datasets.manifests.rows import ManifestRow
from leafset.observations.observation import combined
from leafset.tables.columns import header_key
from leafset_cli.client.parts import Part, sendable

_OWN_COLUMNS = ("path", "plant_id", "species", *MARK_FIELDS)
_DETAILS = (
    *("organ", "latitude", "longitude", "coordinate_uncertainty"),
    *("date", "observer", "licence"),
)


@dataclass(frozen=True)
class PartManifest:
    data: bytes
    fields: Mapping[str, str] = field(default_factory=dict)
    """What the batch's form needs to say of it."""


def part_manifest(
    part: Part, columns: Sequence[str], spelling: Callable[[str], str]
) -> PartManifest:
    """The user's `columns` go along, for whoever reviews the batch on the service."""
    reserved = set(map(header_key, _OWN_COLUMNS))
    header = [*_OWN_COLUMNS, *(name for name in columns if header_key(name) not in reserved)]
    leaves, rows = [], []
    for position, plant in enumerate(part.plants):
        label = plant.species and spelling(plant.species)
        for leaf in sendable(plant):
            marks, cells = leaf.marks, leaf.manifest_row.columns
            points = (*marks.base, *marks.apex, *marks.edge) if marks else [None] * 6
            own = (part.entry_names[leaf.entry], part.sent_id(position), label, *points)
            rows.append(_texts([*own, *map(cells.get, header[len(own) :])]))
            leaves.append(leaf)
    if _reads_alike(header, rows, part):
        return PartManifest(_written([header, *rows]))
    # A flag, a chosen column or another part's dates decided, so the values are spelled out.
    chosen = {name: _free(f"leafset_{name}", header) for name in _DETAILS}
    rows = [row + _details(leaf) for row, leaf in zip(rows, leaves, strict=True)]
    form = {"columns": json.dumps(chosen | {"coordinates_obscured": ""})}
    return PartManifest(_written([[*header, *chosen.values()], *rows]), form)


def _reads_alike(header: list[str], rows: list[list[str]], part: Part) -> bool:
    layout = name_layout(header, rows)
    sent = [ManifestRow(None, tuple(row), layout) for row in rows]
    read = read_details("", sent)
    plants, observations = [sendable(plant) for plant in part.plants], iter(read.observations)
    own = [(leaf.organ, leaf.field("licence")) for leaves in plants for leaf in leaves]
    return own == [*zip(read.organs, (row.field("licence") for row in sent), strict=True)] and all(
        combined(islice(observations, len(leaves))) == combined(x.observation for x in leaves)
        for leaves in plants
    )


def _details(leaf: Leaf) -> list[str]:
    seen = leaf.observation
    place = seen.latitude, seen.longitude, seen.uncertainty
    return _texts([leaf.organ, *place, seen.date, seen.observer, leaf.field("licence")])


def _free(name: str, header: Sequence[str]) -> str:
    return _free(f"leafset_{name}", header) if name in header else name


def _texts(values: Sequence[object]) -> list[str]:
    return ["" if value is None else str(value) for value in values]


def _written(rows: Sequence[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode("utf-8-sig")
