"""Pairs a manifest's rows with the files whose names hold their ids as whole tokens."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from leafset.datasets.collection import Leaf
from leafset.datasets.manifests.file_names import IdIndex
from leafset.datasets.manifests.manifest import Manifest
from leafset.errors import ImageError
from leafset.files.entries import Files, folded


def pair_by_id(manifest: Manifest, files: Files, images: Sequence[str]) -> Iterator[Leaf]:
    """`MPU-12_b.jpg` and `MPU-12/b.jpg` belong to `MPU-12`, and `MPU-123.jpg` does not."""
    entries: dict[str, list[str]] = {}
    ambiguous: list[Leaf] = []
    for entry, plants in _owners(manifest, images).items():
        owners = sorted(plants)
        if len(owners) == 1:
            entries.setdefault(owners[0], []).append(entry)
        elif owners:
            reason = f"its name holds the ids {owners[0]} and {owners[1]}; start it with its own"
            problem = ImageError("ambiguous_file", reason)
            ambiguous.append(Leaf(files.shown(entry), files, entry, problem=problem))

    first_rows: dict[str | None, int | None] = {}
    details = manifest.details
    for row, seen, organ in zip(manifest.rows, details.observations, details.organs, strict=True):
        plant_id = next(iter(row.ids), None)
        place = f"{manifest.name}, row {row.number}"
        leaf = Leaf(
            place, files, None, plant_id, row.label, manifest_row=row, observation=seen, organ=organ
        )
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


def _owners(manifest: Manifest, images: Sequence[str]) -> dict[str, set[str]]:
    """The plants that each image may belong to."""
    ids = [(value, own[0]) for own in (row.ids for row in manifest.rows) for value in own]
    exact, listed = IdIndex(ids), _listed_media(manifest)
    owners = {
        entry: listed.get(posixpath.basename(folded(entry))) or exact.owners(entry)
        for entry in images
    }
    # Databases pad numbers with zeros that file names lack. But 007 and 7 may be two plants,
    # so zeros are ignored only between a file and a plant that nothing else fits.
    if strays := [entry for entry in images if not owners[entry]]:
        served = {plant for plants in owners.values() for plant in plants}
        padded = IdIndex((pair for pair in ids if pair[1] not in served), ignore_zeros=True)
        owners |= {entry: padded.owners(entry) for entry in strays}
    return owners


def _listed_media(manifest: Manifest) -> dict[str, set[str]]:
    """The file names that end the media addresses of just one plant."""
    plants: dict[str, set[str]] = {}
    for row, address in manifest.media:
        name = posixpath.basename(unquote(address.partition("?")[0]).replace("\\", "/"))
        plants.setdefault(folded(name), set()).update(row.ids[:1])
    return {name: owners for name, owners in plants.items() if len(owners) == 1}
