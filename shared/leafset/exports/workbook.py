"""xlsx: a row per plant with the suspects first, and a sheet that explains the columns."""

import math
import pickle
import tempfile
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from leafset.exports.columns import LEADING, TRAILING, Cell, headers, values
from leafset.exports.xlsx import WRAPPED, Row, Table, Xlsx, cell
from leafset.results.outcome import PlantOutcome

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
# A little more than a thumbnail's 128 pixels, in characters.
_THUMBNAIL_WIDTH = 19
_LONG_TEXTS = {
    *("paths", "path", "checked_name", "species"),
    *("accepted_taxon", "top_species", "confidence_set", "group_name", "determined_species"),
}


@dataclass(frozen=True)
class Sheet:
    title: str
    header: Sequence[str]
    rows: Iterable[Sequence[Cell]]


def xlsx_chunks(outcomes: Iterable[PlantOutcome], columns: Sequence[str] = ()) -> Iterator[bytes]:
    """The texts are sent as the outcomes come, while the rows wait on disk to be sorted."""
    used: set[str] = set()
    with tempfile.TemporaryFile() as spool, closing(Xlsx()) as book:
        yield book.taken()
        urgencies, offsets = array("d"), array("q")
        for outcome in outcomes:
            urgencies.extend(_urgency(outcome))
            offsets.append(spool.tell())
            ours = {
                x: book.shared_cell(its) for x, its in values(outcome).items() if its is not None
            }
            theirs = [book.shared_cell(outcome.columns.get(name)) for name in columns]
            used.update(ours, [_THUMBNAIL] if outcome.thumbnail else ())
            pickle.dump((ours, theirs, outcome.thumbnail), spool)
            yield book.taken()
        first = _first_columns(used)
        rest = [name for name in TRAILING if name not in first]

        def rows() -> Iterator[Row]:
            for at in np.lexsort(np.reshape(urgencies, (-1, 3)).T[::-1]):
                spool.seek(offsets[at])
                ours, theirs, jpeg = pickle.load(spool)
                yield Row([*map(ours.get, first), *theirs, *map(ours.get, rest)], jpeg)

        names = headers(columns, [*first, *rest])
        explained = LEADING | TRAILING | {_THUMBNAIL: "The first of its images that counted."}
        meanings = {names[name]: explained[name] for name in first}
        meanings |= dict.fromkeys(columns, "Your own column, as it was given.")
        meanings |= {names[name]: explained[name] for name in rest}
        results = _table("Results", [*meanings], rows(), has_pictures=_THUMBNAIL in used)
        yield from book.finish([results, _explaining(meanings)])


def _first_columns(used: Set[str]) -> list[str]:
    """The ten that a curator reads, after any picture."""
    by_use = sorted(_FIRST_IF_USED, key=lambda name: name not in used)
    chosen = [*_ALWAYS_FIRST, *by_use][:_FIRST_COLUMNS]
    return [_THUMBNAIL] * (_THUMBNAIL in used) + [name for name in _READ_FIRST if name in chosen]


def _urgency(outcome: PlantOutcome) -> tuple[float, float, float]:
    """The likeliest mislabels; others to review, with each group together; then the rest."""
    check = outcome.name_check
    if outcome.group and not outcome.label_rank and not outcome.determination:
        return 1, outcome.group, outcome.group_rank or 0
    if outcome.determination or not outcome.needs_review:
        return 3, outcome.label_rank or 0, 0
    if outcome.label_rank:
        return 0, outcome.label_rank, 0
    if check and check.status == "outside_set":
        return 0, check.probability or 0, 0
    if outcome.result is None:
        return 2, 0, 0
    return 1, check.probability if check and check.probability is not None else math.inf, 0


def workbook_chunks(sheets: Sequence[Sheet], meanings: Mapping[str, str]) -> Iterator[bytes]:
    """`meanings` become a last sheet, which explains the columns."""
    tables = (
        _table(sheet.title, sheet.header, (Row([*map(cell, row)]) for row in sheet.rows))
        for sheet in sheets
    )
    with closing(Xlsx()) as book:
        yield from book.finish([*tables, _explaining(meanings)])


def _table(
    title: str, header: Sequence[str], rows: Iterable[Row], has_pictures: bool = False
) -> Table:
    widths = [
        30 if name.removeprefix("leafset_") in _LONG_TEXTS else min(max(14, len(name) + 5), 60)
        for name in header
    ]
    if has_pictures:
        widths[0] = _THUMBNAIL_WIDTH
    return Table(title, header, widths, rows, frozen_columns=2 if has_pictures else 1)


def _explaining(meanings: Mapping[str, str]) -> Table:
    rows = (Row([cell(text, WRAPPED) for text in pair]) for pair in meanings.items())
    return Table("Columns", ("column", "meaning"), (28, 110), rows)
