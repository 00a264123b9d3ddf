"""A sheet of people's answers: a table of their own, or exported results that they filled in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.datasets.lists.answer_columns import AnswerColumn, Rivals, answer_column
from leafset.datasets.lists.sheets import open_sheet, refusing_as, values, whole_rows
from leafset.datasets.manifests.headers import headers_of
from leafset.errors import DatasetError, OptionError
from leafset.files.limits import DEFAULT_LIMITS, Limits
from leafset.names.as_typed import split_doubt
from leafset.names.parsing import is_none_of_these
from leafset.names.resolver import Resolver
from leafset.observations.dates import is_day_first, read_date
from leafset.tables.columns import Header
from leafset.wording import listed

_CODE = "invalid_determinations"


def _ours(name: str) -> tuple[str, str]:
    """In exported results, our column has the prefix where the user had one of that name."""
    return f"leafset_{name}", name


_EXPORTED = {
    "identification_id": _ours("identification_id"),
    "plant_id": _ours("plant_id"),
    "path": _ours("paths"),
    "species": _ours("determined_species"),
    "answer": _ours("determination"),
    "taxon_id": _ours("determined_taxon_id"),
    "determined_by": _ours("determined_by"),
    "results": _ours("top_species"),
}
_OF_THE_ANSWER = {
    "taxon_id": ("determined taxon id", "new taxon id"),
    "determined_by": (
        *("determined by", "identified by", "determiner", "det by", "det", "identifier"),
    ),
}
_TYPED = {
    "identification_id": ("identification id", "leafset id"),
    "plant_id": ("plant id", "external id", *headers_of("plant_id")),
    "id": ("id",),
    "path": ("paths", *headers_of("path")),
    "taxon_id": (*_OF_THE_ANSWER["taxon_id"], "taxon id"),
    "determined_by": _OF_THE_ANSWER["determined_by"],
    "qualifier": (
        *headers_of("qualifier"),
        *("id qualifier", "det qualifier", "determination qualifier", "certainty", "confidence"),
    ),
    "doubt": ("cf", "doubt", "doubtful", "uncertain"),
    "current": (
        *("identification is current", "is current", "current", "is current determination"),
        *("is current identification", "current flag"),
    ),
    "superseded": ("superseded", "is superseded", "obsolete"),
    "date": (
        *("date identified", "identification date", "determination date", "date determined"),
        *("determined date", "det date", "det year"),
    ),
}
_PLANT = ("identification_id", "plant_id", "id", "path")
_DOUBTS = ("qualifier", "doubt")
_SERVICE_ID = re.compile(r"[0-9a-f]{32}")
_NO = re.compile(
    r"0|-|f|false|faux|falsch|falso|n|no|non|nein|not current|superseded|old|previous",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class DeterminationRow:
    """An answer, and whatever the row says of its plant. `row` is as a spreadsheet numbers it."""

    row: int
    identification_id: str | None = None
    plant_id: str | None = None
    path: str | None = None
    species: str | None = None
    taxon_id: str | None = None
    determined_by: str | None = None
    none_of_these: bool = False
    qualifier: str | None = None
    """A doubt that another column casts on the name."""
    superseded: bool = False


@dataclass(frozen=True)
class Sheet:
    rows: list[DeterminationRow]
    """Those that hold an answer."""
    name_column: str | None
    """The header that the names were read from."""
    columns: list[str]


class UnclearColumn(DatasetError):
    """The user can mend it by choosing one of `columns`."""

    def __init__(self, code: str, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(code, message)
        self.columns = columns


def parse_determinations(
    name: str,
    data: bytes,
    name_column: str | None = None,
    resolver: Resolver | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Sheet:
    """The `resolver` helps to notice a second column of names. Raises DatasetError."""
    with refusing_as(_CODE):
        table = open_sheet(name, data, _known_columns, limits)
        header = Header(table.header)
        chosen = header.chosen(name, "the names", name_column) if name_column else None
        positions, column = _layout(header, chosen)
        if positions.keys().isdisjoint(_PLANT):
            raise DatasetError(
                _CODE,
                f"{name} needs a column that says which plant a row is about: identification_id, "
                f"plant_id or path; it has: {header}",
            )
        taken = [at for role, at in positions.items() if role in _PLANT]
        taken += [*column.positions, *column.old_labels] if column else []
        rivals, found = Rivals(table.header, taken, resolver or Resolver(())), []
        for number, cells in whole_rows(table, limits):
            given, label = _values(cells, positions), column.read(cells) if column else None
            rivals.see(cells, label)
            if row := _answer(number, given, label):
                found.append((row, given))
    titles = header.distinct
    columns = list(filter(None, titles))
    read = " + ".join(titles[at] for at in column.positions) if column else None
    if read and chosen is None and "results" not in positions and (others := rivals.found()):
        both = listed([read, *(titles[at] for at in others)])
        message = f"{name} has different names in {both}; say which is the name_column"
        raise UnclearColumn("ambiguous_column", message, columns)
    if not found:
        message = f"no row of {name} has an answer in a column {read or 'species or taxon_id'}"
        raise UnclearColumn(_CODE, message, columns)
    superseded = _superseded(found)
    return Sheet(
        [replace(row, superseded=row.row in superseded) for row, _ in found], read, columns
    )


def _known_columns(cells: Sequence[str]) -> int:
    return len(Header(cells).find(_TYPED)) + (answer_column(cells) is not None)


def _layout(header: Header, chosen: int | None) -> tuple[dict[str, int], AnswerColumn | None]:
    """The columns by role, and that of the names."""
    if "results" in (positions := header.find(_EXPORTED)):
        ours = positions.pop("species", None)
        if chosen not in (None, ours):
            positions = {
                role: positions[role] for role in positions.keys() - {"answer", "taxon_id"}
            }
        at = ours if chosen is None else chosen
        return positions, None if at is None else AnswerColumn((at,))
    positions, column = header.find(_TYPED), answer_column(header.cells, chosen)
    if column and column.old_labels:
        # The old label's id, doubt and standing must not be taken for the answer's.
        after = Header(header.cells, without=range(column.positions[0])).find(_TYPED)
        positions = {role: at for role, at in positions.items() if role in _PLANT}
        positions |= header.find(_OF_THE_ANSWER)
        positions |= {role: at for role, at in after.items() if role not in (*_PLANT, "taxon_id")}
    return positions, column


def _values(cells: Sequence[str], positions: dict[str, int]) -> dict[str, str]:
    """A lone question mark is a blank in any column but that of doubts."""
    doubts = (cells[at] for role, at in positions.items() if role in _DOUBTS and at < len(cells))
    return values(cells, positions) | ({"doubt": "?"} if "?" in doubts else {})


def _answer(number: int, given: dict[str, str], label: str | None) -> DeterminationRow | None:
    answer = given.get("answer", "")
    species = label or (None if answer.lower() == "named" else answer)
    if not (species or "taxon_id" in given):
        return None
    is_none = bool(species and is_none_of_these(species))
    if bare := given.get("id"):
        given.setdefault("identification_id" if _SERVICE_ID.fullmatch(bare) else "plant_id", bare)
    doubt = split_doubt(f"{given.get('qualifier', '')} {given.get('doubt', '')}")[1]
    return DeterminationRow(
        number,
        given.get("identification_id"),
        given.get("plant_id"),
        given.get("path", "").partition(LIST_SEPARATOR)[0] or None,
        None if is_none else species or None,
        None if is_none else given.get("taxon_id"),
        given.get("determined_by"),
        is_none,
        doubt or ("?" if _is_ticked(given.get("doubt")) else None),
    )


def _superseded(found: Sequence[tuple[DeterminationRow, dict[str, str]]]) -> set[int]:
    """Rows marked so, those beside a plant's current one, and else all but its latest."""
    by_plant: dict[object, dict[int, dict[str, str]]] = defaultdict(dict)
    for row, given in found:
        by_plant[row.identification_id or row.plant_id or row.path][row.row] = given
    day_first = is_day_first(given["date"] for _, given in found if "date" in given)
    superseded: set[int] = set()
    for rows in by_plant.values():
        standing = {
            number: given
            for number, given in rows.items()
            if not (_NO.fullmatch(given.get("current", "")) or _is_ticked(given.get("superseded")))
        }
        standing = {at: given for at, given in standing.items() if "current" in given} or standing
        dates = _dates((given.get("date", "") for given in standing.values()), day_first)
        latest = max(dates, default="")
        # "2021" is not known to be before "2021-03".
        older = (at for at, day in zip(standing, dates, strict=False) if not latest.startswith(day))
        superseded |= (rows.keys() - standing.keys()) | set(older)
    return superseded


def _dates(texts: Iterable[str], day_first: bool | None) -> list[str]:
    """Empty unless each can be read."""
    with suppress(OptionError):
        dates = [read_date(text, day_first) or "" for text in texts]
        return dates if all(dates) else []
    return []


def _is_ticked(cell: str | None) -> bool:
    return cell is not None and not _NO.fullmatch(cell)
