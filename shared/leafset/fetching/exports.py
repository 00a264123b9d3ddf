"""An iNaturalist export, a GBIF download or any table of addresses, as a stream of photos."""

import gzip
import pickle
import posixpath
import re
import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, cast

from leafset.errors import DatasetError
from leafset.fetching.columns import find_columns, known_columns, media_columns
from leafset.fetching.photos import Photo
from leafset.fetching.plan import scratch_database
from leafset.fetching.records import RecordReader, is_image, whole_number, with_medium
from leafset.files.archive import Archive
from leafset.files.entries import Files, is_litter, is_table
from leafset.files.folder import Folder
from leafset.files.limits import LABELLED_LIMITS, Limits
from leafset.tables.darwin_core import DESCRIPTOR, find_descriptor, read_archive_table
from leafset.tables.reader import KnownColumns, read_table
from leafset.tables.table import Progress, Table, TableFile
from leafset.wording import listed

_RECORD_STEMS = ("occurrence", "occurrences")
_MEDIA_STEMS = ("multimedia", "media", "images", "image")
_NOTE_STEMS = ("readme", "citations", "rights", "verbatim", "license", "licence")
_NO_LIMITS = Limits(*[sys.maxsize] * 5)
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


class Export:
    def __init__(
        self, records: Table, media: Table | None, chosen: Mapping[str, str], own_photos: bool
    ) -> None:
        self._records, self._media = records, media
        self._media_columns = media_columns(media) if media else {}
        self.name = Path(records.name).name
        self.columns = find_columns(
            records, chosen, has_media=media is not None, own_photos=own_photos
        )
        if not records.sample:
            raise DatasetError("invalid_manifest", f"{self.name} has a header but no rows")
        self._reader = RecordReader(self.name, self.columns)

    @property
    def other_columns(self) -> list[str]:
        return list(self._reader.other_columns)

    def photos(self, progress: Progress | None = None) -> Iterator[Photo]:
        """A record without a photo gives one without an address."""
        if self._media:
            yield from self._joined(self._media, progress)
        else:
            for _, cells in self._records.raw_rows(progress):
                yield from self._reader.photos(cells)

    def _joined(self, media: Table, progress: Progress | None) -> Iterator[Photo]:
        with scratch_database() as database:
            execute = database.execute
            execute("CREATE TABLE records (key TEXT PRIMARY KEY, fields BLOB)")
            execute("CREATE TABLE pictured (record INTEGER PRIMARY KEY)")
            for _, cells in self._records.raw_rows(progress):
                key = _key(self.name, cells, [self.columns.own["key"]])
                fields = pickle.dumps(tuple(self._reader.record(cells)))
                execute("INSERT OR IGNORE INTO records VALUES (?, ?)", (key or None, fields))
            at = self._media_columns
            for _, cells in media.raw_rows(progress):
                if not is_image(_first(cells, at["type"]), _first(cells, at["format"])):
                    continue
                key = _key(media.name, cells, at["key"])
                found = execute(
                    "SELECT rowid, fields FROM records WHERE key = ?", (key,)
                ).fetchone()
                if found is None:
                    yield Photo(fault="no_record")
                    continue
                execute("INSERT OR IGNORE INTO pictured VALUES (?)", found[:1])
                medium = (_first(cells, at[name]) for name in ("url", "licence", "credit"))
                yield with_medium(Photo(*pickle.loads(found[1])), *medium)
            for (fields,) in execute("SELECT fields FROM records WHERE rowid NOT IN pictured"):
                yield Photo(*pickle.loads(fields))


@contextmanager
def open_export(
    path: Path, chosen: Mapping[str, str] | None = None, *, own_photos: bool = False
) -> Iterator[Export]:
    """`path` is a table, a zip or a folder. `chosen` maps fields to headers."""
    if not path.exists():
        is_address = path.parts[0].lower() in ("http:", "https:")
        reason = "download it first, and give the file" if is_address else "there is no such file"
        raise DatasetError("missing_file", f"{path}: {reason}")
    known = partial(known_columns, chosen=chosen or {})
    with ExitStack() as stack:
        if path.is_dir():
            tables = _in_package(Folder(path, _NO_LIMITS), known)
        elif path.suffix.lower() == ".zip":
            archive = Archive(stack.enter_context(path.open("rb")), path.name, _NO_LIMITS)
            tables = _in_package(archive, known)
        else:
            tables = _with_partner(path, known)
        yield Export(*tables, chosen or {}, own_photos)


