"""CSV for spreadsheets: one row per plant, in UTF-8 with the mark that Excel needs."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from leafset.exports.columns import LEADING, TRAILING, headers, values
from leafset.exports.columns import Cell as Cell
from leafset.results.outcome import PlantOutcome

_FORMULA_START = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+([.,]\d+)?")


def csv_chunks(outcomes: Iterable[PlantOutcome], columns: Sequence[str] = ()) -> Iterator[bytes]:
    """`columns` are the user's headers."""
    names = headers(columns)

    def row(outcome: PlantOutcome) -> list[Cell]:
        ours = values(outcome).get
        return [*map(ours, LEADING), *map(outcome.columns.get, columns), *map(ours, TRAILING)]

    header = [*(names[name] for name in LEADING), *columns, *(names[name] for name in TRAILING)]
    return table_chunks(header, map(row, outcomes))


def table_chunks(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Iterator[bytes]:
    yield codecs.BOM_UTF8 + _line(header)
    yield from map(_line, rows)


def inert(text: str) -> str:
    """Text that no spreadsheet takes for a formula. A longitude such as -3.5 stays a number."""
    is_formula = _FORMULA_START.match(text) and not _SIGNED_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _line(cells: Sequence[Cell]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(map(_text, cells))
    return line.getvalue().encode()


def _text(cell: Cell) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return f"{cell:.4g}"
    if isinstance(cell, Decimal):
        return f"{cell:f}"
    return "" if cell is None else inert(str(cell))
