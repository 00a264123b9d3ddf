"""A plant's date and observer as Darwin Core terms."""

from collections.abc import Callable, Iterable, Iterator

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.datasets.manifests.rows import ManifestRow
from leafset.errors import OptionError
from leafset.exports.darwin_core.identifications import Record
from leafset.observations.dates import read_date
from leafset.observations.observation import Observation, stated

TERMS = ("eventDate", "recordedBy")


def terms(observation: Observation, row: ManifestRow, users: Record) -> Record:
    """What the user's own terms lack, and what was corrected since."""
    # The day of a photo is not that of a find which the user dates in another way.
    if not users.keys().isdisjoint(("eventDate", "verbatimEventDate", "year")):
        observation = observation.as_given
    texts = {
        "eventDate": (observation.date, _cells(row, "date", _dates)),
        "recordedBy": (observation.observer, _cells(row, "observer", lambda text: [stated(text)])),
    }
    return {
        term: text
        for term, (text, given) in texts.items()
        if text and (term not in users or (given and text not in given))
    }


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
