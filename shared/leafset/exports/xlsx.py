"""An xlsx file that is sent as it is written.

openpyxl and XlsxWriter zip their sheets only after the last row. A large download would then be
silent for minutes, which proxies and clients take for a dead server.
"""

import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import TYPE_CHECKING, NamedTuple
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

from leafset.exports.columns import Cell

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

ROWS_PER_SHEET = 1_048_575

_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_SPREADSHEET = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{_RELATION}"'
_DRAWING = (
    f'xmlns:xdr="{_SCHEMAS}/drawingml/2006/spreadsheetDrawing" '
    f'xmlns:a="{_SCHEMAS}/drawingml/2006/main" xmlns:r="{_RELATION}"'
)
_TYPE = "application/vnd.openxmlformats-officedocument"
_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_FONT = '<sz val="11"/><name val="Calibri"/>'
_STYLES = (
    f'<styleSheet {_SPREADSHEET}><fonts count="2"><font>{_FONT}</font><font><b/>{_FONT}</font>'
    '</fonts><fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="4"><xf xfId="0"/><xf xfId="0" numFmtId="49" applyNumberFormat="1"/>'
    '<xf xfId="0" fontId="1" applyFont="1"/>'
    '<xf xfId="0" applyAlignment="1"><alignment vertical="top" wrapText="1"/></xf></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)
# In the order of `cellXfs`.
_PLAIN, _AS_TEXT, _BOLD, WRAPPED = range(4)

_EMU_PER_PIXEL = 9525
# A little more than a thumbnail's 128 pixels, in points.
_PICTURE_HEIGHT = 99
# In units of UTF-16, where an emoji takes two.
_LONGEST_TEXT = 32_767
# A zip's entry of unknown size ends at 2 GiB, unless every workbook is a ZIP64.
_LARGEST_PART = 2_000_000_000
_REMEMBERED_TEXTS, _LONGEST_REMEMBERED = 20_000, 300
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Spreadsheets read _x0041_ as A.
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")


class Row(NamedTuple):
    cells: Sequence[str | None]
    """From `cell` or `Xlsx.shared_cell`."""
    jpeg: bytes | None = None
    """It lies within the first cell, and so is sorted and filtered with it."""


@dataclass(frozen=True)
class Table:
    """Rows that do not fit one sheet go on in further ones."""

    title: str
    header: Sequence[str]
    widths: Sequence[int]
    rows: Iterable[Row]
    frozen_columns: int = 0
    """With any, it also has a filter."""


def cell(value: Cell, style: int | None = None) -> str:
    """A cell's XML after its address. Text is never a formula."""
    if isinstance(value, str):
        return value and f' s="{style or _style_of(value)}" t="inlineStr"><is>{_text(value)}</is>'
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}</v>'
    if value is None or not math.isfinite(value):
        return ""
    number = float(f"{value:.4g}") if isinstance(value, float) else value
    return f"><v>{number}</v>"


class _Outflow(io.RawIOBase):
    def __init__(self) -> None:
        self.pending = bytearray()

    def write(self, data: "ReadableBuffer") -> int:
        self.pending += data
        return len(memoryview(data))


