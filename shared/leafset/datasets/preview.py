"""How a manifest would be read, for a person to confirm before the work starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import BinaryIO

from leafset.datasets.manifests.columns import check_fields
from leafset.datasets.manifests.discovery import discover_manifest, possible_manifests
from leafset.datasets.manifests.manifest import (
    Manifest,
    ManifestFile,
    load_table,
    open_table,
    read_manifest,
)
from leafset.datasets.reader import WRONG_MANIFEST, find_unpaired, read_files
from leafset.errors import DatasetError
from leafset.files.archive import Archive
from leafset.files.entries import is_document
from leafset.files.limits import DEFAULT_LIMITS, Limits
from leafset.results.result import Notice
from leafset.tables.columns import Header
from leafset.tables.table import Table

_ROWS = 5


@dataclass(frozen=True)
class Preview:
    name: str
    headers: list[str]
    rows: list[list[str]]
    """The first few, with a cell for each of `headers`."""
    field_headers: dict[str, str] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    problem: Notice | None = None
    """Why the work cannot start until columns, or another sheet, are chosen."""


def preview_manifest(
    manifest: ManifestFile | None,
    archive: BinaryIO | None = None,
    columns: Mapping[str, str] | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Preview | None:
    """Of `manifest`, or else of the one in `archive`. None if there is no table at all.

    Its rows are paired with the images of `archive`, of which only the names are read.
    Raises DatasetError for a table that no choice of columns would make readable.
    """
    columns = columns or {}
    check_fields(columns)
    files = Archive(archive, "the zip", limits) if archive else None
    problem = Notice("missing_column", "no column was recognised as the image file or the plant id")
    try:
        if manifest:
            given = read_manifest(manifest, columns, limits)
            return _paired(_of_manifest(given), files, given, columns)
        if files and (found := discover_manifest(files, columns)):
            return _paired(_of_manifest(found[1]), files, None, columns)
    except DatasetError as error:
        if error.code != "missing_column":
            raise
        problem = Notice(error.code, error.message)
    if manifest:
        return _of_table(open_table(manifest, columns, limits), problem)
    entries, named = possible_manifests(files) if files else ([], False)
    entries = [e for e in entries if files and files.size(e) and (named or e[-4:] != ".txt")]
    return _of_table(load_table(files, entries[0], columns), problem) if files and entries else None


def _of_manifest(manifest: Manifest) -> Preview:
    layout = manifest.layout
    cells = [list(row.cells) for row in manifest.rows[:_ROWS]]
    shown = _shown(manifest.name, layout.header, cells)
    return replace(shown, field_headers=layout.field_headers, notices=manifest.notices())


def _paired(
    preview: Preview, files: Archive | None, given: Manifest | None, columns: Mapping[str, str]
) -> Preview:
    if files is None or all(map(is_document, files.entries)):
        return preview
    unpaired = find_unpaired(read_files(files, given, columns), files.name)
    if unpaired and unpaired.code == WRONG_MANIFEST:
        return replace(preview, problem=unpaired)
    return replace(preview, notices=[unpaired, *preview.notices]) if unpaired else preview


def _of_table(table: Table, problem: Notice) -> Preview:
    shown = _shown(table.name, Header(table.header).distinct, table.sample[:_ROWS])
    return replace(shown, problem=problem)


def _shown(name: str, header: tuple[str, ...], rows: list[list[str]]) -> Preview:
    named = [position for position, cell in enumerate(header) if cell]
    cells = [[row[at] if at < len(row) else "" for at in named] for row in rows]
    return Preview(name, [header[at] for at in named], cells)
