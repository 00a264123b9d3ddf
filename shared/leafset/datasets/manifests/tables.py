"""Rows of text from a CSV, TSV or xlsx file, below whichever row is its header."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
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
    starts = [_first_rows(reading()) for reading in readings]
    headers = [
        (known_columns(cells), -position, sum(map(bool, cells)), -reading)
        for reading, start in enumerate(starts)
        for position, (_, cells) in enumerate(start)
    ]
    if not headers:
        next(readings[0](), None)  # Raises the cause, if it is something other than emptiness.
        raise DatasetError("invalid_manifest", f"{name} is empty")
    # A title may be a known word too, but it has fewer cells than the header below it.
    _, position, _, reading = max(headers, key=lambda h: (h[0], h[0] * h[2], *h[1:]))
    rows = islice(readings[-reading](), -position, None)
    _, header = next(rows)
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
        return [
            lambda sheet=sheet: _tidy(workbook.rows(sheet))  # type: ignore[misc]
            for sheet in workbook.sheets
        ]
    match = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if match is None:
        raise DatasetError("invalid_manifest", f"{name} is not text; save it as CSV UTF-8")
    text = str(match)
    return [
        lambda separator=separator: _tidy(_delimited(name, text, separator))  # type: ignore[misc]
        for separator in _SEPARATORS
    ]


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
    """The wrong separator may well stumble on quotation marks, which only ends its reading."""
    first: list[Row] = []
    try:
        for row in islice(rows, _ROWS_ABOVE_HEADER):
            first.append(row)
    except DatasetError:
        pass
    return first
