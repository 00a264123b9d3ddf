"""The order in which each species' photos are taken. It is kept on disk, so memory stays flat."""

import math
import pickle
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from leafset.errors import DatasetError, OptionError
from leafset.fetching.criteria import Criteria
from leafset.fetching.photos import Photo, at_size, fingerprint
from leafset.observations.coordinates import Axis, read_degrees
from leafset.observations.dates import is_day_first, read_date
from leafset.observations.licences import parse_licence
from leafset.observations.observation import read_uncertainty, stated

# A site is about a kilometre across. A district is the cell within which iNaturalist hides a place.
_SITE_DEGREES = 0.01
_DISTRICT_DEGREES = 0.2
_SITE_METRES = 1000
_MOST_DATES = 20_000
_EXTRA_SPARES = 20
_UNLIMITED = 2**31

_TABLES = """
    CREATE TABLE photos (lot, species, record, observer, site, district, resizable, fields);
    CREATE TABLE held (lot INTEGER PRIMARY KEY);
    CREATE TABLE claims (lot, species, record, is_held);
    CREATE TABLE disputed (lot INTEGER PRIMARY KEY);
    CREATE TABLE renamed (old INTEGER PRIMARY KEY, new);
    CREATE TABLE queue (species, turn, photo, resizable, observer, PRIMARY KEY (species, turn))
        WITHOUT ROWID;
"""
# A record that was named anew since an earlier fetch does not dispute its own photo.
_DISPUTES = """
    INSERT INTO disputed SELECT lot FROM claims GROUP BY lot
    HAVING count(DISTINCT CASE WHEN NOT is_held THEN species END) > 1
        OR (min(species) != max(species) AND min(record) NOT IN ('', max(record)))
"""
_RENAME = """
    UPDATE {} SET species = (SELECT new FROM renamed WHERE old = species)
    WHERE species IN (SELECT old FROM renamed)
"""
# Each step numbers the photos that have something in common, and the next prefers low numbers.
# `lot` breaks ties, so that neither the rows' order nor the limit changes the outcome.
_ORDER = """
    INSERT INTO queue
    WITH once AS (SELECT min(rowid) AS photo, lot, species, record, observer, site, district,
        resizable FROM photos GROUP BY lot),
    by_record AS (SELECT *, row_number() OVER (
        PARTITION BY species, record ORDER BY photo) AS of_record FROM once),
    by_site AS (SELECT *, row_number() OVER (
        PARTITION BY species, observer, site ORDER BY of_record, lot) AS of_site FROM by_record),
    by_district AS (SELECT *, row_number() OVER (
        PARTITION BY species, district ORDER BY of_record, of_site, lot) AS of_district
        FROM by_site),
    by_observer AS (SELECT *, row_number() OVER (
        PARTITION BY species, observer ORDER BY of_record, of_site, of_district, lot) AS of_observer
        FROM by_district)
    SELECT species, row_number() OVER (
        PARTITION BY species ORDER BY of_record, of_site, of_observer, of_district, lot
    ), photo, resizable, observer FROM by_observer WHERE lot NOT IN held
"""


Renamer = Callable[[list[str]], Mapping[str, str]]
"""From a source's species to the names that some of them are to be fetched under."""


class Held(NamedTuple):
    """A photo that was fetched before."""

    label: str
    address: str
    record: str = ""


@dataclass
class Share:
    """One species' part of a plan."""

    number: int
    name: str
    held: int = 0
    """Photos that the folder has already."""
    available: int = 0
    """Further photos that meet the criteria."""
    wanted: int = 0
    observers: int = 0
    """Of the wanted photos."""
    resizable: int = 0
    """The wanted photos that their host offers in several sizes."""


