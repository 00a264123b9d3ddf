"""Rows of text from a CSV, TSV or xlsx file, below whichever row is its header."""

import csv
import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

from leafset.errors import DatasetError
from leafset.files.entries import tidy_cell
from leafset.files.limits import DEFAULT_LIMITS, Limits

ZIP_SIGNATURE = b"PK\x03\x04"

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ENCODINGS = ("utf-8", "windows-1252")

Progress = Callable[[str, int, int], None]
"""Takes a stage's name, how much of it is done, and its total."""
Row = tuple[int, list[str]]
"""A row's number as a spreadsheet shows it, and its cells."""


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: Iterator[Row]
    """None is empty, and none ends with an empty cell."""
    width: int
    """A row with more cells than this has slipped."""


def read_table(
    name: str,
    data: bytes,
    known_columns: Callable[[Sequence[str]], int],
    limits: Limits = DEFAULT_LIMITS,
) -> Table:
    """The header is the early row, in any sheet or with any separator, with most known columns."""
    readings = _readings(name, data, limits)
    header, rows, best = None, None, None
    for reading in readings:
        for position, (_, cells) in enumerate(_first_rows(reading())):
            known, filled = known_columns(cells), sum(map(bool, cells))
            # A title may be a known word too, but it has fewer cells than the header below it.
            # Where no row has a known column, the first row is the header.
            merit = (known, filled if known else 0, -position, filled)
            if best is None or merit > best:
                header, rows, best = cells, islice(reading(), position + 1, None), merit
    if header is None or rows is None:
        next(readings[0](), None)  # Raises the cause, if it is something other than emptiness.
        raise DatasetError("invalid_manifest", f"{name} is empty")
    # A workbook's cells cannot slip into the next column, as a CSV's do after a stray comma.
    width = sys.maxsize if data.startswith(ZIP_SIGNATURE) else len(header)
    header = trimmed(header)
    body = ((number, trimmed(cells)) for number, cells in rows)
    return Table(header, (row for row in body if row[1] != header), width)


def is_text(data: bytes) -> bool:
    return not data.startswith((ZIP_SIGNATURE, _OLD_EXCEL))


def trimmed(cells: list[str]) -> list[str]:
    """A spreadsheet saves every row as far as the last column that was ever coloured."""
    while cells and not cells[-1]:
        cells.pop()
    return cells


def decode_text(name: str, data: bytes, encodings: Sequence[str] = _ENCODINGS) -> str:
    """By its byte order mark, or else in the first of `encodings` that fits."""
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data or b"\n", user_encodings=encodings)
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or ""
    is_expected = encoding in encodings or encoding.startswith("utf-")
    if not is_expected or decoded.contains_replacement_characters or "\0" in text[:2]:
        raise DatasetError(
            "invalid_manifest", f"{name} is not text in a known encoding; save it as CSV UTF-8"
        )
    return text


def delimited(name: str, text: str, separator: str, quote: str | None = '"') -> Iterator[Row]:
    """The rows that are not empty. With no `quote`, quotation marks are ordinary characters."""
    number = 0
    try:
        for number, cells in enumerate(_split(text, separator, quote), start=1):
            if any(tidied := [cell and tidy_cell(cell) for cell in cells]):
                yield number, tidied
    except csv.Error as error:
        raise DatasetError(
            "invalid_manifest",
            f"{name}, row {number + 1}: a quotation mark is misplaced or never closed ({error})",
        ) from error


def quotation_mark(text: str, separator: str) -> str | None:
    """Spreadsheets put some tab-separated cells in quotation marks. GBIF and databases do not."""
    if separator != "\t":
        return '"'
    if '"' not in text or (text.startswith("gbifID\t") and "\r\n" not in text):
        return None
    try:
        cells = (cell for row in _split(text, separator, '"') for cell in row)
        takes_in_rows = any("\t" in cell and ("\n" in cell or "\r" in cell) for cell in cells)
    except csv.Error:
        return None
    return None if takes_in_rows else '"'


def _split(text: str, separator: str, quote: str | None) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quotechar=quote,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )


def _readings(name: str, data: bytes, limits: Limits) -> list[Callable[[], Iterator[Row]]]:
    """Each way to read the file: one per sheet, or one per separator."""
    if data.startswith(_OLD_EXCEL):
        raise DatasetError(
            "invalid_manifest", f"{name} is an old or protected Excel file; save it as xlsx or CSV"
        )
    if data.startswith(ZIP_SIGNATURE):
        from leafset.tables.workbook import read_sheets

        return [sheet.rows for sheet in read_sheets(name, data, limits)]
    text = decode_text(name, data)
    return [
        partial(delimited, name, text, separator, quotation_mark(text, separator))
        for separator in _SEPARATORS
        if separator in text or separator == ","
    ]


def _first_rows(rows: Iterator[Row]) -> list[Row]:
    """Up to the first fault, as quotation marks look misplaced with the wrong separator."""
    first: list[Row] = []
    with suppress(DatasetError):
        for row in islice(rows, _ROWS_ABOVE_HEADER):
            first.append(row)
    return first
