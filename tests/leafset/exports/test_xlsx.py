"""The streaming writer, read back by openpyxl."""

import io
from contextlib import closing
from decimal import Decimal

import openpyxl
from PIL import Image

from leafset.exports import xlsx
from leafset.exports.formats import export
from leafset.exports.xlsx import Row, Table, Xlsx


def test_values_pictures_and_further_sheets_read_back(monkeypatch):
    monkeypatch.setattr(xlsx, "ROWS_PER_SHEET", 2)
    given = [
        " <a> & b\r\n",
        "_x0041_",
        "nul\0",
        "007",
        "",
        True,
        12345,
        0.123456,
        Decimal("1.23456"),
    ]
    read = (*given[:2], "nul\ufffd", "007", None, True, 12345, 0.1235, 1.23456)
    Image.new("RGB", (12, 8)).save(jpeg := io.BytesIO(), "JPEG")
    with closing(Xlsx()) as book:
        rows = [Row([*map(book.shared_cell, given)], x) for x in (None, jpeg.getvalue(), None)]
        data = b"".join(book.finish([Table("Plants", "abcdefghi", [14] * 9, rows, 2)]))
    first, second = openpyxl.load_workbook(io.BytesIO(data))
    assert (first.title, second.title) == ("Plants", "Plants 2")
    assert [*first.values, *second.values][1:] == [read, read, tuple("abcdefghi"), read]
    assert (first["D2"].number_format, first["A1"].font.b) == ("@", True)
    assert (first.freeze_panes, first.auto_filter.ref) == ("C2", "A1:I3")
    assert [(each.anchor._from.row, each.width) for each in first._images] == [(2, 12)]


def test_a_workbook_begins_before_its_first_plant_and_may_have_none():
    assert next(export("xlsx", iter(lambda: 1 / 0, None))).startswith(b"PK")
    assert openpyxl.load_workbook(io.BytesIO(b"".join(export("xlsx", [])))).active.max_row == 1
