"""Pairs a manifest's rows with the files whose names hold their ids as whole tokens."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from leafset.datasets.collection import Leaf
from leafset.datasets.files.entries import Files, folded
from leafset.datasets.manifests.manifest import Manifest
from leafset.errors import ImageError

_Tokens = tuple[str, ...]


def pair_by_id(manifest: Manifest, files: Files, images: Sequence[str]) -> Iterator[Leaf]:
    """`MPU-12_b.jpg` and `MPU-12/b.jpg` belong to `MPU-12`, and `MPU-123.jpg` does not."""
    plants: dict[_Tokens, set[str]] = {}
    for row in manifest.rows:
        for value in row.ids:
            plants.setdefault(_tokens(value), set()).add(row.ids[0])

    entries: dict[str, list[str]] = {}
    ambiguous: list[Leaf] = []
    for entry in images:
        owners = sorted(_owners(entry, plants))
        if len(owners) == 1:
            entries.setdefault(owners[0], []).append(entry)
        elif owners:
            reason = f"its name holds the ids {owners[0]} and {owners[1]}; start it with its own"
            problem = ImageError("ambiguous_file", reason)
            ambiguous.append(Leaf(files.shown(entry), files, entry, problem=problem))

    first_rows: dict[str | None, int | None] = {}
    for row in manifest.rows:
        plant_id = next(iter(row.ids), None)
        place = f"{manifest.name}, row {row.number}"
        leaf = Leaf(place, files, None, plant_id, row.field("species"), manifest_row=row)
        try:
            row.check_width()
            if plant_id is None:
                raise ImageError("missing_file", "the row has no id to match to a file name")
            if (first := first_rows.setdefault(plant_id, row.number)) != row.number:
                raise ImageError("invalid_row", f"it repeats the id {plant_id} of row {first}")
            if plant_id not in entries:
                raise ImageError("missing_file", f"no file in {files.name} is named for {plant_id}")
            marks = row.marks()
            if marks and len(entries[plant_id]) > 1:
                raise ImageError("invalid_marks", "its marks could be for any of several images")
        except ImageError as error:
            yield replace(leaf, problem=ImageError(error.code, error.message))
        else:
            for entry in entries[plant_id]:
                yield replace(leaf, path=files.shown(entry), entry=entry, marks=marks)
    yield from ambiguous


def _tokens(text: str) -> _Tokens:
    return tuple(re.findall(r"[^\W_]+", folded(text)))


def _owners(entry: str, plants: dict[_Tokens, set[str]]) -> set[str]:
    """A folder named by an id wins, then an id that starts the name: `7_1.jpg` is leaf 1 of 7."""
    folder, name = posixpath.split(entry)
    if folder and (owners := plants.get(_tokens(posixpath.basename(folder)))):
        return owners
    tokens = _tokens(posixpath.splitext(name)[0])
    owners, start = set(), 0
    while start < len(tokens):
        ends = (end for end in range(len(tokens), start, -1) if tokens[start:end] in plants)
        end = next(ends, start + 1)
        owners |= plants.get(tokens[start:end], set())
        if owners and start == 0:
            break
        start = end
    return owners
