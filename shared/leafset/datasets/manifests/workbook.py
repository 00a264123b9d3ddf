"""An xlsx workbook's cells as the text that Excel shows."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import openpyxl
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries

from leafset.datasets.files.archive import ZIP_ERRORS
from leafset.datasets.limits import Limits, over_limit
from leafset.errors import DatasetError

_DAMAGE = (*ZIP_ERRORS, KeyError, IndexError, TypeError, OSError, ElementTree.ParseError)
# A sheet's XML is several times the size of the same rows as CSV.
_XML_OVERHEAD = 5


class Workbook:
    def __init__(self, name: str, data: bytes, limits: Limits) -> None:
        self._unreadable = DatasetError(
            "invalid_manifest", f"{name} is not a readable xlsx file; save it as xlsx or CSV"
        )
        try:
            self._parts = zipfile.ZipFile(io.BytesIO(data))
            unpacked = sum(part.file_size for part in self._parts.infolist())
            if unpacked > (limit := limits.max_manifest_bytes * _XML_OVERHEAD):
                raise DatasetError(
                    "manifest_too_large", f"{name} unpacks to {over_limit(unpacked, limit)}"
                )
            with warnings.catch_warnings(action="ignore"):
                reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True)
                reader.read()
                self._formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True)
                self._paths = {sheet.name: at.target for sheet, at in reader.parser.find_sheets()}
        except _DAMAGE as error:
            raise self._unreadable from error
        self._values = reader.wb
        self.sheets = [s.title for s in reader.wb.worksheets if s.sheet_state == "visible"]
        if not self.sheets:
            raise self._unreadable

    def rows(self, sheet: str) -> Iterator[tuple[int, list[str]]]:
        values: Any = self._values[sheet]
        formulas: Any = self._formulas[sheet]
        # Some programs declare a wrong extent, which would cut the rows short.
        values.reset_dimensions()
        formulas.reset_dimensions()
        try:
            merges = self._merged_downward(self._paths[sheet])
            carried: dict[int, tuple[int, str]] = {}
            for number, (row, typed) in enumerate(zip(values, formulas, strict=True), start=1):
                # A formula that was never computed is kept as it was typed.
                cells = [
                    _shown(source if cell.value is None and cell.data_type == "n" else cell)
                    for cell, source in zip(row, typed, strict=True)
                ]
                for column, last_row in merges.get(number, []):
                    carried[column] = (last_row, cells[column] if column < len(cells) else "")
                for column, (last_row, text) in carried.items():
                    if number <= last_row:
                        cells += [""] * (column + 1 - len(cells))
                        cells[column] = text
                yield number, cells
        except _DAMAGE as error:
            raise self._unreadable from error

    def _merged_downward(self, part: str) -> dict[int, list[tuple[int, int]]]:
        """(column, last row) by first row. A plant's id is often merged over its leaves' rows."""
        merges: dict[int, list[tuple[int, int]]] = {}
        with self._parts.open(part) as xml:
            for _, element in ElementTree.iterparse(xml):
                if element.tag.endswith("}mergeCell"):
                    left, top, _, bottom = range_boundaries(element.attrib["ref"])
                    if left and top and bottom:
                        merges.setdefault(top, []).append((left - 1, bottom))
                element.clear()
        return merges


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        # The format 000 is how Excel keeps the zeros of 007.
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
        return str(int(value)).zfill(digits)
    return str(value)