class Xlsx:
    """Its texts come first in the file, so they can be sent before the rows' order is known."""

    def __init__(self) -> None:
        self._outflow = _Outflow()
        self._zip = ZipFile(self._outflow, "w", ZIP_DEFLATED, compresslevel=3)
        self._types = {"xl/workbook.xml": "spreadsheetml.sheet.main"}
        self._relate("_rels/.rels", [("officeDocument", "xl/workbook.xml")])
        self._add("xl/styles.xml", _STYLES, "spreadsheetml.styles")
        self._begin("xl/sharedStrings.xml", "spreadsheetml.sharedStrings")
        self._write(f"{_XML}<sst {_SPREADSHEET}>")
        self._numbers = count()
        self._remembered: dict[str, str] = {}

    def close(self) -> None:
        self._part.close()
        self._zip.close()

    def taken(self) -> bytes:
        """What has been written since the last call."""
        data, self._outflow.pending = self._outflow.pending, bytearray()
        return bytes(data)

    def shared_cell(self, value: Cell) -> str:
        """Only before `finish`."""
        if not (value and isinstance(value, str) and self._has_room):
            return cell(value)
        if not (written := self._remembered.get(value)):
            self._write(f"<si>{_text(value)}</si>")
            written = f' s="{_style_of(value)}" t="s"><v>{next(self._numbers)}</v>'
            if len(self._remembered) == _REMEMBERED_TEXTS:
                self._remembered.clear()
            if len(value) <= _LONGEST_REMEMBERED:
                self._remembered[value] = written
        return written

    def finish(self, tables: Iterable[Table]) -> Iterator[bytes]:
        self._write("</sst>")
        self._part.close()
        filters: dict[str, str | None] = {}
        for table in tables:
            rows = iter(table.rows)
            for number in count(1):
                first = list(islice(rows, 1))
                if number > 1 and not first:
                    break
                some = chain(first, islice(self._while_room(rows), ROWS_PER_SHEET - 1))
                title = table.title if number == 1 else f"{table.title} {number}"
                yield from self._sheet(title, table, some, filters)
        self._add_contents(filters)
        self.close()
        yield self.taken()

    @property
    def _has_room(self) -> bool:
        return self._part_size < _LARGEST_PART

    def _while_room(self, rows: Iterator[Row]) -> Iterator[Row]:
        while self._has_room and (row := next(rows, None)):
            yield row

    def _sheet(
        self, title: str, table: Table, rows: Iterable[Row], filters: dict[str, str | None]
    ) -> Iterator[bytes]:
        """It adds its title to `filters`, with the last cell of its filter."""
        number = len(filters) + 1
        name = f"xl/worksheets/sheet{number}.xml"
        letters = [*map(_letters, range(len(table.header)))]
        self._begin(name, "spreadsheetml.worksheet")
        self._write(f"{_XML}<worksheet {_SPREADSHEET}>{_layout(table)}<sheetData>")
        header = Row([cell(text, _BOLD) for text in table.header])
        pictures = {}
        for at, row in enumerate(chain([header], rows), start=1):
            if row.jpeg:
                pictures[at - 1] = row.jpeg
            height = f' ht="{_PICTURE_HEIGHT}" customHeight="1"' if row.jpeg else ""
            placed = zip(letters, row.cells, strict=True)
            cells = "".join([f'<c r="{letter}{at}"{its}</c>' for letter, its in placed if its])
            self._write(f'<row r="{at}"{height}>{cells}</row>')
            yield self.taken()
        self._write("</sheetData>")
        filters[title] = f"${letters[-1]}${at}" if table.frozen_columns else None
        if table.frozen_columns:
            self._write(f'<autoFilter ref="A1:{letters[-1]}{at}"/>')
        self._write('<drawing r:id="rId1"/></worksheet>' if pictures else "</worksheet>")
        self._part.close()
        if pictures:
            yield from self._pictures(number, pictures)

    def _pictures(self, sheet: int, jpegs: Mapping[int, bytes]) -> Iterator[bytes]:
        name, files = f"drawing{sheet}.xml", [f"media/image{sheet}-{row}.jpeg" for row in jpegs]
        for file, jpeg in zip(files, jpegs.values(), strict=True):
            self._zip.writestr(f"xl/{file}", jpeg)
            yield self.taken()
        anchors = "".join(_anchor(at, *each) for at, each in enumerate(jpegs.items(), start=1))
        self._add(f"xl/drawings/{name}", f"<xdr:wsDr {_DRAWING}>{anchors}</xdr:wsDr>", "drawing")
        self._relate(f"xl/drawings/_rels/{name}.rels", [("image", f"../{x}") for x in files])
        drawing = [("drawing", f"../drawings/{name}")]
        self._relate(f"xl/worksheets/_rels/sheet{sheet}.xml.rels", drawing)

    def _add_contents(self, filters: Mapping[str, str | None]) -> None:
        sheets = "".join(
            f'<sheet name={quoteattr(title)} sheetId="{at}" r:id="rId{at}"/>'
            for at, title in enumerate(filters, start=1)
        )
        names = "".join(
            f'<definedName name="_xlnm._FilterDatabase" localSheetId="{at}" hidden="1">'
            f"'{escape(title)}'!$A$1:{end}</definedName>"
            for at, (title, end) in enumerate(filters.items())
            if end
        )
        self._add(
            "xl/workbook.xml",
            f"<workbook {_SPREADSHEET}><bookViews><workbookView/></bookViews><sheets>{sheets}"
            f"</sheets>{names and f'<definedNames>{names}</definedNames>'}</workbook>",
        )
        parts = [("worksheet", f"worksheets/sheet{at + 1}.xml") for at in range(len(filters))]
        parts += [(kind, f"{kind}.xml") for kind in ("styles", "sharedStrings")]
        self._relate("xl/_rels/workbook.xml.rels", parts)
        types = "".join(
            f'<Override PartName="/{name}" ContentType="{_TYPE}.{kind}+xml"/>'
            for name, kind in self._types.items()
        )
        self._add(
            "[Content_Types].xml",
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            '<Default Extension="xml" ContentType="application/xml"/>'
            f'<Default Extension="jpeg" ContentType="image/jpeg"/>{types}</Types>',
        )

    def _relate(self, name: str, parts: Iterable[tuple[str, str]]) -> None:
        links = "".join(
            f'<Relationship Id="rId{at}" Type="{_RELATION}/{kind}" Target="{target}"/>'
            for at, (kind, target) in enumerate(parts, start=1)
        )
        namespace = f"{_SCHEMAS}/package/2006/relationships"
        self._add(name, f'<Relationships xmlns="{namespace}">{links}</Relationships>')

    def _add(self, name: str, xml: str, kind: str | None = None) -> None:
        self._zip.writestr(name, _XML + xml)
        if kind:
            self._types[name] = kind

    def _begin(self, name: str, kind: str) -> None:
        self._types[name] = kind
        self._part, self._part_size = self._zip.open(name, "w"), 0

    def _write(self, xml: str) -> None:
        self._part_size += self._part.write(xml.encode())