class Plan:
    def __init__(self, database: sqlite3.Connection, criteria: Criteria) -> None:
        self._database = database
        self._criteria = criteria
        self._shares: dict[str, Share] = {}
        self._numbers: dict[str, int] = {}
        self._renamed: dict[str, str] = {}
        self._dates: set[str] = set()
        self._day_first: bool | None = None
        self.left_out: Counter[str] = Counter()
        """By the keys of `criteria.REASONS`."""

    @property
    def shares(self) -> Mapping[str, Share]:
        """By the species' key. A species is here even if none of its photos can be used."""
        return self._shares

    @property
    def wanted(self) -> int:
        return sum(share.wanted for share in self._shares.values())

    def photo(self, share: Share, turn: int) -> Photo | None:
        """Turns count from 1. Those after `share.wanted` are spares, for links that are dead."""
        if turn > min(share.available, 3 * self._limit(share) + _EXTRA_SPARES):
            return None
        (fields,) = self._database.execute(
            "SELECT fields FROM queue JOIN photos ON photos.rowid = photo "
            "WHERE queue.species = ? AND turn = ?",
            (share.number, turn),
        ).fetchone()
        photo = _standardised(Photo(*pickle.loads(fields)), self._day_first)
        return photo._replace(species=self.label(photo.species))

    def label(self, name: str) -> str:
        """What a name of the source is fetched under."""
        return self._renamed.get(self._criteria.taxon(name).key, name)

    def is_disputed(self, address: str) -> bool:
        """Whether records of different species share the photo."""
        found = self._database.execute(
            "SELECT 1 FROM disputed WHERE lot = ?", [fingerprint(address)]
        )
        return found.fetchone() is not None

    def choose(
        self, photos: Iterable[Photo], held: Iterable[Held], renamer: Renamer | None
    ) -> None:
        execute = self._database.execute
        self._database.executescript(_TABLES)
        insert = "INSERT INTO photos VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.executemany(insert, self._usable(photos))
        self._day_first = is_day_first(self._dates)
        if renamer:
            self._rename(renamer([share.name for share in self._shares.values()]))
        for label, address, record in held:
            self._share(label).held += 1
            execute("INSERT OR IGNORE INTO held VALUES (?)", (lot := fingerprint(address),))
            self._claim(lot, label, record, is_held=True)
        execute(_DISPUTES)
        dropped = execute("DELETE FROM photos WHERE lot IN disputed")
        self.left_out["conflicting_duplicates"] = dropped.rowcount
        execute(_ORDER)
        repeats = execute("SELECT count(*) - count(DISTINCT lot) FROM photos")
        (self.left_out["repeated"],) = repeats.fetchone()
        for share in self._shares.values():
            self._count(share)
        self.left_out = +self.left_out

    def _usable(self, photos: Iterable[Photo]) -> Iterator[tuple[int | str | bytes, ...]]:
        for photo in photos:
            lot = fingerprint(photo.image_url)
            # A record that is not fetched itself still casts doubt on another's name for its photo.
            if photo.image_url and not photo.fault:
                self._claim(lot, photo.species, photo.plant_id, is_held=False)
            if objection := self._criteria.objection(photo):
                self.left_out[objection] += 1
                if objection in ("not_research_grade", "no_image", "not_http", "licence"):
                    self._share(photo.species)
                continue
            if photo.date[4:5] != "-" and len(self._dates) < _MOST_DATES:
                self._dates.add(photo.date)
            yield (
                *(lot, self._share(photo.species).number, photo.plant_id or lot),
                *(photo.observer.casefold(), *_cells(photo)),
                *(at_size(photo.image_url, "medium") is not None, pickle.dumps(tuple(photo))),
            )

    def _claim(self, lot: int, label: str, record: str, *, is_held: bool) -> None:
        if not (taxon := self._criteria.taxon(label)).objection:
            claim = lot, self._number(taxon.key), record, is_held
            self._database.execute("INSERT INTO claims VALUES (?, ?, ?, ?)", claim)

    def _rename(self, names: Mapping[str, str]) -> None:
        for old, new in names.items():
            key = self._criteria.taxon(old).key
            self._renamed[key] = new
            self._shares.pop(key, None)
            numbers = self._number(key), self._share(new).number
            self._database.execute("INSERT OR IGNORE INTO renamed VALUES (?, ?)", numbers)
        for table in ("photos", "claims") if names else ():
            self._database.execute(_RENAME.format(table))

    def _number(self, key: str) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def _share(self, label: str) -> Share:
        taxon = self._criteria.taxon(label)
        if (share := self._shares.get(taxon.key)) is None:
            share = self._shares[taxon.key] = Share(self._number(taxon.key), taxon.name)
        return share

    def _limit(self, share: Share) -> int:
        """Photos without a name are of no one species."""
        return self._criteria.max_per_species if share.name else _UNLIMITED

    def _count(self, share: Share) -> None:
        (share.available,) = self._database.execute(
            "SELECT count(*) FROM queue WHERE species = ?", (share.number,)
        ).fetchone()
        share.wanted = max(0, min(share.available, self._limit(share) - share.held))
        share.observers, share.resizable = self._database.execute(
            "SELECT count(DISTINCT nullif(observer, '')), coalesce(sum(resizable), 0) FROM queue "
            "WHERE species = ? AND turn <= ?",
            (share.number, share.wanted),
        ).fetchone()
        self.left_out["over_limit"] += share.available - share.wanted


