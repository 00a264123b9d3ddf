"""A taxonomy: accepted names with their ids and synonyms, from the tables that people keep."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from leafset.datasets.lists.sheets import (
    name_reader,
    open_sheet,
    refusing_as,
    values,
    whole_rows,
)
from leafset.datasets.lists.taxa import Usage, resolve
from leafset.errors import DatasetError
from leafset.files.limits import DEFAULT_LIMITS, Limits
from leafset.names.parsing import parse_name
from leafset.names.taxonomy import Taxon
from leafset.observations.observation import stated
from leafset.tables.columns import Header
from leafset.tables.table import Table

_CODE = "invalid_taxonomy"
# Everyday headers, and those of Darwin Core, GBIF, Kew's world checklist and France's TAXREF.
_COLUMNS = {
    "id": (
        *("taxon id", "taxon key", "usage key", "plant name id", "cd nom", "species id"),
        *("name id", "taxon no", "taxon code", "species code", "id", "key", "code"),
    ),
    "accepted": (
        *("accepted", "accepted name", "accepted name usage", "accepted scientific name"),
        *("accepted species", "accepted taxon", "synonym of", "valid name", "nom valide"),
    ),
    "accepted_id": (
        *("accepted name usage id", "accepted id", "accepted taxon id", "accepted name id"),
        *("accepted taxon key", "accepted key", "accepted plant name id", "cd ref"),
    ),
    "synonyms": ("synonyms", "synonym", "synonym(s)", "synonymes", "other names", "old name"),
    "status": ("taxonomic status", "taxon status", "name status", "status"),
    "authorship": (
        "authorship",
        "scientific name authorship",
        "authors",
        "author",
        "authority",
    ),
    "family": ("family", "famille"),
    "common_name": ("common name", "vernacular name", "english name"),
}
_NAMES_PER_ROW = 5
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+")
# A comma parts two names only before a genus and an epithet, as it also stands between authors.
_BETWEEN_NAMES = re.compile(r"\s*[|;\n]\s*|,\s*(?=[A-Z](?:[a-z]+|\.) (?:[x×] ?)?[a-z-]{4,})")


def parse_taxonomy(name: str, data: bytes, limits: Limits = DEFAULT_LIMITS) -> list[Taxon]:
    """One taxon for each accepted name, in the table's order. Raises DatasetError."""
    with refusing_as(_CODE):
        return taxa_from_table(open_sheet(name, data, _known_columns, limits), limits)


def taxa_from_table(table: Table, limits: Limits = DEFAULT_LIMITS) -> list[Taxon]:
    name = table.name
    positions = Header(table.header).find(_COLUMNS)
    read_name = name_reader(_without(table.header, positions.get("accepted")))
    if read_name is None and "accepted" not in positions:
        raise DatasetError(
            _CODE,
            f"{name} needs a header with a column of names, such as `name` or "
            f"`scientificName`; it has: {Header(table.header)}",
        )
    has_own_ids = not {"accepted_id", "status"}.isdisjoint(positions)
    usages: list[Usage] = []
    for number, cells in whole_rows(table, limits):
        given = values(cells, positions)
        if "synonyms" in given:
            # A line break in a cell parts two names.
            given["synonyms"] = cells[positions["synonyms"]]
        if _ROUNDED_NUMBER.fullmatch(given.get("id", "")):
            raise DatasetError(
                _CODE, f"{name}, row {number}: Excel has rounded the id {given['id']}"
            )
        usages += _usages(
            number, stated(read_name(cells)) if read_name else None, given, has_own_ids
        )
        if len(usages) > _NAMES_PER_ROW * limits.max_entries:
            most = _NAMES_PER_ROW * limits.max_entries
            raise DatasetError(_CODE, f"{name} has over {most:,} names, the limit")
    if not usages:
        raise DatasetError(_CODE, f"{name} has a header but no names")
    return resolve(name, usages)


def _known_columns(cells: Sequence[str]) -> int:
    return len(Header(cells).find(_COLUMNS)) + (name_reader(cells) is not None)


def _without(header: Sequence[str], position: int | None) -> list[str]:
    return ["" if at == position else cell for at, cell in enumerate(header)]


def _usages(
    row: int, name: str | None, given: dict[str, str], has_own_ids: bool
) -> Iterator[Usage]:
    """`has_own_ids` is false where a synonym's row may carry its accepted name's id."""
    status, accepted = given.get("status", "").casefold(), given.get("accepted")
    taxon_id, accepted_id = given.get("id"), given.get("accepted_id")
    if "misapplied" in status or not (name or accepted):
        return
    if name and given.get("authorship") and not parse_name(name).authorship:
        name = f"{name} {given['authorship']}" if parse_name(name).rank else name
    described = partial(Usage, family=given.get("family"), common_name=given.get("common_name"))
    is_other_name = bool(name and accepted and parse_name(name).key != parse_name(accepted).key)
    is_other_id = bool(accepted_id and taxon_id and accepted_id != taxon_id)
    if name and (is_other_name or is_other_id or "synonym" in status):
        own_id, accepted_id = (taxon_id, accepted_id) if has_own_ids else (None, taxon_id)
        yield Usage(row, name, own_id, True, accepted, accepted_id)
        if accepted:
            yield described(row, accepted, accepted_id, is_implied=True)
    else:
        yield described(row, name or accepted or "", taxon_id or accepted_id, is_implied=not name)
    meant = name or accepted or ""
    for synonym in filter(None, map(stated, _BETWEEN_NAMES.split(given.get("synonyms", "")))):
        if parse_name(synonym).key != parse_name(meant).key:
            yield Usage(row, synonym, None, True, meant)
