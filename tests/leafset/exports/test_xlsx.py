"""The streaming writer, read back by openpyxl."""

import io
import zipfile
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


def read_back(texts):
    with closing(Xlsx()) as book:
        rows = [Row([book.shared_cell(text), xlsx.cell(text)]) for text in texts]
        data = b"".join(book.finish([Table("Plants", "ab", [14, 14], rows)]))
    return [[*sheet.iter_rows(min_row=2)] for sheet in openpyxl.load_workbook(io.BytesIO(data))]


def test_formulas_stay_text_and_a_long_text_is_cut_to_what_a_cell_holds():
    [rows] = read_back(["=1+1", "@SUM(A1)", "#N/A", "</t>]]>", "\ud800", "🌿" * 20_000])
    read = ["=1+1", "@SUM(A1)", "#N/A", "</t>]]>", "\ufffd", "🌿" * 16_383]
    assert [[x.value for x in row] for row in rows] == [[text, text] for text in read]
    assert {x.data_type for row in rows for x in row} == {"s"}


def test_more_text_than_a_zips_entry_holds_goes_on_in_further_sheets(monkeypatch):
    monkeypatch.setattr(xlsx, "_LARGEST_PART", 3000)
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 6000)
    texts = [f"{number:500}" for number in range(30)]
    sheets = read_back(texts)
    assert len(sheets) > 1
    assert [row[0].value for rows in sheets for row in rows] == texts
