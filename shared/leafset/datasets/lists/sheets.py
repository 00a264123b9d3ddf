"""What the readers of lists share: the file, its rows, and its columns by their headers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from leafset.datasets.manifests.columns import Layout, name_layout
from leafset.errors import DatasetError
from leafset.files.entries import tidy_cell
from leafset.files.limits import Limits, check_manifest_size, too_many_rows
from leafset.observations.observation import stated
from leafset.tables.columns import Header
from leafset.tables.reader import KnownColumns, read_table
from leafset.tables.table import Row, Table, TableFile

VAGUE_HEADERS = ("name", "names", "plant", "art")
# Beside paths, a manifest's `name` is seldom a species. In a list it is.
_NAME_HEADERS = (
    *("canonical name", "full scientific name", "latin", "taxa"),
    *("nom scientifique", "nom latin", "espèce", "lb nom", "wissenschaftlicher name"),
    *("nombre científico", "especie", *VAGUE_HEADERS),
)
_PLAIN_ID = re.compile(r"[A-Za-z:/.-]*\d[\w-]*")


def values(cells: Sequence[str], positions: Mapping[str, int]) -> dict[str, str]:
    """By role, without blanks and placeholders."""
    texts = {role: as_id(cells[at]) for role, at in positions.items() if at < len(cells)}
    return {role: text for role, text in texts.items() if text}


def as_id(cell: str) -> str | None:
    if _PLAIN_ID.fullmatch(cell):
        return cell
    text = stated(tidy_cell(cell))
    # pandas writes the id 7 as 7.0 in a column that has a gap.
    return text and re.sub(r"^(\d+)\.0$", r"\1", text)


def list_layout(header: Sequence[str]) -> Layout | None:
    layout = name_layout(header)
    if not (layout.names or {"genus", "epithet"} <= layout.fields.keys()):
        if plain := Header(header).among(_NAME_HEADERS):
            layout = name_layout([*header[: plain[0]], "species", *header[plain[0] + 1 :]])
        elif "genus" not in layout.fields:
            return None
    return layout


def read_file(path: Path, code: str, limits: Limits) -> bytes:
    try:
        with refusing_as(code):
            check_manifest_size(str(path), path.stat().st_size, limits)
        return path.read_bytes()
    except OSError as error:
        raise DatasetError(code, f"{path}: {error.strerror}") from error


def open_sheet(name: str, data: bytes, known_columns: KnownColumns, limits: Limits) -> Table:
    """A CSV, a workbook, or the taxa of a Darwin Core Archive, or else its occurrences."""
    check_manifest_size(name, len(data), limits)
    file, row_types = TableFile.of(name, data), ("Taxon", "Occurrence")
    return read_table(file, known_columns, limits, row_types)


def whole_rows(table: Table, limits: Limits) -> Iterator[Row]:
    for count, (number, cells) in enumerate(table.rows):
        if count == limits.max_entries:
            raise too_many_rows(table.name, limits)
        check_width(table, number, cells)
        yield number, cells


def check_width(table: Table, number: int, cells: Sequence[str]) -> None:
    """Raises DatasetError if the row's cells have slipped into the next columns."""
    if len(cells) > table.width > 1:
        raise DatasetError(
            "invalid_manifest",
            f"{table.name}, row {number} has more cells than the header; "
            "put quotation marks around a value that holds the separator",
        )


@contextmanager
def refusing_as(code: str) -> Iterator[None]:
    """The reader of tables speaks of manifests in its codes."""
    try:
        yield
    except DatasetError as error:
        raise DatasetError(code, error.message) from error
