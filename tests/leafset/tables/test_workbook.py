import datetime
import io
import tracemalloc

import openpyxl
import pytest
from openpyxl.styles import PatternFill

from benchmarks.manifests import workbook
from leafset.datasets.manifests.manifest import ManifestFile, read_manifest
from leafset.errors import DatasetError
from leafset.files.limits import Limits

LAST_COLUMN, LAST_ROW = 16_384, 1_048_576


def listing(rows):
    sheet = openpyxl.Workbook().active
    for row in [["path", "plant_id"], *([f"{n}.jpg", f"P{n}"] for n in range(rows))]:
        sheet.append(row)
    return sheet


def saved(sheet):
    file = io.BytesIO()
    sheet.parent.save(file)
    return ManifestFile("m.xlsx", file.getvalue())


def test_coloured_and_far_cells_cost_no_more_than_others():
    sheet = listing(500)
    for row in range(1, 502):
        sheet.cell(row, LAST_COLUMN).fill = PatternFill("solid", "FFFF00")
        sheet.cell(row, LAST_COLUMN - 1, "note")
    sheet.cell(LAST_ROW, 1, "last.jpg")
    file = saved(sheet)
    read_manifest(saved(listing(1)), {})
    tracemalloc.start()
    try:
        rows = read_manifest(file, {}).rows
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [(row.number, row.field("path")) for row in rows[-2:]] == [
        *((501, "499.jpg"), (LAST_ROW, "last.jpg"))
    ]
    assert peak < 5_000_000  # A cell for each column of each row would take 65 MB.


def test_values_read_as_they_are_shown():
    sheet = listing(0)
    day = datetime.datetime(2026, 5, 1)
    values = [day, day.replace(hour=9), datetime.time(9, 30), 2.5, 1e12, 1.23456789012346e18, True]
    for value in values:
        sheet.append(["a.jpg", value, None, None, "a note with no header"])
    rows = read_manifest(saved(sheet), {}).rows
    assert [row.cells[1] for row in rows] == [
        *("2026-05-01", "2026-05-01T09:00:00", "09:30:00", "2.5", "1000000000000"),
        *("1.23456789012346E+18", "True"),
    ]
    assert rows[5].ids == []
    rows[0].check_width()


def test_one_long_text_in_many_cells_counts_each_time():
    sheet = listing(100)
    sheet["C2"] = "x" * 30_000
    sheet.merge_cells("C2:C101")
    with pytest.raises(DatasetError, match="too much text"):
        read_manifest(saved(sheet), {}, Limits(max_manifest_bytes=1_000_000))


def test_a_table_of_thousands_of_empty_columns_is_refused():
    header = ",".join(["path", *map(str, range(16_000))])
    with pytest.raises(DatasetError, match="16,001 columns, nearly all of them empty"):
        read_manifest(ManifestFile("m.csv", (header + "\na.jpg" * 1000).encode()), {})


def test_shared_strings_styles_and_wide_merges_are_read():
    file = ManifestFile("m.xlsx", workbook(20, coloured=True, bloated=True))
    paths = [row.field("path") for row in read_manifest(file, {}).rows]
    assert paths == [f"P{number}/leaf.jpg" for number in range(20)]
