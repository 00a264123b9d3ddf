"""Pairs a manifest's rows with files by their `path` column."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from leafset.datasets.collection import Leaf
from leafset.datasets.files.archive import is_absolute
from leafset.datasets.files.entries import Files, folded
from leafset.datasets.manifests.manifest import Manifest, ManifestRow
from leafset.errors import ImageError

_URL = re.compile(r"(https?|ftp|s3)://", re.IGNORECASE)


def pair_by_path(
    manifest: Manifest, files: Files, base: str, images: Sequence[str]
) -> Iterator[Leaf]:
    """Paths are relative to the folder `base`. One that is not there is sought among `images`."""
    located = [_locate(row, files, base) for row in manifest.rows]
    unclaimed: dict[str, list[str]] = {}
    for entry in sorted(set(images).difference(located)):
        unclaimed.setdefault(posixpath.basename(folded(entry)), []).append(entry)

    for row, found in zip(manifest.rows, located, strict=True):
        path, marks, problem = _path(row), None, None
        try:
            row.check_width()
            found = found or _search(row, base, unclaimed, files.name)
            marks = row.marks()
        except ImageError as error:
            problem = ImageError(error.code, error.message)
        yield Leaf(
            path=path or f"{manifest.name}, row {row.number}",
            files=files,
            entry=found,
            plant_id=next(iter(row.ids), None),
            species=row.field("species"),
            marks=marks,
            problem=problem,
            manifest_row=row,
        )


def _path(row: ManifestRow) -> str:
    # Windows' "Copy as path" adds the quotation marks.
    return (row.field("path") or "").replace("\\", "/").strip('"').removeprefix("file://")


def _locate(row: ManifestRow, files: Files, base: str) -> str | None:
    path = _path(row)
    return files.locate(posixpath.join(base, path)) if path and not _URL.match(path) else None


def _search(row: ManifestRow, base: str, unclaimed: dict[str, list[str]], place: str) -> str:
    """The one image whose path ends with the row's, or is the end of the row's."""
    path = _path(row)
    if not path:
        raise ImageError("missing_file", "the row has no path")
    if _URL.match(path):
        raise ImageError(
            "url_not_fetched", "Leafset downloads nothing; fetch the image and give its path"
        )
    wanted = posixpath.normpath(folded(path))
    namesakes = unclaimed.get(posixpath.basename(wanted), [])
    in_place = posixpath.normpath(posixpath.join(folded(base), wanted))
    # A manifest kept beside its images' folder or zip starts its paths with that one's name.
    outer = "" if is_absolute(wanted) else f"/{folded(PurePath(place).name).removesuffix('.zip')}"
    matches = [entry for entry in namesakes if folded(entry) == in_place] or [
        entry
        for entry in namesakes
        if f"/{folded(entry)}".endswith(f"/{wanted}")
        or f"/{wanted}".endswith(f"{outer}/{folded(entry.removeprefix(f'{base}/'))}")
    ]
    if len(matches) > 1:
        raise ImageError(
            "ambiguous_file",
            f"row {row.number} could mean {matches[0]} or {matches[1]}; give its folder too",
        )
    if not matches:
        raise ImageError("missing_file", f"row {row.number} lists it, but it is not in {place}")
    return matches[0]
