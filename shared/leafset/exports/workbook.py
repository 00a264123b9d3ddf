"""xlsx: a row per plant with the suspects first, and a sheet that explains the columns."""

import io
import math
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from itertools import chain, count, islice
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.drawing.image import Image
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from leafset.exports.columns import LEADING, TRAILING, Cell, headers, values
from leafset.results.outcome import PlantOutcome

_EMU_PER_PIXEL = 9525
_READ_FIRST = (
    *LEADING,
    *("needs_review", "checked_name", "label_rank", "name_check"),
    *("group", "group_rank", "group_name", "accepted_taxon", "top_family"),
    *("top_species", "top_probability", "decision", "confidence_set", "determined_species"),
)
_ALWAYS_FIRST = (*LEADING, "needs_review", "top_species", "confidence_set", "determined_species")
# The first four of these that any plant has a value for make up the ten.
_FIRST_IF_USED = (
    *("group", "label_rank", "checked_name", "accepted_taxon", "group_name", "group_rank"),
    *("name_check", "top_probability", "decision", "top_family"),
)
_FIRST_COLUMNS = 10
_THUMBNAIL = "thumbnail"
# A little more than a thumbnail's 128 pixels, in points and in characters.
_THUMBNAIL_HEIGHT, _THUMBNAIL_WIDTH = 99, 19
_ROWS_PER_SHEET = 1_048_575
_PIECE = 1 << 20
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LONG_TEXTS = {
    *("paths", "path", "checked_name", "species"),
    *("accepted_taxon", "top_species", "confidence_set", "group_name", "determined_species"),
}


@dataclass(frozen=True)
class Sheet:
    title: str
    header: Sequence[str]
    rows: Iterable[Sequence[Cell | bytes]]
    has_pictures: bool = False
    """The first column holds JPEGs."""


def xlsx_chunks(outcomes: Iterable[PlantOutcome], columns: Sequence[str] = ()) -> Iterator[bytes]:
    """Nothing comes until every outcome is known. The rows wait on disk to be sorted."""
    used: set[str] = set()
    with tempfile.TemporaryFile() as spool:
        places = []
        for outcome in outcomes:
            places.append((_urgency(outcome), spool.tell()))
            ours: dict[str, Cell | bytes] = {**values(outcome), _THUMBNAIL: outcome.thumbnail}
            used.update(name for name, value in ours.items() if value is not None)
            pickle.dump((ours, [*map(outcome.columns.get, columns)]), spool)
        first = _first_columns(used)
        rest = [name for name in TRAILING if name not in first]

        def rows() -> Iterator[list[Cell | bytes]]:
            for _, offset in sorted(places):
                spool.seek(offset)
                ours, theirs = pickle.load(spool)
                yield [*map(ours.get, first), *theirs, *map(ours.get, rest)]

        names = headers(columns, [*first, *rest])
        explained = LEADING | TRAILING | {_THUMBNAIL: "The first of its images that counted."}
        meanings = {names[name]: explained[name] for name in first}
        meanings |= dict.fromkeys(columns, "Your own column, as it was given.")
        meanings |= {names[name]: explained[name] for name in rest}
        sheet = Sheet("Results", [*meanings], rows(), has_pictures=_THUMBNAIL in used)
        yield from workbook_chunks([sheet], meanings)


def _first_columns(used: Set[str]) -> list[str]:
    """The ten that a curator reads, after any picture."""
    by_use = sorted(_FIRST_IF_USED, key=lambda name: name not in used)
    chosen = [*_ALWAYS_FIRST, *by_use][:_FIRST_COLUMNS]
    return [_THUMBNAIL] * (_THUMBNAIL in used) + [name for name in _READ_FIRST if name in chosen]


