"""An xlsx workbook's cells as the text that Excel shows.

openpyxl's own rows have a cell for every column up to the last coloured one, and a row for every
number up to the last. So a sheet's XML is walked here, and only cells with a value cost anything.
"""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO
from xml.etree.ElementTree import Element, ParseError, iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import from_excel
from openpyxl.xml.constants import ARC_STYLE, SHEET_MAIN_NS

from leafset.errors import DatasetError
from leafset.files.archive import ZIP_ERRORS
from leafset.files.entries import tidy_cell
from leafset.files.limits import Limits, over_limit, too_many_rows
from leafset.tables.table import Progress, Row

_DAMAGE = (*ZIP_ERRORS, KeyError, IndexError, TypeError, AttributeError, OSError, ParseError)
# A sheet's XML is several times the size of the same rows as CSV.
_XML_OVERHEAD = 5
_SPARE_ROWS = 1000
_MAIN = f"{{{SHEET_MAIN_NS}}}"


@dataclass
class Sheet:
    name: str
    limits: Limits
    filled: list[tuple[int, dict[int, str]]] = field(default_factory=list)
    """Each row's number, and its text by column."""
    merges: list[tuple[int, int, int]] = field(default_factory=list)
    """The first row, the last row and the column of each merged cell."""

    @property
    def is_full(self) -> bool:
        return len(self.filled) > self.limits.max_entries + _SPARE_ROWS

    def rows(self, _: Progress | None = None) -> Iterator[Row]:
        """Without the rows and columns that hold nothing."""
        used = sorted({column for _, cells in self.filled for column in cells})
        places = {column: place for place, column in enumerate(used)}
        size = 0
        for number, cells in self._with_merges():
            row = [""] * (places[max(cells)] + 1)
            for column, text in cells.items():
                row[places[column]] = text
            # Many cells may repeat one long text, which the file holds only once.
            size += len(row) + sum(map(len, cells.values()))
            if size > self.limits.max_manifest_bytes:
                message = f"{self.name} holds too much text for one list; {self.limits.advice}"
                raise DatasetError("manifest_too_large", message)
            yield number, row
        if self.is_full:
            raise too_many_rows(self.name, self.limits)

    def _with_merges(self) -> Iterator[tuple[int, dict[int, str]]]:
        """A plant's id is often merged over the rows of its leaves."""
        last_rows = {(first, column): last for first, last, column in self.merges}
        carried: dict[int, tuple[int, str]] = {}
        for number, cells in self.filled:
            if last_rows:
                carried = {column: held for column, held in carried.items() if number <= held[0]}
                for column, text in cells.items():
                    if last := last_rows.get((number, column)):
                        carried[column] = (last, text)
            yield number, cells | {column: text for column, (_, text) in carried.items()}


