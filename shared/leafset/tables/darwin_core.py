"""A Darwin Core Archive's occurrences as a table, as its meta.xml describes them."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, count
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from leafset.errors import DatasetError
from leafset.files.entries import Files, read_document
from leafset.tables.reader import (
    Row,
    Table,
    decode_text,
    delimited,
    quotation_mark,
    trimmed,
)

DESCRIPTOR = "meta.xml"

_MEDIA_ROW_TYPES = ("Multimedia", "Image")
_MEDIA_TERMS = ("identifier", "accessURI")
_MAX_COLUMNS = 10_000


@dataclass(frozen=True)
class Occurrences:
    table: Table
    id_position: int | None
    media: list[tuple[str, str]]
    """From the media extensions: an occurrence's id, and the address of one of its images."""


def find_descriptor(files: Files) -> str | None:
    """At the top, or in the one folder that wraps the archive. Other programs use the name too."""
    entries = [entry for entry in files.entries if posixpath.basename(entry) == DESCRIPTOR]
    for entry in sorted(entries, key=len)[:1]:
        if entry.count("/") < 2 and b"<core" in read_document(files, entry):
            return entry
    return None


def read_occurrences(files: Files, descriptor: str) -> Occurrences:
    with _sections(files, descriptor) as sections:
        occurrences = next((each for each in sections if _row_type(each) == "Occurrence"), None)
        if occurrences is None:
            raise DatasetError("invalid_manifest", f"{files.name} holds no table of occurrences")
        table, id_position = _read_section(files, descriptor, occurrences)
        media: list[tuple[str, str]] = []
        if occurrences.tag.endswith("core"):
            for section in [each for each in sections if _row_type(each) in _MEDIA_ROW_TYPES][:3]:
                # File names can still be matched to ids without it.
                with suppress(DatasetError):
                    media += _addresses(*_read_section(files, descriptor, section))
        return Occurrences(table, id_position, media)


def read_taxa(files: Files, descriptor: str) -> Table:
    """A checklist's taxa, or else the occurrences."""
    with _sections(files, descriptor) as sections:
        for section in sections:
            if _row_type(section) == "Taxon":
                return _read_section(files, descriptor, section)[0]
    return read_occurrences(files, descriptor).table


@contextmanager
def _sections(files: Files, descriptor: str) -> Iterator[list[Element]]:
    try:
        yield list(ElementTree.fromstring(read_document(files, descriptor)))
    except (ElementTree.ParseError, ValueError, KeyError, TypeError) as error:
        raise DatasetError(
            "invalid_manifest", f"{files.shown(descriptor)} is damaged ({error})"
        ) from error


def _row_type(section: Element) -> str:
    return posixpath.basename(section.get("rowType", ""))


def _read_section(files: Files, descriptor: str, section: Element) -> tuple[Table, int | None]:
    """Terms name the columns, and the file's own header names those that have no term."""
    first, *others = [
        _read_file(files, descriptor, section, (location.text or "").strip())
        for location in section.iterfind("{*}files/{*}location")
    ]
    header = first[0]
    key = next((each for each in section if each.tag.endswith("id")), None)
    id_position = None if key is None else int(key.attrib["index"])
    fields = section.findall("{*}field")
    places = [int(each.attrib["index"]) for each in fields if each.get("index")]
    width = max(len(header), *(place + 1 for place in [*places, id_position or 0]))
    if width > _MAX_COLUMNS or min([*places, id_position or 0]) < 0:
        raise ValueError("a column's index is out of range")
    header += [""] * (width - len(header))
    if id_position is not None:
        header[id_position] = header[id_position] or "id"

    defaults: dict[int, str] = {}
    spare_places = count(width)
    for each in fields:
        place = int(each.get("index") or next(spare_places))
        header += [""] * (place + 1 - len(header))
        header[place] = posixpath.basename(each.attrib["term"])
        if default := each.get("default"):
            defaults[place] = default

    def completed(cells: list[str]) -> list[str]:
        cells = cells[:width] + [""] * (len(header) - min(width, len(cells)))
        for place, default in defaults.items():
            cells[place] = cells[place] or default
        return cells

    rows = chain.from_iterable(rows for _, rows in (first, *others))
    body = ((number, trimmed(completed(cells) if defaults else cells)) for number, cells in rows)
    return Table(header, body, _MAX_COLUMNS), id_position


def _read_file(
    files: Files, descriptor: str, section: Element, location: str
) -> tuple[list[str], Iterator[Row]]:
    """The file's own header, if it has one, and the rows below."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(descriptor), location))
    entry = files.locate(path)
    if entry is None or entry.startswith("/"):
        raise DatasetError("invalid_manifest", f"{files.name} lacks {location}, which it lists")
    name = files.shown(entry)
    stated = section.get("encoding", "utf-8").lower()
    # A table that was saved again as UTF-8 often keeps its old meta.xml.
    encodings = [stated] if stated.startswith("utf") else ["utf-8", stated]
    text = decode_text(name, read_document(files, entry), encodings)
    usual = "\t" if "\t" in text.partition("\n")[0] else ","
    separator = section.get("fieldsTerminatedBy", usual).replace("\\t", "\t")
    quote = section.get("fieldsEnclosedBy", quotation_mark(text, separator))
    if len(separator) != 1 or len(quote or "") > 1:
        raise ValueError("a separator is not one character")
    rows = delimited(name, text, separator, quote or None)
    header_lines = int(section.get("ignoreHeaderLines") or 0)
    header: list[str] = []
    for row in rows:
        if row[0] > header_lines:
            return header, chain([row], rows)
        header = row[1]
    return header, rows


def _addresses(table: Table, id_position: int | None) -> list[tuple[str, str]]:
    places = [place for place, term in enumerate(table.header) if term in _MEDIA_TERMS]
    return [
        (cells[id_position], cells[place])
        for _, cells in table.rows
        for place in places[:2]
        if id_position is not None and max(place, id_position) < len(cells)
    ]
