"""A list's tables, from a plain file or from the zip that its publisher offers."""

import gzip
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, BinaryIO, cast

from leafset.datasets.lists.columns import known_columns
from leafset.errors import DatasetError
from leafset.files.archive import ZIP_ERRORS, Archive
from leafset.files.entries import is_table
from leafset.files.limits import LABELLED_LIMITS, Limits, check_manifest_size, too_many_rows
from leafset.tables.columns import Header, header_key
from leafset.tables.darwin_core import find_descriptor, read_archive_table, read_extensions
from leafset.tables.reader import is_text, read_table
from leafset.tables.table import Progress, Row, Table, TableFile
from leafset.tables.text import opened

_GZIP = b"\x1f\x8b"
_TABLES_COMPARED = 10
# iNaturalist has a file for each language.
_MOST_EXTENSIONS = 2000
_COMMON_NAMES, _DISTRIBUTION = re.compile("vern(acular|v?\\d|$)"), re.compile("distribution")
_USAGE_COLUMNS = ("ID", "taxonID", "status", "namePhrase")
_NAME_COLUMNS = ("scientificName", "authorship", "rank", "code")


@dataclass(frozen=True)
class Package:
    names: Table
    text: TableFile | None = None
    """The same table, if it is plain text, which may have no header."""
    common_names: tuple[Table, ...] = ()
    distributions: tuple[Table, ...] = ()


@contextmanager
def open_package(file: TableFile, limits: Limits) -> Iterator[Package]:
    """Text, a workbook, a Darwin Core Archive, a Catalogue of Life package, or a zip of tables."""
    check_manifest_size(file.name, file.size, limits)
    with opened(file) as stream:
        archive, start = None, stream.read(4)
        if start.startswith(_GZIP):
            file = _unpacked(file, limits)
        elif not is_text(start):
            # A workbook is a zip too, and its reader has the better message for a damaged one.
            with suppress(DatasetError):
                entries = LABELLED_LIMITS.max_entries
                archive = Archive(
                    cast(BinaryIO, stream), file.name, replace(limits, max_entries=entries)
                )
        if archive and (descriptor := find_descriptor(archive)):
            yield _darwin_core(archive, descriptor)
        elif archive and any(map(is_table, archive.entries)):
            yield _zipped(archive, limits)
        else:
            yield _plain(file, limits)


def _unpacked(file: TableFile, limits: Limits) -> TableFile:
    @contextmanager
    def open_text() -> Iterator[IO[bytes]]:
        with file.open() as stream, gzip.open(stream) as text:
            yield cast(IO[bytes], text)

    try:
        with open_text() as text:
            # The size that it declares may be false.
            size = text.seek(limits.max_manifest_bytes + 1)
    except (*ZIP_ERRORS, gzip.BadGzipFile) as error:
        message = f"{file.name} is damaged, or was cut short; download it again"
        raise DatasetError("invalid_archive", message) from error
    check_manifest_size(file.name, size, limits)
    return TableFile(file.name, size, open_text)


def _plain(file: TableFile, limits: Limits) -> Package:
    with opened(file) as stream:
        text = file if is_text(stream.read(4)) else None
    # Only a workbook is held whole.
    most = min(limits.max_entries, LABELLED_LIMITS.max_entries)
    held = Limits(most, advice="save it as CSV" if most < limits.max_entries else limits.advice)
    return Package(read_table(file, known_columns, held, may_lack_header=True), text)


def _darwin_core(archive: Archive, descriptor: str) -> Package:
    names = read_archive_table(archive, descriptor, ("Taxon", "Occurrence"))
    common_names, distributions = (
        tuple(islice(read_extensions(archive, descriptor, [row_type]), _MOST_EXTENSIONS))
        for row_type in ("VernacularName", "Distribution")
    )
    return Package(names, None, common_names or _named(archive, _COMMON_NAMES), distributions)


def _zipped(archive: Archive, limits: Limits) -> Package:
    entries = {_stem(entry): entry for entry in archive.entries if is_table(entry)}
    if {"name", "taxon"} <= entries.keys() and "nameusage" not in entries:
        parts = (entries[stem] for stem in ("name", "taxon", "synonym") if stem in entries)
        names, *usages = (_plain(TableFile.among(archive, part), limits).names for part in parts)
        package = Package(_name_usages(names, usages, limits))
    else:
        package = _best_table(archive, limits)
    common_names, distributions = (_named(archive, each) for each in (_COMMON_NAMES, _DISTRIBUTION))
    return replace(package, common_names=common_names, distributions=distributions)


def _best_table(archive: Archive, limits: Limits) -> Package:
    """Publishers pack notes, codes and changes beside the names."""

    def promise(entry: str) -> tuple[bool, int]:
        stem = _stem(entry)
        return not (_COMMON_NAMES.search(stem) or _DISTRIBUTION.search(stem)), archive.size(entry)

    entries = sorted(filter(is_table, archive.entries), key=promise, reverse=True)
    found = [_plain(TableFile.among(archive, entries[0]), limits)]
    for entry in entries[1:_TABLES_COMPARED]:
        with suppress(DatasetError):
            if promise(entry)[0]:
                found.append(_plain(TableFile.among(archive, entry), limits))
    return max(found, key=lambda package: known_columns(package.names.header))


def _named(archive: Archive, kind: re.Pattern[str]) -> tuple[Table, ...]:
    entries = [entry for entry in archive.entries if is_table(entry) and kind.search(_stem(entry))]
    tables = []
    for entry in entries[:_MOST_EXTENSIONS]:
        with suppress(DatasetError):
            tables.append(_plain(TableFile.among(archive, entry), archive.limits).names)
    return tuple(tables)


def _name_usages(names: Table, usages: Sequence[Table], limits: Limits) -> Table:
    """The Catalogue of Life's Name, Taxon and Synonym tables, joined as its NameUsage is."""

    def rows(_: Progress | None) -> Iterator[Row]:
        by_name = defaultdict(list)
        for table, usual in zip(usages, ("accepted", "synonym"), strict=False):
            for count, (_number, cells) in enumerate(_picked(table, ("nameID", *_USAGE_COLUMNS))):
                if count == limits.max_entries:
                    raise too_many_rows(table.name, limits)
                name_id, own_id, accepted_id, status, phrase = cells
                by_name[name_id].append((own_id, accepted_id, status or usual, phrase))
        for number, (name_id, *name) in _picked(names, ("ID", *_NAME_COLUMNS)):
            yield from ((number, [*usage, *name]) for usage in by_name.pop(name_id, ()))

    return Table(names.name, ["ID", "parentID", *_USAGE_COLUMNS[2:], *_NAME_COLUMNS], rows)


def _picked(table: Table, columns: Sequence[str]) -> Iterator[Row]:
    positions = Header(table.header).positions
    places = [positions.get(header_key(column)) for column in columns]
    for number, cells in table.raw_rows(None):
        yield number, ["" if at is None or at >= len(cells) else cells[at] for at in places]


def _stem(entry: str) -> str:
    return header_key(posixpath.splitext(posixpath.basename(entry))[0])
