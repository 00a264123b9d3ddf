"""What an archive says of where a plant grows, and what it withholds."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from leafset.errors import OptionError
from leafset.exports.columns import exact
from leafset.exports.darwin_core.identifications import Record
from leafset.exports.darwin_core.identifiers import OccurrenceIds, occurrence_id
from leafset.exports.darwin_core.sensitivity import read_sensitivity, without_private_keys
from leafset.exports.darwin_core.terms import PLACELESS_TERMS, headers_by_term
from leafset.observations.observation import (
    NO_OBSERVATION,
    Observation,
    parse_observation,
    read_uncertainty,
)
from leafset.results.outcome import PlantOutcome
from leafset.tables.columns import header_key
from leafset.wording import listed

Precision = Literal["exact", "generalised", "withheld", "unknown"]

_POINT = ("decimalLatitude", "decimalLongitude", "coordinateUncertaintyInMeters")
_WITHHOLDING_TERMS = ("informationWithheld", "dataGeneralizations")
PRIVACY_TERMS = (*_POINT, *_WITHHOLDING_TERMS)

_DECIMALS = 1
# Half the diagonal of a cell of 0.1 degrees at the equator, where cells are largest.
_ROUNDING_METRES = 7_900
# iNaturalist gives the diagonal of a cell of 0.2 degrees, and rounding stays inside that cell.
_OBSCURING_METRES = 22_000
_ROUNDED = "Coordinates are rounded to 0.1 degrees."
_OBSCURED = "Coordinates were obscured at their source."


@dataclass(frozen=True)
class Disclosure:
    """What may be published of one plant."""

    precision: Precision
    terms: Record
    columns: dict[str, str]
    """Those that are no term, by header."""
    withheld: list[str]
    """The headers of the cells that are left out."""
    flags: Mapping[str, str]
    is_open: bool
    """Its place may be published as it was given."""
    observation: Observation
    """Without what is private of a photo's own."""


@dataclass(frozen=True)
class Privacy:
    """No list of headers can tell every secret place, so exact ones have to be asked for."""

    exact_places: bool = False
    sensitive_column: str | None = None
    """Marks the plants whose place is a secret, besides the columns that are recognised."""

    def check(self, columns: Sequence[str]) -> None:
        """Raises OptionError, since a misspelt header would withhold nothing."""
        chosen = self.sensitive_column
        if chosen and header_key(chosen) not in map(header_key, columns):
            raise OptionError(
                "invalid_column",
                f"there is no column {chosen!r} to mark sensitive places; the plants have: "
                f"{listed(columns, 30) if columns else 'no columns of their own'}",
            )

    def disclose(self, outcome: PlantOutcome, headers: Mapping[str, str]) -> Disclosure:
        """`headers` are those of the user's columns that are terms, by term."""
        filled = {header: value for header, value in outcome.columns.items() if value}
        written = {term: filled[header] for term, header in headers.items() if header in filled}
        point = written.get(_POINT[0], ""), written.get(_POINT[1], "")
        marked = read_sensitivity(filled, point, self.sensitive_column)
        public = {header: value for header, value in filled.items() if header not in marked.private}
        terms = {term: value for term, value in written.items() if headers[term] in public}
        is_open = self.exact_places and not (marked.is_secret or marked.is_obscured)
        # A record that speaks of withholding may have left its place blank on purpose.
        tells_all = is_open and written.keys().isdisjoint(_WITHHOLDING_TERMS)
        seen = outcome.observation if tells_all else outcome.observation.as_given
        trusted = not (marked.is_obscured or marked.holds_numbers) and seen.place
        place = seen if trusted else _as_written(terms, public, marked.is_obscured)

        others = {**marked.cleared, **marked.flags}
        precision: Precision = "unknown"
        if is_open:
            precision = "exact" if place.place else "unknown"
            others |= {x: value for x, value in public.items() if x not in headers.values()}
            terms |= _point_terms(place, terms)
            if "dynamicProperties" in terms:
                terms["dynamicProperties"] = without_private_keys(terms["dynamicProperties"])
        else:
            terms = {term: value for term, value in terms.items() if term in PLACELESS_TERMS}
            if marked.is_secret:
                precision = "withheld"
            elif place.place:
                precision = "generalised"
                terms |= self._generalised(place, marked.is_obscured, terms)

        published = {*others, *(header for term, header in headers.items() if term in terms)}
        told = {outcome.plant_id, outcome.label, seen.date, seen.observer}
        withheld = [x for x, value in filled.items() if x not in published and value not in told]
        notes = [] if is_open else list(_notes(precision, marked.flags, withheld))
        if private := () if tells_all else outcome.observation.from_photo:
            notes.append(f"Withheld from the photo's metadata: {', '.join(private)}.")
            if "place" in private and precision == "unknown":
                precision = "withheld"
        if notes:
            terms |= _appended(terms, "informationWithheld", " ".join(notes))
        return Disclosure(precision, terms, others, withheld, marked.flags, is_open, seen)

    def _generalised(self, place: Observation, is_obscured: bool, terms: Record) -> Record:
        if self.exact_places or not place.place:
            return _point_terms(place, {}) | _appended(terms, "dataGeneralizations", _OBSCURED)
        latitude, longitude = (round(degrees, _DECIMALS) + 0.0 for degrees in place.place)
        metres = place.uncertainty
        # How far the source moved an obscured point is known only if it says so.
        if not is_obscured or (metres and metres < _OBSCURING_METRES):
            metres = math.ceil(metres or 0) + _ROUNDING_METRES
        rounded = Observation(latitude, longitude, uncertainty=metres)
        note = f"{_OBSCURED} {_ROUNDED}" if is_obscured else _ROUNDED
        return _point_terms(rounded, {}) | _appended(terms, "dataGeneralizations", note)


