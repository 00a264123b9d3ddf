"""A table from a CSV, TSV or xlsx file or a Darwin Core Archive, however it was saved."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from statistics import median_high

from leafset.errors import DatasetError
from leafset.files.archive import Archive
from leafset.files.limits import DEFAULT_LIMITS, Limits, check_manifest_size
from leafset.tables.darwin_core import OCCURRENCES, find_descriptor, read_archive_table
from leafset.tables.table import Progress, Row, Table, TableFile, tidied
from leafset.tables.text import delimited, head, lines, opened, quotation_mark

KnownColumns = Callable[[Sequence[str]], int]
"""Counts the cells of a row that a reader would know as headers."""

_Rows = Callable[[Progress | None], Iterator[Row]]

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_table(
    file: TableFile,
    known_columns: KnownColumns,
    limits: Limits = DEFAULT_LIMITS,
    row_types: Sequence[str] = OCCURRENCES,
    *,
    may_lack_header: bool = False,
) -> Table:
    """The header is the early row, in any sheet or with any separator, with most known columns.

    With none known, it is the first row below any title, or the very first if `may_lack_header`.
    Text of any size is streamed. A workbook or an archive is held, within `limits`. Of an
    archive, the table is the first of `row_types` that it has. Raises DatasetError.
    """
    with opened(file) as stream:
        data = stream.read(len(_ZIP))
        if data == _ZIP:
            check_manifest_size(file.name, file.size, limits)
            data += stream.read(limits.max_manifest_bytes)
    if is_text(data):
        return _below_header(file.name, _by_separator(file), known_columns, may_lack_header)
    if data == _OLD_EXCEL:
        message = f"{file.name} is an old or protected Excel file; save it as xlsx or CSV"
        raise DatasetError("invalid_manifest", message)
    archive = None
    # A workbook is a zip too, and its reader has the better message for a damaged one.
    with suppress(DatasetError):
        archive = Archive(io.BytesIO(data), file.name, limits)
    if archive and (descriptor := find_descriptor(archive)):
        return read_archive_table(archive, descriptor, row_types)

    from leafset.tables.workbook import read_sheets

    sheets = [(sheet.rows(), sheet.rows) for sheet in read_sheets(file.name, data, limits)]
    table = _below_header(file.name, sheets, known_columns, may_lack_header)
    return replace(table, width=Table.width)


def is_text(data: bytes) -> bool:
    return not data.startswith((_ZIP, _OLD_EXCEL))


def _by_separator(file: TableFile) -> list[tuple[Iterator[Row], _Rows]]:
    """For each separator, the first rows and a reader of all."""

    first = head(file)
    quote = quotation_mark(first[0])

    def rows(separator: str, progress: Progress | None) -> Iterator[Row]:
        return delimited(file.name, lines(file, progress), separator, quote)

    return [
        (delimited(file.name, first, separator, quote), partial(rows, separator))
        for separator in _SEPARATORS
        if separator == "," or any(separator in line for line in first)
    ]


def _below_header(
    name: str,
    readings: Sequence[tuple[Iterator[Row], _Rows]],
    known_columns: KnownColumns,
    may_lack_header: bool,
) -> Table:
    candidates = []
    for first_rows, all_rows in readings:
        early = []
        # Quotation marks look misplaced with the wrong separator.
        with suppress(DatasetError):
            for position, (number, cells) in enumerate(islice(first_rows, _ROWS_ABOVE_HEADER)):
                if header := tidied(cells):
                    early.append((position, number, cells, header))
        usual_width = median_high([len(header) for *_, header in early] or [0])
        for position, number, cells, header in early:
            known, filled = known_columns(header), sum(map(bool, header))
            spans = not may_lack_header and filled > 1 and 1 < usual_width < 2 * len(header)
            # A title may be a known word too, but it has fewer cells than the header.
            merit = (known, filled if known else spans, -position, filled)
            candidates.append((merit, all_rows, number, cells))
    if not candidates:
        next(readings[0][1](None), None)  # Raises the cause, if it is other than emptiness.
        raise DatasetError("invalid_manifest", f"{name} is empty")
    _, rows, header_number, written = max(candidates, key=lambda each: each[0])

    def body(progress: Progress | None) -> Iterator[Row]:
        return (row for row in rows(progress) if row[0] > header_number and row[1] != written)

    return Table(name, tidied(written), body, len(written))