def _urgency(outcome: PlantOutcome) -> tuple[float, ...]:
    """The likeliest mislabels; others to review, with each group together; then the rest."""
    check = outcome.name_check
    if outcome.group and not outcome.label_rank and not outcome.determination:
        return 1, outcome.group, outcome.group_rank or 0
    if outcome.determination or not outcome.needs_review:
        return 3, outcome.label_rank or 0
    if outcome.label_rank:
        return 0, outcome.label_rank
    if check and check.status == "outside_set":
        return 0, check.probability or 0
    if outcome.result is None:
        return 2, 0
    return 1, check.probability if check and check.probability is not None else math.inf


def workbook_chunks(sheets: Sequence[Sheet], meanings: Mapping[str, str]) -> Iterator[bytes]:
    """`meanings` become a last sheet, which explains the columns."""
    workbook = openpyxl.Workbook(write_only=True)
    for sheet in sheets:
        rows = iter(sheet.rows)
        _add_table(workbook.create_sheet(sheet.title), sheet, rows)
        for number in count(2):
            if (row := next(rows, None)) is None:
                break
            more = workbook.create_sheet(f"{sheet.title} {number}")
            _add_table(more, sheet, chain([row], rows))
    _add_meanings(workbook.create_sheet("Columns"), meanings)
    with tempfile.TemporaryFile() as file:
        workbook.save(file)
        file.seek(0)
        yield from iter(partial(file.read, _PIECE), b"")


def _add_table(sheet: Any, table: Sheet, rows: Iterator[Sequence[Cell | bytes]]) -> None:
    header = table.header
    for number, name in enumerate(header, start=1):
        width = 30 if name.removeprefix("leafset_") in _LONG_TEXTS else max(14, len(name) + 5)
        sheet.column_dimensions[get_column_letter(number)].width = min(width, 60)
    sheet.freeze_panes = "C2" if table.has_pictures else "B2"
    if table.has_pictures:
        sheet.column_dimensions["A"].width = _THUMBNAIL_WIDTH
    sheet.append([_text(sheet, name, font=Font(bold=True)) for name in header])
    written = 1
    for row in islice(rows, _ROWS_PER_SHEET):
        if isinstance(row[0], bytes):
            _add_picture(sheet, written, row[0])
        sheet.append([_cell(sheet, value) for value in row])
        written += 1
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{written}"


def _add_picture(sheet: Any, row: int, jpeg: bytes) -> None:
    """`row` counts from 0. A picture that lies within its cell is sorted and filtered with it."""
    image = Image(io.BytesIO(jpeg))
    right, bottom = (_EMU_PER_PIXEL * (side + 1) for side in (image.width, image.height))
    corner = AnchorMarker(0, _EMU_PER_PIXEL, row, _EMU_PER_PIXEL)
    image.anchor = TwoCellAnchor("twoCell", corner, AnchorMarker(0, right, row, bottom))
    sheet.add_image(image)
    sheet.row_dimensions[row + 1].height = _THUMBNAIL_HEIGHT


def _add_meanings(sheet: Any, meanings: Mapping[str, str]) -> None:
    sheet.column_dimensions["A"].width = 28
    sheet.column_dimensions["B"].width = 110
    sheet.append([_text(sheet, name, font=Font(bold=True)) for name in ("column", "meaning")])
    wrapped = Alignment(wrap_text=True, vertical="top")
    for name, meaning in meanings.items():
        sheet.append([_text(sheet, text, alignment=wrapped) for text in (name, meaning)])


def _cell(sheet: Any, value: Cell | bytes) -> object:
    if isinstance(value, bytes):
        return None
    if isinstance(value, float):
        return float(f"{value:.4g}")
    if not isinstance(value, str):
        return value
    # Words need no cell of their own, which is slow. In the text format, 007 survives editing.
    is_word = value[:1].isalpha() and not _NOT_IN_XML.search(value)
    return (value or None) if is_word or not value else _text(sheet, value, number_format="@")


def _text(sheet: Any, text: str, **style: object) -> object:
    cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub("\ufffd", text))
    cell.data_type = "s"  # Or text that starts with = would be a formula.
    for name, value in style.items():
        setattr(cell, name, value)
    return cell