DEFAULT_PRIVACY = Privacy()


@dataclass
class Withholding:
    """What an archive withholds. Every number counts plants."""

    places: dict[Precision, int] = field(
        default_factory=lambda: {"exact": 0, "generalised": 0, "withheld": 0, "unknown": 0}
    )
    flag_columns: Counter[str] = field(default_factory=Counter)
    withheld_columns: Counter[str] = field(default_factory=Counter)
    withheld_from_photos: int = 0
    """Those that have a place or a date only from a photo, and are published without it."""
    repeated_ids: int = 0
    """Those whose `occurrenceID` gets a suffix, as an earlier plant has it too."""

    def counting(
        self, outcomes: Iterable[PlantOutcome], columns: Sequence[str], privacy: Privacy
    ) -> Iterator[PlantOutcome]:
        headers, ids = headers_by_term(columns), OccurrenceIds()
        for outcome in outcomes:
            disclosure = privacy.disclose(outcome, headers)
            own_id = occurrence_id(outcome, disclosure.terms)
            self.repeated_ids += ids.unique(own_id, outcome) != own_id
            self.withheld_from_photos += disclosure.observation != outcome.observation
            self.places[disclosure.precision] += 1
            self.flag_columns.update(disclosure.flags.keys())
            self.withheld_columns.update(disclosure.withheld)
            yield outcome


def _as_written(terms: Record, public: Mapping[str, str], is_obscured: bool) -> Observation:
    """The place in the user's own terms, which a private column cannot have given."""
    by_key = {header_key(header): value for header, value in public.items()}
    # The accuracy of the true point would make the obscured one look exact.
    own = None if is_obscured else by_key.get("positionalaccuracy")
    accuracy = terms.get(_POINT[2]) or by_key.get("publicpositionalaccuracy") or own
    metres = None
    with suppress(OptionError):
        metres = read_uncertainty(accuracy)
    try:
        return parse_observation(terms.get(_POINT[0]), terms.get(_POINT[1]), uncertainty=metres)
    except OptionError:
        return NO_OBSERVATION


def _point_terms(place: Observation, written: Record) -> Record:
    """As plain numbers. One that was written so stays as it was."""
    numbers = (place.latitude, place.longitude, place.uncertainty)
    return {
        term: f"{exact(number):f}"
        for term, number in zip(_POINT, numbers, strict=True)
        if number is not None and not _says(written.get(term, ""), number)
    }


def _says(text: str, number: float) -> bool:
    with suppress(ValueError):
        return float(text) == number
    return False


def _notes(precision: Precision, flags: Mapping[str, str], withheld: list[str]) -> Iterator[str]:
    if precision == "withheld":
        marks = "; ".join(f"{header}: {answer}" for header, answer in flags.items())
        yield f"The place is withheld, as it is marked {f'({marks})' if marks else 'private'}."
    elif precision == "generalised":
        yield "The exact coordinates are withheld."
    if withheld:
        yield f"Withheld columns: {', '.join(withheld)}."


def _appended(terms: Record, term: str, text: str) -> Record:
    return {term: " | ".join(filter(None, (terms.get(term), text)))}
