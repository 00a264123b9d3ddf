"""A manifest: a table or a Darwin Core Archive, with its columns recognised."""

import posixpath
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

from leafset.datasets.manifests.columns import Layout, count_known, find_layout
from leafset.datasets.manifests.details import Details, read_details
from leafset.datasets.manifests.headers import FIELD_TITLES
from leafset.datasets.manifests.rows import ManifestRow
from leafset.errors import DatasetError
from leafset.files.entries import Files
from leafset.files.limits import DEFAULT_LIMITS, Limits, check_manifest_size, too_many_rows
from leafset.results.result import Notice
from leafset.tables.columns import Header, header_key
from leafset.tables.darwin_core import DESCRIPTOR, read_archive_table
from leafset.tables.reader import read_table
from leafset.tables.table import Table, TableFile
from leafset.wording import counted, listed

_MEDIA_TERMS = ("identifier", "accessURI")
# Results repeat every column for every plant, so a table may not be nearly all empty cells.
_FREE_CELLS = 5_000_000
_CELLS_PER_VALUE = 100


@dataclass(frozen=True)
class ManifestFile:
    name: str
    data: bytes


@dataclass(frozen=True)
class Manifest:
    name: str
    layout: Layout
    rows: list[ManifestRow]
    media: Sequence[tuple[ManifestRow, str]] = ()
    """The addresses that Darwin Core gives for rows' images."""

    @property
    def has_paths(self) -> bool:
        return "path" in self.layout.fields

    @cached_property
    def details(self) -> Details:
        return read_details(self.name, self.rows)

    def plant_id(self, row: ManifestRow) -> str | None:
        """With its institution in front, if another institution has that id too."""
        written = next(iter(row.ids), None)
        is_shared = written in self._shared_ids and row.field("institution")
        return f"{row.field('institution')}:{written}" if is_shared else written

    @cached_property
    def _shared_ids(self) -> set[str]:
        if not {"path", "institution"} <= self.layout.fields.keys():
            return set()
        named = ((row.ids[:1], row.field("institution")) for row in self.rows)
        owners = {
            (ids[0], institution.casefold()) for ids, institution in named if ids and institution
        }
        return {each for each, count in Counter(each for each, _ in owners).items() if count > 1}

    def notices(self) -> list[Notice]:
        notices = [*self._repeated_headers(), *self.details.notices]
        if shared := sorted(self._shared_ids):
            message = (
                f"several institutions in {self.name} have the id {listed(shared)}. Each is read "
                "as a plant of its own, with the institution in front of its id"
            )
            notices.append(Notice("shared_ids", message))
        if placeholders := Counter(filter(None, (row.placeholder_id for row in self.rows))):
            message = (
                f"{self.name} has {counted(placeholders.total(), 'row')} whose id is a "
                f"placeholder, or a number that Excel has rounded: {listed([*placeholders])}. "
                "Each is read as a plant of its own, with no id"
            )
            notices.append(Notice("placeholder_ids", message))
        if not any(row.label for row in self.rows):
            header = self.layout.field_headers.get("species")
            cause = f"its column {header} is empty" if header else "no column was read as the name"
            message = f"no label is checked in {self.name}, as {cause}"
            notices.append(Notice("no_label_checked", message))
        elif not self.layout.names and "epithet" not in self.layout.fields:
            message = f"{self.name} names only genera, as no column was read as the species"
            notices.append(Notice("only_genera", message))
        return notices

    def _repeated_headers(self) -> list[Notice]:
        notices = []
        for field in ("path", "species", "plant_id"):
            if used := self.layout.field_headers.get(field):
                twins = [
                    other
                    for number, other in enumerate(self.layout.header, start=1)
                    if header_key(other.removesuffix(f" ({number})")) == header_key(used)
                ]
                if len(twins) > 1:
                    message = (
                        f"{self.name} has several columns named {used}; the first is read as the "
                        f"{FIELD_TITLES[field]}, and another can be chosen as {twins[1]!r}"
                    )
                    notices += [Notice("repeated_header", message)] if twins[0] == used else []
        return notices


def load_manifest(files: Files, entry: str, columns: Mapping[str, str]) -> Manifest:
    return interpret(load_table(files, entry, columns), columns, files.limits)


def read_manifest(
    file: ManifestFile, columns: Mapping[str, str], limits: Limits = DEFAULT_LIMITS
) -> Manifest:
    return interpret(open_table(file, columns, limits), columns, limits)


def load_table(files: Files, entry: str, columns: Mapping[str, str]) -> Table:
    if posixpath.basename(entry) == DESCRIPTOR:
        return read_archive_table(files, entry)
    known = partial(count_known, chosen=columns)
    return read_table(TableFile.among(files, entry), known, files.limits)


def open_table(file: ManifestFile, columns: Mapping[str, str], limits: Limits) -> Table:
    check_manifest_size(file.name, len(file.data), limits)
    known = partial(count_known, chosen=columns)
    return read_table(TableFile.of(file.name, file.data), known, limits)


def interpret(table: Table, columns: Mapping[str, str], limits: Limits) -> Manifest:
    cells = _read_cells(table, limits)
    layout = find_layout(table, columns)
    if not cells:
        raise DatasetError("invalid_manifest", f"{table.name} has a header but no rows")
    if table.key is not None and "plant_id" not in columns and table.key not in layout.ids:
        layout = replace(layout, ids=(*layout.ids, table.key))
    rows = [ManifestRow(*row, layout) for row in cells]
    return Manifest(
        table.name, layout, rows, [] if "path" in layout.fields else [*_media(table, rows)]
    )


def _media(table: Table, rows: list[ManifestRow]) -> Iterator[tuple[ManifestRow, str]]:
    for at in Header(table.header).among(["associatedMedia"]):
        yield from ((row, each.strip()) for row in rows for each in row.cell(at).split("|"))
    by_key = {row.cell(table.key): row for row in rows if table.key is not None}
    for media in table.media:
        places = Header(media.header).among(_MEDIA_TERMS)
        # File names can still be matched to ids without it.
        with suppress(DatasetError):
            for _, cells in media.rows:
                medium = ManifestRow(cells=tuple(cells))
                if media.key is not None and (row := by_key.get(medium.cell(media.key))):
                    yield from ((row, medium.cell(at)) for at in places if medium.cell(at))


def _read_cells(table: Table, limits: Limits) -> list[tuple[int, tuple[str, ...]]]:
    rows: list[tuple[int, tuple[str, ...]]] = []
    room, columns = _FREE_CELLS, sum(map(bool, table.header))
    for number, cells in table.rows:
        if len(rows) == limits.max_entries:
            raise too_many_rows(table.name, limits)
        room += _CELLS_PER_VALUE * (len(cells) - cells.count("")) - max(len(cells), columns)
        if room < 0:
            raise DatasetError(
                "manifest_too_large",
                f"{table.name} has {max(len(cells), columns):,} columns, nearly all of them "
                "empty; delete those",
            )
        # Most cells repeat down their column, so interning keeps a large manifest small.
        rows.append((number, tuple(map(sys.intern, cells))))
    return rows
