"""A plant's place, date and observer as Darwin Core terms."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.datasets.manifests.rows import ManifestRow
from leafset.errors import OptionError
from leafset.exports.columns import exact
from leafset.exports.darwin_core.identifications import Record
from leafset.observations.dates import read_date
from leafset.observations.observation import Observation, stated

_PLACE_TERMS = ("decimalLatitude", "decimalLongitude", "coordinateUncertaintyInMeters")
TERMS = (*_PLACE_TERMS, "eventDate", "recordedBy")


def terms(observation: Observation, row: ManifestRow, users: Record, with_place: bool) -> Record:
    """What the user's own terms lack, what was corrected since, and the place as plain numbers."""
    texts = {
        "eventDate": (observation.date, _cells(row, "date", _dates)),
        "recordedBy": (observation.observer, _cells(row, "observer", lambda text: [stated(text)])),
    }
    record = {
        term: text
        for term, (text, given) in texts.items()
        if text and (term not in users or (given and text not in given))
    }
    if with_place:
        numbers = (observation.latitude, observation.longitude, observation.uncertainty)
        record |= {
            term: f"{exact(number):f}"
            for term, number in zip(_PLACE_TERMS, numbers, strict=True)
            if number is not None and not _says(users.get(term, ""), number)
        }
    return record


def _cells(
    row: ManifestRow, field: str, read: Callable[[str], Iterable[str | None]]
) -> set[str | None]:
    """Every reading of that field, in any of the plant's rows."""
    cell = row.field(field)
    texts = {cell, *cell.split(LIST_SEPARATOR)} if cell else ()
    return {value for text in texts for value in read(text)}


def _dates(text: str) -> Iterator[str | None]:
    for day_first in (True, False):
        try:
            yield read_date(text, day_first)
        except OptionError:
            yield None


def _says(text: str, number: float) -> bool:
    with suppress(ValueError):
        return float(text) == number
    return False
