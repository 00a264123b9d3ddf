"""The tables of a Darwin Core Archive, as its meta.xml describes them."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from leafset.errors import DatasetError
from leafset.files.entries import Files
from leafset.files.limits import DEFAULT_LIMITS
from leafset.tables.table import Progress, Row, Table, TableFile, tidied
from leafset.tables.text import delimited, lines, opened, quotation_mark

DESCRIPTOR = "meta.xml"
OCCURRENCES = ("Occurrence",)

_MEDIA_ROW_TYPES = ("Multimedia", "Image")
_MOST_MEDIA_TABLES = 3
_MAX_COLUMNS = 10_000


def find_descriptor(files: Files) -> str | None:
    """At the top, or in the one folder that wraps the archive. Other programs use the name too."""
    entries = [entry for entry in files.entries if posixpath.basename(entry) == DESCRIPTOR]
    for entry in sorted(entries, key=len)[:1]:
        if entry.count("/") < 2 and b"<core" in _read(files, entry):
            return entry
    return None


def read_archive_table(
    files: Files, descriptor: str, row_types: Sequence[str] = OCCURRENCES
) -> Table:
    """The first of `row_types` that the archive has, named as the archive is."""
    with _blaming(files, descriptor):
        found = _sections(files, descriptor, row_types)
        if not found:
            raise DatasetError("invalid_manifest", f"{files.name} holds no table of occurrences")
        table = _read_section(files, descriptor, found[0])
    has_media = found[0].tag.endswith("core") and _row_type(found[0]) in OCCURRENCES
    media = read_extensions(files, descriptor, _MEDIA_ROW_TYPES if has_media else ())
    return replace(table, name=files.name, media=tuple(islice(media, _MOST_MEDIA_TABLES)))


def read_extensions(files: Files, descriptor: str, row_types: Sequence[str]) -> Iterator[Table]:
    """Without those that cannot be read, as the main table is of use alone."""
    with _blaming(files, descriptor):
        for section in _sections(files, descriptor, row_types):
            with suppress(DatasetError):
                yield _read_section(files, descriptor, section)


@contextmanager
def _blaming(files: Files, descriptor: str) -> Iterator[None]:
    try:
        yield
    except (ElementTree.ParseError, ValueError, KeyError, TypeError) as error:
        message = f"{files.shown(descriptor)} is damaged ({error})"
        raise DatasetError("invalid_manifest", message) from error


def _sections(files: Files, descriptor: str, row_types: Sequence[str]) -> list[Element]:
    sections = ElementTree.fromstring(_read(files, descriptor))
    return [each for wanted in row_types for each in sections if _row_type(each) == wanted]


def _read(files: Files, descriptor: str) -> bytes:
    with opened(TableFile.among(files, descriptor)) as stream:
        return stream.read(DEFAULT_LIMITS.max_manifest_bytes)


def _row_type(section: Element) -> str:
    return posixpath.basename(section.get("rowType", ""))


def _read_section(files: Files, descriptor: str, section: Element) -> Table:
    """Terms name the columns, and the file's own header names those that have no term."""
    first, *others = [
        _read_file(files, descriptor, section, (location.text or "").strip())
        for location in section.iterfind("{*}files/{*}location")
    ]
    header = first.header
    key = next((int(each.attrib["index"]) for each in section if each.tag.endswith("id")), None)
    fields = section.findall("{*}field")
    places = [key or 0, *(int(each.attrib["index"]) for each in fields if each.get("index"))]
    width = max(len(header), max(places) + 1)
    if width > _MAX_COLUMNS or min(places) < 0:
        raise ValueError("a column's index is out of range")
    header += [""] * (width - len(header))
    if key is not None:
        header[key] = header[key] or "id"

    defaults: dict[int, str] = {}
    terms: set[str] = set()
    for each in fields:
        place = int(each.get("index") or len(header))
        header += [""] * (place + 1 - len(header))
        # Two vocabularies may share a word, as `dc:rights` and `dcterms:rights` do.
        if (term := posixpath.basename(each.attrib["term"])) not in terms or not header[place]:
            header[place] = term
        terms.add(term)
        if default := each.get("default"):
            defaults[place] = default

    def rows(progress: Progress | None) -> Iterator[Row]:
        for part in (first, *others):
            for number, cells in part.raw_rows(progress):
                if defaults:
                    cells[width:] = []
                    cells.extend([""] * (len(header) - len(cells)))
                    for place, default in defaults.items():
                        cells[place] = cells[place].strip() or default
                yield number, cells

    return Table(first.name, header, rows, key=key)


def _read_file(files: Files, descriptor: str, section: Element, location: str) -> Table:
    """With the file's own header, if it has one."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(descriptor), location))
    entry = files.locate(path)
    if entry is None or entry.startswith("/"):
        raise DatasetError("invalid_manifest", f"{files.name} lacks {location}, which it lists")
    file = TableFile.among(files, entry)
    text = partial(lines, file, encoding=section.get("encoding", "utf-8"))
    first_line = next(text())
    usual = "\t" if "\t" in first_line else ","
    separator = section.get("fieldsTerminatedBy", usual).replace("\\t", "\t")
    quote = section.get("fieldsEnclosedBy")
    if quote is None:
        quote = quotation_mark(first_line)
    if len(separator) != 1 or len(quote or "") > 1:
        raise ValueError("a separator is not one character")
    header_lines = int(section.get("ignoreHeaderLines") or 0)

    def rows(progress: Progress | None = None) -> Iterator[Row]:
        return delimited(file.name, text(progress), separator, quote)

    header: list[str] = []
    for _, cells in takewhile(lambda row: row[0] <= header_lines, rows()):
        header = tidied(cells)
    return Table(file.name, header, lambda to: (row for row in rows(to) if row[0] > header_lines))