def _in_package(files: Files, known: KnownColumns) -> tuple[Table, Table | None]:
    """The table of records, and that of their media if there is one."""
    tables = [entry for entry in files.entries if is_table(entry)]
    # GBIF keeps the publishers' own tables in a folder below.
    top = min((entry.count("/") for entry in tables), default=0)
    tables = [entry for entry in tables if entry.count("/") == top]
    return _pair(files, find_descriptor(files), tables, known)


def _with_partner(path: Path, known: KnownColumns) -> tuple[Table, Table | None]:
    """One file of an unpacked Darwin Core Archive stands for all of it."""
    if path.suffix.lower() == ".gz":
        file = TableFile(path.name, path.stat().st_size, partial(_gunzipped, path))
        return read_table(file, known, LABELLED_LIMITS), None
    folder = Folder(path.parent, _NO_LIMITS)
    if _stem(path.name) not in (*_RECORD_STEMS, "multimedia") and path.name != DESCRIPTOR:
        return _open(folder, path.name, known), None
    names = [path.name, *sorted(each.name for each in path.parent.iterdir() if each.is_file())]
    tables = [name for name in names if is_table(name) and not is_litter(name)]
    if path.name == DESCRIPTOR:
        return _pair(folder, DESCRIPTOR, tables, known)
    if not _named(tables, _RECORD_STEMS):
        message = f"{path.name} names no species; keep occurrence.txt beside it"
        raise DatasetError("invalid_manifest", message)
    partners = _RECORD_STEMS if _stem(path.name) == "multimedia" else ["multimedia"]
    return _pair(folder, None, [path.name, *filter(None, [_named(tables, partners)])], known)


def _pair(
    files: Files, descriptor: str | None, tables: list[str], known: KnownColumns
) -> tuple[Table, Table | None]:
    """By the descriptor, and by their usual names where that is missing or says nothing."""
    records = None
    with suppress(DatasetError):
        records = read_archive_table(files, descriptor) if descriptor else None
    if records and records.media:
        return records, records.media[0]
    named = _named(tables, _RECORD_STEMS)
    media = _named(tables, _MEDIA_STEMS if named else ["multimedia"])
    others = [each for each in tables if _stem(each) not in _NOTE_STEMS and each != media]
    if not (records or named or others):
        raise DatasetError("invalid_manifest", f"{files.name} holds no table of records")
    if not (records or named) and len(others) > 1:
        message = f"{files.name} holds the tables {listed(others)}; give the one that you mean"
        raise DatasetError("several_manifests", message)
    records = records or _open(files, named or others[0], known)
    return records, _open(files, media, known) if media else None


def _open(files: Files, entry: str, known: KnownColumns) -> Table:
    file = replace(TableFile.among(files, entry), name=posixpath.basename(entry))
    return read_table(file, known, LABELLED_LIMITS)


@contextmanager
def _gunzipped(path: Path) -> Iterator[IO[bytes]]:
    try:
        with gzip.open(path) as file:
            yield cast(IO[bytes], file)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        message = f"{path.name} cannot be unpacked ({error}); download it again"
        raise DatasetError("invalid_archive", message) from error


def _named(tables: list[str], stems: Sequence[str]) -> str | None:
    return next((table for stem in stems for table in tables if _stem(table) == stem), None)


def _stem(entry: str) -> str:
    return posixpath.basename(entry).lower().partition(".")[0]


def _first(cells: Sequence[str], positions: Sequence[int]) -> str:
    for at in positions:
        if at < len(cells) and (value := cells[at].strip()):
            return value
    return ""


def _key(name: str, cells: Sequence[str], position: Sequence[int]) -> str:
    key = _first(cells, position)
    if _ROUNDED.fullmatch(key):
        raise DatasetError(
            "invalid_manifest",
            f"{name} has ids that a spreadsheet rounded, such as {key}, so photos cannot be "
            "joined to their records; give the download as it came",
        )
    return whole_number(key)
