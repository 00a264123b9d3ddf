"""A taxonomy from a request. JSON is laid out as a table, so that one reader checks both."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from leafset.datasets.lists.taxonomy import TaxonList, taxa_from_table, taxonomy_in
from leafset.errors import OptionError
from leafset.files.entries import tidy_cell
from leafset.names.taxonomy import Taxon, write_taxonomy
from leafset.tables.columns import header_key
from leafset.tables.table import Table, TableFile
from leafset_gateway.http.contents import ListFile
from leafset_gateway.http.spool import temporary_folder_full

_LONGEST_TEXT = 255
_MOST_FIELDS = 1000
_LISTS = (
    *("taxa", "species", "names", "accepted", "acceptednames", "taxonomy", "ids", "taxonids"),
    *("items", "results", "entries", "records", "rows", "data"),
)
# Rows that are added for synonyms must share these columns with the client's own.
_SHARED_FIELDS = {
    "name": ("scientificname", "canonicalname", "latinname", "taxonname", "species", "name"),
    "accepted": ("accepted", "acceptedname", "acceptednameusage", "synonymof"),
    "taxon_id": ("taxonid", "id", "key"),
    "status": ("taxonomicstatus", "status"),
    "synonyms": ("synonyms", "synonym", "aliases"),
    "synonym_ids": ("synonymids",),
}
LANGUAGE_COLUMN = "common_name_{}"
_NAME_FIELDS = frozenset({"name", "accepted"})

_Record = dict[str, Any]


def index_taxonomy(file: ListFile, index: Path) -> None:
    found = read_taxa(file)
    try:
        write_taxonomy(index, found.taxa, found.left_out)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
            raise
        raise temporary_folder_full() from error


def read_taxa(file: ListFile) -> TaxonList:
    if file.is_json:
        found = taxa_from_table(_as_table(file.name, file.json()))
    else:
        found = taxonomy_in(TableFile.at(file.path, file.name))
    for taxon in found.taxa:
        _check_lengths(taxon)
    return found


def _as_table(name: str, body: object) -> Table:
    def rows() -> Iterator[tuple[int, _Record]]:
        numbered = enumerate(_records(body), 1)
        return ((number, row) for number, record in numbered for row in _rows(record))

    header: _Record = {}
    nameless = None
    for number, row in rows():
        header |= row
        nameless = nameless or (None if any(map(row.get, _NAME_FIELDS)) else number)
        if len(header) > _MOST_FIELDS:
            raise _invalid(f"the taxa have over {_MOST_FIELDS:,} different fields")
    if not header:
        raise _invalid("the taxonomy has no names; to do without one, delete yours")
    if nameless and not _NAME_FIELDS.isdisjoint(header):
        raise _invalid(f"the taxon in row {nameless} has no name")
    return Table(
        name,
        list(header),
        lambda _: ((number, [_cell(row.get(x)) for x in header]) for number, row in rows()),
    )


def _records(body: object, depth: int = 0) -> Iterator[_Record]:
    if isinstance(body, list):
        yield from map(_record, body)
        return
    if not isinstance(body, dict):
        raise _invalid("send a list of taxa, each with a name")
    parts = {header_key(key): part for key, part in body.items() if isinstance(part, list | dict)}
    lists = [parts[key] for key in _LISTS if key in parts]
    if not lists and _NAME_FIELDS & _record(body).keys():
        yield _record(body)
    elif stray := next((key for key in body if header_key(key) in _LISTS and not lists), None):
        raise _invalid(f"{stray}: send a list of taxa")
    elif (lists or "synonyms" in parts) and depth < 2:
        for part in (*lists, parts.get("synonyms", [])):
            yield from _records(part, depth + 1)
    else:
        yield from (_pair(key, value) for key, value in body.items())


def _record(item: object) -> _Record:
    if isinstance(item, str):
        return {"name": item}
    if not isinstance(item, dict):
        raise _invalid(f"a taxon is a name or an object, not {str(item)[:50]}")
    record = {header_key(key): value for key, value in item.items() if value is not None}
    for field, keys in _SHARED_FIELDS.items():
        if values := [record.pop(key) for key in keys if key in record]:
            record[field] = values[0]
    if isinstance(record.get("commonnames"), dict):
        record |= {LANGUAGE_COLUMN.format(tag): x for tag, x in record.pop("commonnames").items()}
    if isinstance(record.get("accepted"), bool):
        record["status"] = "accepted" if record.pop("accepted") else "synonym"
    return record


def _pair(key: str, value: object) -> _Record:
    """A name with its details, synonyms, id or accepted name; or an id with its name."""
    if isinstance(value, dict):
        record = _record(value)
        is_id = "name" in record and not _is_name(key)
        return {"taxon_id" if is_id else "name": key} | record
    if isinstance(value, list):
        return {"name": key, "synonyms": value}
    if not (isinstance(value, str) and _is_name(value)):
        return {"name": key, "taxon_id": value}
    return {"name": key, "accepted": value} if _is_name(key) else {"name": value, "taxon_id": key}


def _is_name(text: str) -> bool:
    return " " in text.strip() or (text.isalpha() and text.istitle())


def _rows(record: _Record) -> Iterator[_Record]:
    """A synonym or an old id that needs cells of its own gets a row below its taxon's."""
    synonyms, old_ids = _listed(record.get("synonyms")), _listed(record.pop("synonym_ids", None))
    name = record.get("name") or record.get("accepted")
    yield record | {"synonyms": [each for each in synonyms if not isinstance(each, dict)]}
    its_synonym = {"accepted": name, "status": "synonym"}
    yield from (_record(each) | its_synonym for each in synonyms if isinstance(each, dict))
    yield from ({"name": name, "taxon_id": each} | its_synonym for each in old_ids)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _cell(value: object) -> str:
    if isinstance(value, list):
        return "|".join(map(_cell, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None or isinstance(value, Mapping) else tidy_cell(str(value))


def _check_lengths(taxon: Taxon) -> None:
    texts: Iterable[str | None] = (
        *(taxon.name, taxon.taxon_id, taxon.authorship, taxon.family),
        *(*taxon.synonyms, *taxon.synonym_ids),
    )
    for text in texts:
        if text and len(text) > _LONGEST_TEXT:
            raise _invalid(f"{text[:50]}… has over {_LONGEST_TEXT} characters")


def _invalid(message: str) -> OptionError:
    return OptionError("invalid_taxonomy", message)
