"""From a record of iNaturalist, GBIF or the user's own list to its photos."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from operator import itemgetter

from leafset.datasets.lists.statuses import says_absent
from leafset.datasets.manifests.details import OBSCURED_METRES, is_obscured
from leafset.datasets.manifests.headers import MARK_FIELDS
from leafset.datasets.manifests.rows import ManifestRow
from leafset.errors import OptionError
from leafset.fetching.columns import Columns
from leafset.fetching.photos import (
    MANIFEST_FIELDS,
    NOT_STATED,
    Photo,
    is_unlicensed_at_inaturalist,
)
from leafset.files.entries import tidy_cell
from leafset.names.as_typed import split_doubt
from leafset.observations.coordinates import split_coordinates
from leafset.observations.licences import RESERVED
from leafset.observations.observation import read_uncertainty, stated
from leafset.tables.columns import header_key

_NOT_PLANTS = {
    *("animalia", "fungi", "protozoa", "chromista", "bacteria", "archaea", "viruses"),
    *("aves", "insecta", "mammalia", "reptilia", "amphibia", "mollusca", "arachnida"),
    "actinopterygii",
}
# What a search of GBIF leaves out as well, by a record's basis in small letters alone.
_NOT_SEEN_GROWING = {
    **dict.fromkeys(("fossil", "fossilspecimen"), "fossil"),
    **dict.fromkeys(("materialsample", "materialcitation", "literature"), "other_basis"),
    "machineobservation": "other_basis",
}
_NEXT_ADDRESS = re.compile(r"\s*\|\s*|[\s;,]+(?=https?://)")
_NAME_FIELDS = ("genus", "epithet", "infraspecific", "rank")
_NOT_IMAGES = re.compile(r"sound|moving|interactive|^(audio|video)/|^text$", re.IGNORECASE)
_MOST_LABELS = 200_000
# The position of the empty cell that is added to each row, and stands for any missing column.
_ABSENT = -1
_REPEATING = (
    *("observer", "photographer", "credit", "licence", "grade", "source", "basis", "organ"),
    *("kingdom", "family", "common_name", "taxon_id", "gbif_id", "year", "month", "day"),
    *("coordinates", "coordinate_uncertainty", "accuracy", "coordinates_obscured", "geoprivacy"),
    *("taxon_geoprivacy", "status", "individuals"),
)
_UNIQUE = ("id", "url", "record_url", "latitude", "longitude", "date", "country")


class RecordReader:
    """Reads the rows of one table. It may have millions, so what repeats is worked out once."""

    def __init__(self, name: str, columns: Columns) -> None:
        self._name = name
        self._layout = layout = columns.layout
        self._origin, self._is_table = columns.origin, columns.is_table
        is_own_work = columns.origin == "own" and "licence" not in layout.fields
        self._unstated = "" if is_own_work else NOT_STATED
        self._has_gbif_ids = columns.origin == "gbif" and layout.ids[:1] == (columns.own["key"],)
        self.other_columns = _other_columns(columns)
        positions = {**layout.fields, **columns.own, "id": next(iter(layout.ids), _ABSENT)}
        self._repeating = itemgetter(*(positions.get(name, _ABSENT) for name in _REPEATING))
        self._unique = itemgetter(*(positions.get(name, _ABSENT) for name in _UNIQUE))
        named = (layout.fields[name] for name in _NAME_FIELDS if name in layout.fields)
        self._name_positions = [*layout.names, *named]
        self._names = itemgetter(*self._name_positions, _ABSENT, _ABSENT)
        self._label = lru_cache(_MOST_LABELS)(self._read_label)

    def photos(self, cells: list[str]) -> Iterator[Photo]:
        """Of a row that has its own addresses. One without any gives a photo without one."""
        record = self.record(cells)
        addresses = record.image_url
        is_several = "|" in addresses or addresses.count("://") > 1
        for address in filter(None, _NEXT_ADDRESS.split(addresses)) if is_several else [addresses]:
            photo = record._replace(image_url=address) if is_several else record
            # The export's licence is the observation's, and the photo may be more guarded.
            if self._origin in ("inaturalist", "unknown") and is_unlicensed_at_inaturalist(address):
                photo = photo._replace(licence=RESERVED)
            yield photo

    def record(self, cells: list[str]) -> Photo:
        if len(cells) > self._layout.width and any(map(str.strip, cells[self._layout.width :])):
            return Photo(fault="invalid_row")
        cells = cells + [""] * max(1, len(self._layout.header) + 1 - len(cells))
        value = dict(zip(_REPEATING, map(_value, self._repeating(cells)), strict=True))
        key, address, record_url, latitude, longitude, date, country = map(
            str.strip, self._unique(cells)
        )
        if not self._is_table:
            key = whole_number(key)
        if not key.isdigit():
            key = next(iter(self._row(cells, self._layout.ids).ids), "")
        if value["coordinates"]:
            with suppress(OptionError):
                latitude, longitude = split_coordinates(value["coordinates"])
        uncertainty = value["coordinate_uncertainty"] or value["accuracy"]
        if _is_hidden(
            value["coordinates_obscured"], value["geoprivacy"], value["taxon_geoprivacy"]
        ):
            uncertainty = _blurred(uncertainty)
        if value["year"] and not date:
            parts = (whole_number(value[part]) for part in ("year", "month", "day"))
            date = "-".join(takewhile(bool, parts))
        observer = value["observer"] or value["photographer"]
        source = value["source"] or self._name
        if self._origin == "inaturalist":
            key, source = key and f"inaturalist:{key}", "iNaturalist"
        photo = Photo(
            species=self._label(self._names(cells)),
            plant_id=key,
            observer=observer,
            latitude=latitude,
            longitude=longitude,
            date=date,
            coordinate_uncertainty=uncertainty,
            licence=value["licence"] or self._unstated,
            credit=value["credit"] or observer,
            family=value["family"],
            common_name=value["common_name"],
            taxon_id=whole_number(value["taxon_id"]),
            gbif_id=whole_number(value["gbif_id"]),
            organ=value["organ"] or organ_of(value["basis"]),
            source=source,
            record_url=record_url,
            image_url=address if "://" in address else _value(address),
            grade=value["grade"],
            country=country,
            fault=fault_of(
                value["kingdom"],
                cells[self._layout.fields.get("qualifier", _ABSENT)],
                value["basis"],
                value["status"],
                value["individuals"],
            ),
            other_columns=tuple(
                (name, tidy_cell(cells[at])) for name, at in self.other_columns.items()
            ),
        )
        if self._has_gbif_ids and key.isdigit():
            return of_gbif(photo, key, value["source"])
        return photo

    def _read_label(self, names: tuple[str, ...]) -> str:
        cells = dict(zip(self._name_positions, names, strict=False))
        return self._row(cells, self._name_positions).label or ""

    def _row(self, cells: Sequence[str] | Mapping[int, str], wanted: Iterable[int]) -> ManifestRow:
        """With only the wanted cells, as tidying all of them would take most of the time."""
        tidied = [""] * len(self._layout.header)
        for at in wanted:
            tidied[at] = tidy_cell(cells[at])
        return ManifestRow(None, tuple(tidied), self._layout)


def of_gbif(record: Photo, key: str, dataset: str) -> Photo:
    # The publisher's own id of the taxon means nothing beside other publishers'.
    return record._replace(
        plant_id=f"gbif:{key}",
        taxon_id="",
        source=f"{dataset}, through GBIF" if dataset else "GBIF",
        record_url=f"https://www.gbif.org/occurrence/{key}",
    )


def with_medium(record: Photo, address: str, licence: str, credit: str) -> Photo:
    """A photo has a licence of its own: that of a record in GBIF covers only the record."""
    return record._replace(
        image_url=address,
        licence=licence or NOT_STATED,
        credit=credit or record.credit,
        observer=record.observer or credit,
    )


@lru_cache(maxsize=64)
def is_image(kind: str, media_format: str) -> bool:
    return not (_NOT_IMAGES.search(kind) or _NOT_IMAGES.search(media_format))


def whole_number(text: str) -> str:
    """pandas writes 5.0 in a column that has a gap."""
    return text.removesuffix(".0")


def organ_of(basis_of_record: str) -> str:
    return "sheet" if basis_of_record.lower().startswith("preserved") else ""


@lru_cache(maxsize=1024)
def fault_of(kingdom: str, qualifier: str, basis: str, status: str, individuals: str) -> str:
    """The terms may be spelled as GBIF does, as Darwin Core does, or as addresses."""
    if kingdom.lower() in _NOT_PLANTS:
        return "not_a_plant"
    if says_absent(status.rpartition("/")[2]) or (not status and whole_number(individuals) == "0"):
        return "absent"
    if fault := _NOT_SEEN_GROWING.get(header_key(basis.rpartition("/")[2])):
        return fault
    return "doubtful_name" if qualifier and split_doubt(qualifier)[1] else ""


@lru_cache(maxsize=100_000)
def _value(cell: str) -> str:
    return stated(tidy_cell(cell)) or ""


@lru_cache(maxsize=64)
def _is_hidden(*marks: str) -> bool:
    return any(map(is_obscured, marks))


def _blurred(uncertainty: str) -> str:
    """An export may give the accuracy of the true place beside the obscured one."""
    with suppress(OptionError):
        return str(max(read_uncertainty(uncertainty) or 0, OBSCURED_METRES))
    return str(OBSCURED_METRES)


def _other_columns(columns: Columns) -> dict[str, int]:
    """A plain table keeps its other columns. A known export's may hold private places."""
    if not columns.is_table:
        return {}
    layout = columns.layout
    ours = set(map(header_key, ("path", *MANIFEST_FIELDS)))
    kept = {name: at for name, at in layout.passthrough.items() if at not in columns.used}
    kept = {
        name: at
        for name, at in kept.items()
        if (key := header_key(name)) not in ours and not key.startswith("private")
    }
    unread = ("view", "photographer", "authorship", *MARK_FIELDS)
    return kept | {name: layout.fields[name] for name in unread if name in layout.fields}