@contextmanager
def planned(
    photos: Iterable[Photo],
    criteria: Criteria,
    held: Iterable[Held] = (),
    renamer: Renamer | None = None,
) -> Iterator[Plan]:
    with scratch_database() as database:
        plan = Plan(database, criteria)
        plan.choose(photos, held, renamer)
        yield plan


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """In a temporary file, which the system removes however the process ends."""
    with closing(sqlite3.connect("")) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000")
        try:
            yield database
        except sqlite3.OperationalError as error:
            raise DatasetError(
                "no_scratch_space",
                f"cannot keep the plan in a temporary file ({error}); set TMPDIR to a folder with "
                "as much room as the export takes",
            ) from error


def _cells(photo: Photo) -> tuple[int, int]:
    """Numbers for the site and the district. All photos without a place share theirs."""
    north, east = _degrees(photo.latitude, "latitude"), _degrees(photo.longitude, "longitude")
    if not (abs(north) <= 90 and abs(east) <= 180):
        return -1, -1
    north, east = north + 90, east + 180
    district = int(north / _DISTRICT_DEGREES) * 100_000 + int(east / _DISTRICT_DEGREES)
    if _is_vague(photo.coordinate_uncertainty):
        return -2 - district, district
    return int(north / _SITE_DEGREES) * 100_000 + int(east / _SITE_DEGREES), district


def _degrees(text: str, axis: Axis) -> float:
    """NaN if it cannot be read. Nearly all are plain numbers, which are quick."""
    try:
        return float(text.replace(",", ".") or "nan")
    except ValueError:
        with suppress(OptionError):
            return read_degrees(text, axis)
    return math.nan


@lru_cache(maxsize=50_000)
def _is_vague(uncertainty: str) -> bool:
    with suppress(OptionError):
        return (read_uncertainty(uncertainty) or 0) > _SITE_METRES
    return False


def _standardised(photo: Photo, day_first: bool | None) -> Photo:
    """A value that cannot be read stays as it is, and training then says what is wrong with it."""

    def read(text: str, reader: Callable[[str], str | float | None]) -> str:
        try:
            value = reader(text) if stated(text) else None
        except OptionError:
            return text
        return f"{value:.10f}".rstrip("0").rstrip(".") if isinstance(value, float) else value or ""

    licence = parse_licence(photo.licence)
    return photo._replace(
        latitude=read(photo.latitude, lambda text: read_degrees(text, "latitude")),
        longitude=read(photo.longitude, lambda text: read_degrees(text, "longitude")),
        date=read(photo.date, lambda text: read_date(text, day_first)),
        coordinate_uncertainty=read(photo.coordinate_uncertainty, read_uncertainty),
        licence=licence.name if licence else photo.licence,
    )