def _letters(column: int) -> str:
    """0 is A, and 26 is AA."""
    before, last = divmod(column, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)


def _style_of(text: str) -> int:
    """In the text format, 007 survives editing."""
    return _PLAIN if text[0].isalpha() else _AS_TEXT


def _text(text: str) -> str:
    safe = _NOT_IN_XML.sub("\ufffd", text)
    if 2 * len(safe) > _LONGEST_TEXT:
        safe = safe.encode("utf-16-le")[: 2 * _LONGEST_TEXT].decode("utf-16-le", "ignore")
    safe = _LIKE_AN_ESCAPE.sub("_x005F_", safe)
    return '<t xml:space="preserve">' + escape(safe, {"\r": "&#13;"}) + "</t>"


def _layout(table: Table) -> str:
    corner = f"{_letters(table.frozen_columns)}2"
    view = (
        f'<sheetViews><sheetView workbookViewId="0"><pane xSplit="{table.frozen_columns}" '
        f'ySplit="1" topLeftCell="{corner}" activePane="bottomRight" state="frozen"/>'
        '<selection pane="bottomRight"/></sheetView></sheetViews>'
    )
    columns = "".join(
        f'<col min="{at}" max="{at}" width="{width}" customWidth="1"/>'
        for at, width in enumerate(table.widths, start=1)
    )
    return f"{view if table.frozen_columns else ''}<cols>{columns}</cols>"


def _anchor(number: int, row: int, jpeg: bytes) -> str:
    from PIL import Image

    width, height = Image.open(io.BytesIO(jpeg)).size
    corners = "".join(
        f"<xdr:{corner}><xdr:col>0</xdr:col><xdr:colOff>{_EMU_PER_PIXEL * x}</xdr:colOff>"
        f"<xdr:row>{row}</xdr:row><xdr:rowOff>{_EMU_PER_PIXEL * y}</xdr:rowOff></xdr:{corner}>"
        for corner, x, y in (("from", 1, 1), ("to", width + 1, height + 1))
    )
    return (
        f'<xdr:twoCellAnchor editAs="twoCell">{corners}<xdr:pic><xdr:nvPicPr>'
        f'<xdr:cNvPr id="{number}" name="Image {number}"/><xdr:cNvPicPr/></xdr:nvPicPr>'
        f'<xdr:blipFill><a:blip r:embed="rId{number}"/><a:stretch><a:fillRect/></a:stretch>'
        '</xdr:blipFill><xdr:spPr><a:prstGeom prst="rect"><a:avLst/></a:prstGeom></xdr:spPr>'
        "</xdr:pic><xdr:clientData/></xdr:twoCellAnchor>"
    )
