"""Pairs a manifest's rows with files by their `path` column."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from urllib.parse import unquote

from leafset.datasets.collection import Leaf
from leafset.datasets.manifests.manifest import Manifest
from leafset.datasets.manifests.rows import ManifestRow
from leafset.errors import ImageError
from leafset.files.archive import is_absolute
from leafset.files.entries import Files, folded

_URL = re.compile(r"(https?|ftp|s3)://", re.IGNORECASE)
_DEEPEST = 32


def pair_by_path(
    manifest: Manifest, files: Files, base: str, images: Sequence[str]
) -> Iterator[Leaf]:
    """Paths are relative to the folder `base`. One that is not there is sought among `images`."""
    located = [_locate(row, files, base) for row in manifest.rows]
    unclaimed = _Endings(sorted(set(images).difference(located)), base, files.name)

    for at, (row, found) in enumerate(zip(manifest.rows, located, strict=True)):
        path, marks, problem = _path(row), None, None
        try:
            row.check_width()
            found = found or _search(row, unclaimed, files.name)
            marks = row.marks()
        except ImageError as error:
            problem = ImageError(error.code, error.message)
        yield Leaf(
            path=path or f"{manifest.name}, row {row.number}",
            files=files,
            entry=found,
            plant_id=manifest.plant_id(row),
            species=row.label,
            marks=marks,
            problem=problem,
            manifest_row=row,
            observation=manifest.details.observations[at],
            organ=manifest.details.organs[at],
        )


class _Endings:
    """Images by the ends of their paths, as thousands of them may all be named `leaf.jpg`."""

    def __init__(self, entries: Iterable[str], base: str, place: str) -> None:
        self._base = folded(base)
        # A manifest kept beside its images' folder or zip starts its paths with that one's name.
        self._outer = folded(PurePath(place).name).removesuffix(".zip")
        self._whole: dict[str, list[str]] = {}
        self._from_base: dict[str, list[str]] = {}
        self._by_ending: dict[str, list[str]] = {}
        for entry in entries:
            path = folded(entry)
            _note(self._whole, path, entry)
            _note(self._from_base, folded(entry.removeprefix(f"{base}/")), entry)
            for ending in _endings(path):
                _note(self._by_ending, ending, entry)

    def matches(self, path: str) -> list[str]:
        """The images whose paths end with `path`, or are the end of it."""
        wanted = posixpath.normpath(folded(path))
        if in_place := self._whole.get(posixpath.normpath(posixpath.join(self._base, wanted))):
            return in_place
        outer = "" if is_absolute(wanted) else f"{self._outer}/"
        found = set(self._by_ending.get(wanted, ()))
        for ending in _endings(wanted):
            if ending.startswith(outer):
                found.update(self._from_base.get(ending.removeprefix(outer), ()))
        return sorted(found)


def _note(index: dict[str, list[str]], key: str, entry: str) -> None:
    """Two entries are enough to show that a path is ambiguous."""
    if len(entries := index.setdefault(key, [])) < 2:
        entries.append(entry)


def _endings(path: str) -> Iterator[str]:
    """`c.jpg`, `b/c.jpg` and `a/b/c.jpg`."""
    parts = path.rsplit("/", _DEEPEST)
    return ("/".join(parts[start:]) for start in range(len(parts)))


def _path(row: ManifestRow) -> str:
    # Windows' "Copy as path" adds the quotation marks.
    path = (row.field("path") or "").replace("\\", "/").strip('"')
    if path.startswith("file://"):
        return unquote(re.sub(r"^file://(/(?=[A-Za-z]:))?", "", path))
    return path


def _locate(row: ManifestRow, files: Files, base: str) -> str | None:
    path = _path(row)
    if not path or _URL.match(path):
        return None
    return files.locate(path if is_absolute(path) else posixpath.join(base, path))


def _search(row: ManifestRow, unclaimed: _Endings, place: str) -> str:
    path = _path(row)
    if not path:
        raise ImageError("missing_file", "the row has no path")
    if _URL.match(path):
        raise ImageError(
            "url_not_fetched", "it is a URL; run `leafset fetch` on the manifest first"
        )
    matches = unclaimed.matches(path)
    if len(matches) > 1:
        raise ImageError(
            "ambiguous_file",
            f"row {row.number} could mean {matches[0]} or {matches[1]}; give its folder too",
        )
    if not matches:
        raise ImageError("missing_file", f"row {row.number} lists it, but it is not in {place}")
    return matches[0]
