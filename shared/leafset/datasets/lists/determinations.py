"""A sheet of people's answers: a table of their own, or exported results that they filled in."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.datasets.lists.sheets import (
    name_reader,
    open_sheet,
    read_file,
    refusing_as,
    values,
    whole_rows,
)
from leafset.datasets.manifests.headers import headers_of
from leafset.errors import DatasetError
from leafset.files.limits import DEFAULT_LIMITS, Limits
from leafset.names.parsing import parse_name
from leafset.observations.observation import stated
from leafset.tables.columns import Header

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
_TYPED = {
    "identification_id": ("identification id", "leafset id"),
    "plant_id": ("plant id", "external id", *headers_of("plant_id")),
    "id": ("id",),
    "path": ("paths", *headers_of("path")),
    # A sheet that has one of these beside `species` keeps the old label there.
    "species": (
        *("determined species", "determined name", "determined as", "correct species"),
        *("correct name", "corrected name", "new name", "determination"),
    ),
    "taxon_id": ("determined taxon id", "taxon id"),
    "determined_by": (
        *("determined by", "identified by", "determiner", "det by", "det", "identifier"),
    ),
}
_SERVICE_ID = re.compile(r"[0-9a-f]{32}")
_NONE_OF_THESE = re.compile(r"none[ _-]of[ _-](these|them|the above)\.?", re.IGNORECASE)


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


def read_determinations(path: Path, limits: Limits = DEFAULT_LIMITS) -> list[DeterminationRow]:
    return parse_determinations(str(path), read_file(path, _CODE, limits), limits)


def parse_determinations(
    name: str, data: bytes, limits: Limits = DEFAULT_LIMITS
) -> list[DeterminationRow]:
    """The rows that hold an answer. Raises DatasetError."""
    with refusing_as(_CODE):
        table = open_sheet(name, data, _known_columns, limits)
        positions, read_name = _layout(table.header)
        if positions.keys().isdisjoint({"identification_id", "plant_id", "id", "path"}):
            raise DatasetError(
                _CODE,
                f"{name} needs a column that says which plant a row is about: identification_id, "
                f"plant_id or path; it has: {Header(table.header)}",
            )
        rows = []
        for number, cells in whole_rows(table, limits):
            given = values(cells, positions)
            if row := _answer(number, given, read_name(cells) if read_name else None):
                rows.append(row)
    if not rows:
        column = "determined_species" if "results" in positions else "species or taxon_id"
        raise DatasetError(_CODE, f"no row of {name} has an answer in a column {column}")
    return rows


def _known_columns(cells: Sequence[str]) -> int:
    return len(Header(cells).find(_TYPED)) + (name_reader(cells) is not None)


def _layout(
    header: Sequence[str],
) -> tuple[dict[str, int], Callable[[Sequence[str]], str | None] | None]:
    """The columns by role, and a reader of names if no column is surely the answer."""
    if "results" in (positions := Header(header).find(_EXPORTED)):
        return positions, None
    positions = Header(header).find(_TYPED)
    return positions, None if "species" in positions else name_reader(header)


def _answer(number: int, given: dict[str, str], label: str | None) -> DeterminationRow | None:
    answer = given.get("answer", "")
    species = given.get("species") or label or (None if answer.lower() == "named" else answer)
    is_none = bool(species and _NONE_OF_THESE.fullmatch(species))
    if species and not is_none and (not stated(species) or parse_name(species).placeholder):
        species = None
    if not (species or "taxon_id" in given):
        return None
    if bare := given.get("id"):
        given.setdefault("identification_id" if _SERVICE_ID.fullmatch(bare) else "plant_id", bare)
    return DeterminationRow(
        number,
        given.get("identification_id"),
        given.get("plant_id"),
        given.get("path", "").partition(LIST_SEPARATOR)[0] or None,
        None if is_none else species or None,
        None if is_none else given.get("taxon_id"),
        given.get("determined_by"),
        is_none,
    )
