"""An iNaturalist export, a GBIF download or any table of addresses, as a stream of photos."""

import pickle
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from leafset.errors import DatasetError
from leafset.fetching.columns import find_columns, known_columns, media_columns
from leafset.fetching.photos import Photo
from leafset.fetching.plan import scratch_database
from leafset.fetching.records import RecordReader, is_image, whole_number, with_medium
from leafset.fetching.streams import (
    StreamedTable,
    TableFile,
    open_table,
    plain_file,
    tables_in_folder,
    tables_in_zip,
)
from leafset.tables.darwin_core import DESCRIPTOR
from leafset.tables.reader import Progress
from leafset.wording import listed

_RECORD_STEMS = ("occurrence", "occurrences")
_MEDIA_STEMS = ("multimedia", "media", "images", "image")
_NOTE_STEMS = ("readme", "citations", "rights", "verbatim", "license", "licence")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


class Export:
    def __init__(
        self, records: TableFile, media: TableFile | None, chosen: Mapping[str, str]
    ) -> None:
        """Reads the headers. Raises DatasetError."""
        known = partial(known_columns, chosen=chosen)
        self._records = open_table(records, known)
        self._media = media and open_table(media, known)
        self._media_columns = media_columns(self._media) if self._media else {}
        self.name = records.name
        self.columns = find_columns(self._records, chosen, has_media=media is not None)
        if not self._records.sample:
            raise DatasetError("invalid_manifest", f"{self.name} has a header but no rows")
        self._reader = RecordReader(self.name, self.columns)

    @property
    def other_columns(self) -> list[str]:
        return list(self._reader.other_columns)

    def photos(self, progress: Progress = lambda *_: None) -> Iterator[Photo]:
        """A record without a photo gives one without an address."""
        if self._media:
            yield from self._joined(self._media, progress)
        else:
            for cells in self._records.rows(progress):
                yield from self._reader.photos(cells)

    def _joined(self, media: StreamedTable, progress: Progress) -> Iterator[Photo]:
        with scratch_database() as database:
            execute = database.execute
            execute("CREATE TABLE records (key TEXT PRIMARY KEY, fields BLOB)")
            execute("CREATE TABLE pictured (record INTEGER PRIMARY KEY)")
            for cells in self._records.rows(progress):
                key = _key(self.name, cells, [self.columns.own["key"]])
                fields = pickle.dumps(tuple(self._reader.record(cells)))
                execute("INSERT OR IGNORE INTO records VALUES (?, ?)", (key or None, fields))
            at = self._media_columns
            for cells in media.rows(progress):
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
def open_export(path: Path, chosen: Mapping[str, str] | None = None) -> Iterator[Export]:
    """`path` is a table, a zip or a folder. `chosen` maps fields to headers."""
    if not path.exists():
        is_address = path.parts[0].lower() in ("http:", "https:")
        reason = "download it first, and give the file" if is_address else "there is no such file"
        raise DatasetError("missing_file", f"{path}: {reason}")
    given = None if path.is_dir() else plain_file(path)
    with ExitStack() as stack:
        if given is None:
            records, media = _pair(str(path), tables_in_folder(path))
        elif path.suffix.lower() == ".zip":
            records, media = _pair(str(path), tables_in_zip(path, stack))
        elif given.stem in (*_RECORD_STEMS, "multimedia") or path.name == DESCRIPTOR:
            records, media = _with_partner(given, tables_in_folder(path.parent))
        else:
            records, media = given, None
        yield Export(records, media, chosen or {})


def _pair(place: str, tables: list[TableFile]) -> tuple[TableFile, TableFile | None]:
    """The table of records, and that of their media if there is one."""
    if records := _named(tables, _RECORD_STEMS):
        return records, _named(tables, _MEDIA_STEMS)
    media = _named(tables, ["multimedia"])
    others = [table for table in tables if table.stem not in _NOTE_STEMS and table is not media]
    if len(others) > 1:
        names = listed([table.name for table in others])
        message = f"{place} holds the tables {names}; give the one that you mean"
        raise DatasetError("several_manifests", message)
    if not others:
        raise DatasetError("invalid_manifest", f"{place} holds no table of records")
    return others[0], media


def _with_partner(given: TableFile, beside: list[TableFile]) -> tuple[TableFile, TableFile | None]:
    """One file of an unpacked Darwin Core Archive stands for all of it."""
    if given.stem in _RECORD_STEMS:
        return given, _named(beside, ["multimedia"])
    if (records := _named(beside, _RECORD_STEMS)) is None:
        raise DatasetError(
            "invalid_manifest", f"{given.name} names no species; keep occurrence.txt beside it"
        )
    return records, _named(beside, _MEDIA_STEMS) if given.name == DESCRIPTOR else given


def _named(tables: list[TableFile], stems: Sequence[str]) -> TableFile | None:
    return next((table for stem in stems for table in tables if table.stem == stem), None)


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