def read_sheets(name: str, data: bytes, limits: Limits) -> list[Sheet]:
    """The visible ones."""
    unreadable = DatasetError(
        "invalid_manifest", f"{name} is not a readable xlsx file; save it as xlsx or CSV"
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            workbook = _Workbook(name, data, limits)
            sheets = [workbook.read(part, Sheet(name, limits)) for part in workbook.visible_parts]
    except _DAMAGE as error:
        raise unreadable from error
    if not sheets:
        raise unreadable
    return sheets


class _Workbook:
    def __init__(self, name: str, data: bytes, limits: Limits) -> None:
        reader = ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
        self._parts: zipfile.ZipFile = reader.archive
        unpacked = sum(part.file_size for part in self._parts.infolist())
        if unpacked > (limit := limits.max_manifest_bytes * _XML_OVERHEAD):
            raise DatasetError(
                "manifest_too_large", f"{name} unpacks to {over_limit(unpacked, limit)}"
            )
        reader.read_manifest()
        reader.read_strings()
        reader.read_workbook()
        self._strings = [tidy_cell(str(text)) for text in reader.shared_strings]
        self._epoch = reader.wb.epoch
        self._formats = _number_formats(self._parts) if ARC_STYLE in reader.valid_files else []
        self.visible_parts = dict.fromkeys(
            link.target
            for sheet, link in reader.parser.find_sheets()
            if sheet.state == "visible" and link.target in reader.valid_files
        )

    def read(self, part: str, sheet: Sheet) -> Sheet:
        number, column, cells = 0, 0, dict[int, str]()
        with self._parts.open(part) as xml:
            for element in _elements(xml, {"c", "row", "mergeCell"}):
                if element.tag == f"{_MAIN}c":
                    letters = element.get("r", "").rstrip("0123456789")
                    column = column_index_from_string(letters) if letters else column + 1
                    if len(element) and (text := self._shown(element)):
                        cells[column] = text
                elif element.tag == f"{_MAIN}row":
                    number = int(float(element.get("r", number + 1)))
                    if cells:
                        sheet.filled.append((number, cells))
                    column, cells = 0, {}
                    if sheet.is_full:
                        break
                else:
                    left, top, _, bottom = range_boundaries(element.attrib["ref"])
                    if left and top and bottom:
                        sheet.merges.append((top, bottom, left))
        return sheet

    def _shown(self, cell: Element) -> str:
        kind, value = cell.get("t", "n"), cell.findtext(f"{_MAIN}v")
        if kind == "inlineStr":
            runs = cell.findall(f"{_MAIN}is/{_MAIN}t") + cell.findall(
                f"{_MAIN}is/{_MAIN}r/{_MAIN}t"
            )
            return tidy_cell("".join(run.text or "" for run in runs))
        if not value:
            # A formula that was never computed is kept as it was typed.
            formula = cell.findtext(f"{_MAIN}f") if kind == "n" else None
            return f"={formula}" if formula else ""
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return str(value == "1")
        if kind == "n":
            style = int(cell.get("s") or 0)
            return self._number(value, self._formats[style] if style < len(self._formats) else "")
        return tidy_cell(value).removesuffix("T00:00:00")

    def _number(self, value: str, number_format: str) -> str:
        number = float(value) if re.search("[.Ee]", value) else int(value)
        if number_format != "General" and is_date_format(number_format):
            try:
                moment = from_excel(number, self._epoch, is_timedelta_format(number_format))
            except (OverflowError, ValueError):
                return value
            is_date = isinstance(moment, datetime.datetime)
            return (
                str(moment).replace(" ", "T").removesuffix("T00:00:00") if is_date else str(moment)
            )
        # Excel keeps 15 digits of a number, so a longer one is no longer the id that was typed.
        if isinstance(number, float) and not (number.is_integer() and abs(number) < 1e15):
            return f"{number:.15G}" if abs(number) >= 1e15 else str(number)
        # The format 000 is how Excel keeps the zeros of 007.
        return str(int(number)).zfill(0 if number_format.strip("0") else len(number_format))


def _number_formats(parts: zipfile.ZipFile) -> list[str]:
    """By style. Workbooks gather thousands of unused styles, so nothing else of them is read."""
    codes, formats = dict(BUILTIN_FORMATS), []
    with parts.open(ARC_STYLE) as xml:
        for element in _elements(xml, {"numFmts", "cellXfs"}):
            if element.tag == f"{_MAIN}numFmts":
                # Excel itself allows a format 255 characters.
                codes |= {int(e.attrib["numFmtId"]): e.attrib["formatCode"][:255] for e in element}
            else:
                formats = [codes.get(int(style.get("numFmtId", 0)), "") for style in element]
    return formats


def _elements(xml: IO[bytes], tags: set[str]) -> Iterator[Element]:
    """Each whole element with one of `tags`. Whatever has been read is let go."""
    wanted = {f"{_MAIN}{tag}" for tag in tags}
    parents: list[Element] = []
    for event, element in iterparse(xml, ("start", "end")):
        if event == "start":
            parents.append(element)
            continue
        parents.pop()
        if element.tag in wanted:
            yield element
        if parents and (element.tag in wanted or len(parents) < 2):
            parents[-1].remove(element)
