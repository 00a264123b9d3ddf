"""xlsx: a row per plant with the suspects first, and a sheet that explains the columns."""

import math
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count, islice
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from leafset.exports.columns import LEADING, TRAILING, Cell, headers, values
from leafset.results.outcome import PlantOutcome

_FIRST = (
    *LEADING,
    *("needs_review", "checked_name", "name_check", "name_probability"),
    *("accepted_taxon", "accepted_taxon_rank", "top_family", "top_genus"),
    *("top_species", "top_probability", "decision", "confidence_set", "other_species_in_set"),
    "review_reasons",
)
_ROWS_PER_SHEET = 1_048_575
_PIECE = 1 << 20
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LONG_TEXTS = {
    *("paths", "path", "checked_name", "species"),
    *("accepted_taxon", "top_species", "confidence_set"),
}


@dataclass(frozen=True)
class Sheet:
    title: str
    header: Sequence[str]
    rows: Iterable[Sequence[Cell]]


def xlsx_chunks(outcomes: Iterable[PlantOutcome], columns: Sequence[str] = ()) -> Iterator[bytes]:
    """Nothing comes until every outcome is known. The rows wait on disk to be sorted."""
    names = headers(columns)
    ours = [*dict.fromkeys([*_FIRST, *TRAILING])]
    meanings = {names[name]: (LEADING | TRAILING)[name] for name in ours}
    meanings |= dict.fromkeys(columns, "Your own column, as it was given.")
    with tempfile.TemporaryFile() as spool:
        places = []
        for outcome in outcomes:
            places.append((*_urgency(outcome), spool.tell()))
            row = [*map(values(outcome).get, ours), *map(outcome.columns.get, columns)]
            pickle.dump(row, spool)

        def rows() -> Iterator[list[Cell]]:
            for *_, offset in sorted(places):
                spool.seek(offset)
                yield pickle.load(spool)

        yield from workbook_chunks([Sheet("Results", [*meanings], rows())], meanings)


def _urgency(outcome: PlantOutcome) -> tuple[int, float]:
    """Labels outside their sets, likeliest mislabels first; others to review; then the rest."""
    check = outcome.name_check
    if outcome.determination or not outcome.needs_review:
        return 3, 0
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
        _add_table(workbook.create_sheet(sheet.title), sheet.header, rows)
        for number in count(2):
            if (row := next(rows, None)) is None:
                break
            more = workbook.create_sheet(f"{sheet.title} {number}")
            _add_table(more, sheet.header, chain([row], rows))
    _add_meanings(workbook.create_sheet("Columns"), meanings)
    with tempfile.TemporaryFile() as file:
        workbook.save(file)
        file.seek(0)
        yield from iter(partial(file.read, _PIECE), b"")


def _add_table(sheet: Any, header: Sequence[str], rows: Iterator[Sequence[Cell]]) -> None:
    for number, name in enumerate(header, start=1):
        width = 30 if name.removeprefix("leafset_") in _LONG_TEXTS else max(14, len(name) + 5)
        sheet.column_dimensions[get_column_letter(number)].width = min(width, 60)
    sheet.freeze_panes = "B2"
    sheet.append([_text(sheet, name, font=Font(bold=True)) for name in header])
    written = 1
    for row in islice(rows, _ROWS_PER_SHEET):
        sheet.append([_cell(sheet, value) for value in row])
        written += 1
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{written}"


def _add_meanings(sheet: Any, meanings: Mapping[str, str]) -> None:
    sheet.column_dimensions["A"].width = 28
    sheet.column_dimensions["B"].width = 110
    sheet.append([_text(sheet, name, font=Font(bold=True)) for name in ("column", "meaning")])
    wrapped = Alignment(wrap_text=True, vertical="top")
    for name, meaning in meanings.items():
        sheet.append([_text(sheet, text, alignment=wrapped) for text in (name, meaning)])


def _cell(sheet: Any, value: Cell) -> object:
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
