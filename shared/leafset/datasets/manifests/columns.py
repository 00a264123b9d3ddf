"""Which of a manifest's headers holds which field."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from leafset.datasets.manifests.headers import (
    DATE_PARTS,
    FIELDS,
    KNOWN_KEYS,
    MARK_FIELDS,
    NAME_KEYS,
    PICTURE_KEYS,
    headers_of,
)
from leafset.errors import IncompleteInput, OptionError
from leafset.tables.columns import Header, header_key
from leafset.tables.table import Table

_PEOPLE = ("photographer", "observer", "credit")
_FILE_NAME = re.compile(r"(?!\w+://).*\w\.[A-Za-z]\w{1,3}")


@dataclass(frozen=True)
class Layout:
    """Where a manifest keeps things, as column positions."""

    header: tuple[str, ...] = ()
    """No two are equal: a repeated header has its column's number added."""
    fields: Mapping[str, int] = field(default_factory=dict)
    ids: tuple[int, ...] = ()
    """Columns that may name the plant, best first."""
    names: tuple[int, ...] = ()
    """Columns that may name the species, best first."""
    passthrough: Mapping[str, int] = field(default_factory=dict)
    width: int = 0
    """A row with cells beyond this has slipped."""

    @cached_property
    def whole_names(self) -> list[int]:
        """Those of `names` that hold no bare epithet, as a column called `species` may."""
        return [at for at in self.names if header_key(self.header[at]) == "scientificname"]

    @property
    def field_headers(self) -> dict[str, str]:
        return {name: self.header[position] for name, position in self.fields.items()}


NO_LAYOUT = Layout()


def count_known(cells: Sequence[str], chosen: Mapping[str, str]) -> int:
    known = KNOWN_KEYS.union(map(header_key, chosen.values()))
    return len({header_key(cell) for cell in cells if cell} & known)


def check_fields(chosen: Mapping[str, str]) -> None:
    for name in chosen:
        if name not in FIELDS:
            raise OptionError(
                "invalid_column", f"{name!r} is not a field; the fields are {', '.join(FIELDS)}"
            )


def find_layout(table: Table, chosen: Mapping[str, str]) -> Layout:
    """`chosen` maps a field to its header, or to "" for none, and overrides what is recognised."""
    header = Header(table.header)
    distinct = header.distinct
    positions = {
        each: [header.chosen(table.name, each, wanted)] if wanted else []
        for each, wanted in chosen.items()
    }
    found = _recognise(table.header, table.sample, positions)
    if not (found["path"] or found["plant_id"]):
        raise IncompleteInput(
            "missing_column",
            f"{table.name} has no path column, and no id to match to file names; "
            f"it has: {header}. Say which column holds the image files, or which the plants' ids",
            flags=", as in --column path=HEADER or --column plant_id=HEADER",
        )
    consumed = {at for each in ("path", *MARK_FIELDS) for at in found[each][:1]}
    consumed |= {at for at in found["plant_id"] if header_key(distinct[at]) == "plantid"}
    return Layout(
        distinct,
        {each: positions[0] for each, positions in found.items() if positions},
        tuple(found["plant_id"]),
        tuple(found["species"]),
        {cell: at for at, cell in enumerate(distinct) if cell and at not in consumed},
        table.width,
    )


def name_layout(header: Sequence[str], first_rows: Sequence[Sequence[str]] = ()) -> Layout:
    """Enough to read a row's fields, from columns that have passed through to the results."""
    found = _recognise(header, first_rows, {})
    fields = {each: positions[0] for each, positions in found.items() if positions}
    return Layout(tuple(header), fields, names=tuple(found["species"]))


def _recognise(
    header: Sequence[str], first_rows: Sequence[Sequence[str]], chosen: dict[str, list[int]]
) -> dict[str, list[int]]:
    """Each field's columns, best first."""

    def unchosen(fields: Iterable[str]) -> Header:
        return Header(header, without=(at for each in fields for at in chosen[each]))

    # One person may be the observer, the photographer and the credit.
    others, people = unchosen(chosen), unchosen(chosen.keys() - _PEOPLE)
    found = {
        each: (people if each in _PEOPLE else others).among(headers_of(each)) for each in FIELDS
    }
    free = others.positions

    def only(each: str, unwanted: set[str]) -> list[int]:
        return [at for at in found[each] if header_key(header[at]) not in unwanted]

    if "plantid" in free:
        del found["plant_id"][1:]
    has_ids = chosen.get("plant_id", found["plant_id"]) or "id" in free
    # Beside an id, "Photo" may only say whether there is one, or where it is on the web.
    # And "Images" may count them.
    if not only("path", PICTURE_KEYS if has_ids else {"photos", "images"}):
        found["path"] = [at for at in found["path"] if _holds_file_names(first_rows, at)]
    has_paths = chosen.get("path", found["path"])
    # In a GBIF download, gbifID numbers the occurrence and not the species.
    is_download = not has_paths or not {"occurrenceid", "datasetkey"}.isdisjoint(free)
    is_only_id = not (has_paths or has_ids)
    if "gbifid" in free and (header[free["gbifid"]] == "gbifID" or is_only_id) and is_download:
        found["plant_id"] += [] if "plantid" in free else [free["gbifid"]]
        del found["gbif_id"][0]
    # Beside a path, a bare `id` mostly numbers the rows; in iNaturalist's export it is the plant.
    if not found["plant_id"] and "id" in free and (not has_paths or "userlogin" in free):
        found["plant_id"] = [free["id"]]

    has_parts = all(chosen.get(each, found[each]) for each in ("genus", "epithet"))
    names = only("species", NAME_KEYS)
    found["species"] = names if names or has_parts else found["species"][:1]
    if chosen.get("species") == []:
        found["genus"] = found["epithet"] = []
    # Whether cultivars are classes of their own is the user's choice.
    found["cultivar"] = []
    for each in _stray_details(found | chosen, chosen, first_rows):
        found[each] = []
    return found | chosen


def _stray_details(
    found: dict[str, list[int]], chosen: dict[str, list[int]], first_rows: Sequence[Sequence[str]]
) -> list[str]:
    """Fields that mean nothing without their partners, or beside a better column."""
    stray = [] if found["path"] and found["plant_id"] else ["institution"]
    has_both = found["latitude"] and found["longitude"]
    if has_both or [] in (chosen.get("latitude"), chosen.get("longitude")):
        stray.append("coordinates")
    if not has_both or chosen.get("coordinates"):
        stray += ["latitude", "longitude"]
    if not has_both and ("coordinates" in stray or not found["coordinates"]):
        stray += ["coordinate_uncertainty", "coordinates_obscured"]
    is_dated = any(row[at] for at in found["date"][:1] for row in first_rows if at < len(row))
    if is_dated or "date" in chosen or not (found["year"] and found["month"]):
        stray += DATE_PARTS
    return stray


def _holds_file_names(rows: Sequence[Sequence[str]], position: int) -> bool:
    return any(_FILE_NAME.fullmatch(row[position]) for row in rows if position < len(row))
