"""Rows of text from a CSV, TSV or xlsx file, below whichever row is its header."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

import charset_normalizer

from leafset.datasets.files.entries import composed
from leafset.datasets.limits import DEFAULT_LIMITS, Limits
from leafset.errors import DatasetError

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

Row = tuple[int, list[str]]
"""A row's number as a spreadsheet shows it, and its cells."""


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: Iterator[Row]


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
        for position, (_, cells) in enumerate(_first_rows(_tidy(reading()))):
            known, filled = known_columns(cells), sum(map(bool, cells))
            # A title may be a known word too, but it has fewer cells than the header below it.
            # Where no row has a known column, the first row is the header.
            merit = (known, filled if known else 0, -position, filled)
            if best is None or merit > best:
                header, rows, best = cells, islice(_tidy(reading()), position + 1, None), merit
    if header is None or rows is None:
        next(readings[0](), None)  # Raises the cause, if it is something other than emptiness.
        raise DatasetError("invalid_manifest", f"{name} is empty")
    return Table(header, (row for row in rows if row[1] != header))


def _readings(name: str, data: bytes, limits: Limits) -> list[Callable[[], Iterator[Row]]]:
    """Each way to read the file: one per sheet, or one per separator."""
    if data.startswith(_OLD_EXCEL):
        raise DatasetError(
            "invalid_manifest", f"{name} is an old or protected Excel file; save it as xlsx or CSV"
        )
    if data.startswith(_ZIP):
        from leafset.datasets.manifests.workbook import Workbook

        workbook = Workbook(name, data, limits)
        return [partial(workbook.rows, sheet) for sheet in workbook.sheets]
    match = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if match is None:
        raise DatasetError("invalid_manifest", f"{name} is not text; save it as CSV UTF-8")
    return [partial(_delimited, name, str(match), separator) for separator in _SEPARATORS]


def _delimited(name: str, text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    # Darwin Core's tab-separated files use quotation marks as ordinary characters.
    strict = separator != "\t"
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for cells in reader:
            if not strict and any("\n" in cell and separator in cell for cell in cells):
                raise csv.Error("it takes in the next rows")
            number += 1
            yield number, cells
    except csv.Error as error:
        raise DatasetError(
            "invalid_manifest",
            f"{name}, row {number + 1}: a quotation mark is misplaced or never closed ({error})",
        ) from error


def _tidy(rows: Iterator[Row]) -> Iterator[Row]:
    for number, cells in rows:
        tidied = [composed(cell).strip().strip("\ufeff\u200b\x1a") for cell in cells]
        if any(tidied):
            yield number, tidied


def _first_rows(rows: Iterator[Row]) -> list[Row]:
    """Up to the first fault, as quotation marks look misplaced with the wrong separator."""
    first: list[Row] = []
    with suppress(DatasetError):
        for row in islice(rows, _ROWS_ABOVE_HEADER):
            first.append(row)
    return first
