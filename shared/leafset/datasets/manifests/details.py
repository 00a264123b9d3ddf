"""Where, when and by whom each row's image was taken, and what it shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from leafset.datasets.manifests.rows import ManifestRow
from leafset.errors import OptionError
from leafset.observations.coordinates import split_coordinates
from leafset.observations.dates import is_day_first, read_date
from leafset.observations.observation import (
    NO_OBSERVATION,
    Observation,
    Organ,
    parse_organ,
    read_observer,
    read_place,
    read_uncertainty,
    stated,
)
from leafset.results.result import Notice
from leafset.wording import counted

# iNaturalist moves a hidden place within a cell of 0.2 degrees, which is about this far across.
OBSCURED_METRES = 28_000.0
_OBSCURED = {"true", "t", "1", "yes", "y", "vrai", "wahr", "verdadero", "obscured", "private"}
_OBSERVATION_FIELDS = {"latitude", "longitude", "coordinates", "date", "year", "observer"}

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Details:
    """One observation and one organ for each row. What cannot be read is left out, and told."""

    observations: list[Observation]
    organs: list[Organ | None]
    notices: list[Notice]


def read_details(name: str, rows: Sequence[ManifestRow]) -> Details:
    faults = _Faults()
    fields = rows[0].layout.fields
    organs: list[Organ | None] = [None] * len(rows)
    observations = [NO_OBSERVATION] * len(rows)
    if "organ" in fields:
        organs = faults.column("organ", rows, ["organ"], parse_organ)
    if not _OBSERVATION_FIELDS.isdisjoint(fields):
        observations = _observations(rows, faults)
    return Details(observations, organs, faults.notices(name))


def _observations(rows: Sequence[ManifestRow], faults: "_Faults") -> list[Observation]:
    day_first = is_day_first(filter(None, (row.field("date") for row in rows)))

    def date(whole: str | None, *parts: str | None) -> str | None:
        if text := stated(whole):
            return read_date(text, day_first)
        # pandas writes 5.0 in a column that has a gap.
        year, month, day = ((stated(part) or "").removesuffix(".0") for part in parts)
        if year and len(year) != 4:
            raise OptionError("invalid_date", f"the year {year[:20]!r} needs four digits")
        return read_date(f"{year} {month} {month and day}") if year else None

    place_fields = ["latitude", "longitude", "coordinates", "coordinates_obscured"]
    columns = zip(
        faults.column("place", rows, place_fields, _place),
        faults.column("date", rows, ["date", "year", "month", "day"], date),
        faults.column("observer", rows, ["observer"], read_observer),
        faults.column("uncertainty", rows, ["coordinate_uncertainty"], read_uncertainty),
        strict=True,
    )
    observations = []
    for row, (place, day, observer, metres) in zip(rows, columns, strict=True):
        if is_obscured(row.field("coordinates_obscured")):
            # An export may give the accuracy of the true place beside the obscured one.
            metres = max(metres or 0, OBSCURED_METRES)
        latitude, longitude = place or (None, None)
        observations.append(Observation(latitude, longitude, day, observer, place and metres))
    return observations


def _place(
    latitude: str | None, longitude: str | None, both: str | None, obscured: str | None
) -> tuple[float, float] | None:
    if text := stated(both):
        # Only the columns of latitude and longitude are known to be the blurred ones.
        return None if is_obscured(obscured) else read_place(*split_coordinates(text))
    return read_place(latitude, longitude)


def is_obscured(mark: str | None) -> bool:
    """As iNaturalist writes it, or Excel in another language."""
    return mark is not None and mark.lower() in _OBSCURED


class _Faults:
    """For each subject, the rows that could not be read, with their reasons."""

    def __init__(self) -> None:
        self._rows: dict[str, list[tuple[int | None, str]]] = {}

    def column(
        self,
        subject: str,
        rows: Sequence[ManifestRow],
        fields: Sequence[str],
        read: Callable[..., _Value | None],
    ) -> list[_Value | None]:
        """Most cells repeat down their column, and each is read once."""
        readings: dict[tuple[str | None, ...], tuple[_Value | None, str]] = {}
        values = []
        for row in rows:
            cells = tuple(map(row.field, fields))
            if cells not in readings:
                try:
                    readings[cells] = read(*cells), ""
                except OptionError as error:
                    readings[cells] = None, error.message
            value, reason = readings[cells]
            values.append(value)
            if reason:
                self._rows.setdefault(subject, []).append((row.number, reason))
        return values

    def notices(self, name: str) -> list[Notice]:
        return [
            Notice(
                f"unreadable_{subject}",
                f"the {subject} is not used in {counted(len(rows), 'row')} of {name}. "
                f"Row {rows[0][0]}: {rows[0][1]}",
            )
            for subject, rows in self._rows.items()
        ]
