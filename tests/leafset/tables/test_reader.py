import tracemalloc

import pytest

from leafset.errors import DatasetError
from leafset.tables import text
from leafset.tables.columns import Header
from leafset.tables.reader import read_table
from leafset.tables.table import TableFile


def read(data):
    return read_table(TableFile.of("t.csv", data), lambda row: len(Header(row).among(["name"])))


@pytest.mark.parametrize("block", range(4, 26, 2))
@pytest.mark.parametrize(
    ("encoding", "note"), [("utf-8", "榛🌿é"), ("utf-16", "榛🌿Ċ"), ("cp1252", "Sète’")]
)
def test_rows_are_whole_wherever_a_block_ends(block, encoding, note, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", block + 20)
    table = read(f'Trip\r\nName;Note\r\n\r\nAcer;"two\r\nlines"\r\nOlea;{note}'.encode(encoding))
    assert list(table.rows) == [(4, ["Acer", "two\r\nlines"]), (5, ["Olea", note])]


def test_a_stray_quotation_mark_far_down_a_tab_separated_table_is_a_letter():
    rows = "name\tnote\n" + f"Acer\t{'x' * 100}\n" * 10_000 + 'Olea\t"Old Mill\nFicus\tpark\n'
    assert [cells[1] for _, cells in read(rows.encode()).rows][-2:] == ['"Old Mill', "park"]


def test_a_table_is_never_held(monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 10_000)
    table = read(b"name,note\n" + (b"Acer," + b"x" * 1000 + b"\n") * 5000)
    tracemalloc.start()
    count = sum(1 for _ in table.rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < 500_000) == (5000, True)


def test_an_endless_line_is_refused():
    with pytest.raises(DatasetError, match="not a table of text"):
        read(b"x" * 10_000_000)


def test_columns_are_found_by_any_spelling_and_chosen_among_equals():
    header = Header(["Plant ID", "dwc:family", "", "Name", "Name"])
    assert header.find({"id": ["code", "plant_id"], "name": ["name"], "day": ["date"]}) == {
        "id": 0,
        "name": 3,
    }
    assert [header.chosen("t.csv", "x", each) for each in ("FAMILY", "Name (5)")] == [1, 4]
    with pytest.raises(DatasetError, match="no column 'Day' for date; it has: Plant ID, dwc"):
        header.chosen("t.csv", "date", "Day")


@pytest.mark.parametrize(
    "written",
    [
        "Spring trip\nBild,Ort\na.jpg,Sète\n",
        "Spring trip,\nBy the museum,\n,\nBild,Ort\na.jpg,Sète\n",
        "Spring, 2024\nBild;Ort\na.jpg;Sète\n",
        "\tSpring trip\nBild\tOrt\na.jpg\tSète\n",
    ],
)
def test_a_title_above_unknown_headers_is_passed_over(written):
    table = read(written.encode())
    assert (table.header, [cells for _, cells in table.rows]) == (
        ["Bild", "Ort"],
        [["a.jpg", "Sète"]],
    )


def test_decimal_commas_do_not_make_a_row_the_header():
    assert read(b"Breite;Hoehe\n1,5;2,5\n3,5;4,5\n").header == ["Breite", "Hoehe"]
