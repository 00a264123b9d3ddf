"""What is known of a plant besides its images: where, when, by whom, and what each one shows."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from operator import not_
from typing import Annotated, Literal, get_args

from pydantic import Field

from leafset.errors import OptionError
from leafset.observations.coordinates import Axis, read_degrees, read_metres
from leafset.observations.dates import read_date as read_date

Organ = Literal["leaf", "flower", "fruit", "bark", "habit", "sheet", "other"]
"""`habit` is the whole living plant, and `sheet` a herbarium sheet."""
ORGANS: tuple[Organ, ...] = get_args(Organ)

Context = Literal["place", "date"]
_Contexts = Annotated[tuple[Context, ...], Field(exclude_if=not_)]

Typed = str | float | None
"""A value from a form, a flag, a cell or JSON."""

_LONGEST_OBSERVER = 500
# All of Pl@ntNet's tags are among these. Its `branch` is a leafy twig.
_ORGAN_WORDS: dict[Organ | None, str] = {
    "leaf": "leaf|leaves|leaflet|(leaf ?)?scan|foliage|needle|frond|branch|twig|feuille|blatt|hoja",
    "flower": "flower|blossom|bloom|inflorescence|catkin|fleur|blüte|flor",
    "fruit": "fruit|seed|cone|berry|berries|nut|pod|frucht|fruto",
    "bark": "bark|trunk|stem|[ée]corce|rinde|corteza",
    "habit": "habit(us)?|((whole|entire) ?)?(plant|tree|organism)|whole|entire|port",
    "sheet": "(herbarium ?)?(sheet|specimen)|herbarium|pressed( plant)?|planche",
    "other": "other|drawing|bud|anatomy|aerial|root|thorn|autre",
    None: "auto|any|untagged",
}
_BLANK = re.compile(
    r"[(\[]?(#?n[./]? ?[adk]\.?|nan|nat|null|none|nil|\\n|unk(nown|\.)?|anon(ymous|\.)?|missing"
    r"|inconnue?|anonyme?|unbekannt|desconocid[oa]|sconosciut[oa]|onbekend"
    r"|not? (known|recorded|given|available|stated|data)|unspecified|#value!|#ref!|xx+|[-–—?.*]*)"
    r"[)\]]?",
    re.IGNORECASE,
)
# Numbers that databases store in place of a missing coordinate or distance.
_NO_NUMBER = re.compile(r"-?9{3,}([.,]0*)?")


@dataclass(frozen=True, slots=True)
class Observation:
    """Latitude and longitude are in degrees, and are given both or neither."""

    latitude: float | None = None
    longitude: float | None = None
    date: str | None = None
    """In ISO 8601, as far as it is known: `2010`, `2010-07` or `2010-07-07`."""
    observer: str | None = None
    uncertainty: float | None = None
    """Of the place, in metres."""
    from_photo: _Contexts = ()
    """What a camera wrote into a photo. Nobody chose to tell that, so it is private."""
    withdrawn: _Contexts = ()
    """What a person has cleared, which no photo may bring back."""

    @property
    def place(self) -> tuple[float, float] | None:
        if self.latitude is None or self.longitude is None:
            return None
        return self.latitude, self.longitude

    @property
    def month(self) -> int | None:
        return int(self.date[5:7]) if self.date and self.date[5:7] else None

    def without(self, contexts: Container[Context]) -> "Observation":
        kept = replace(self, from_photo=tuple(x for x in self.from_photo if x not in contexts))
        if "place" in contexts:
            kept = replace(kept, latitude=None, longitude=None, uncertainty=None)
        return replace(kept, date=None) if "date" in contexts else kept

    @property
    def as_given(self) -> "Observation":
        """Only what people said."""
        return self.without(self.from_photo) if self.from_photo else self


NO_OBSERVATION = Observation()


def parse_observation(
    latitude: Typed = None,
    longitude: Typed = None,
    date: Typed = None,
    observer: Typed = None,
    uncertainty: Typed = None,
) -> Observation:
    """From values as people type them. Blanks and placeholders are unknown. Raises OptionError.

    >>> parse_observation("43,5", "3° 30' W", "12 May 2024").place
    (43.5, -3.5)
    """
    place = read_place(latitude, longitude)
    return Observation(
        latitude=place[0] if place else None,
        longitude=place[1] if place else None,
        date=read_date(text) if (text := stated(date)) else None,
        observer=read_observer(observer),
        uncertainty=read_uncertainty(uncertainty) if place else None,
    )


def parse_organ(text: str | None) -> Organ | None:
    """None for a blank and for `auto`. Raises OptionError."""
    words = " ".join(re.split(r"[\s_-]+", stated(text) or "auto")).casefold()
    for organ, pattern in _ORGAN_WORDS.items():
        if re.fullmatch(rf"({pattern})(e?s)?", words):
            return organ
    raise OptionError(
        "invalid_organ",
        f"an organ is one of {', '.join(ORGANS)} or auto, not {(text or '')[:60]!r}",
    )


def read_place(latitude: Typed, longitude: Typed) -> tuple[float, float] | None:
    """None for blanks, and for 0, 0, which devices write without a fix. Raises OptionError."""
    north, east = _degrees(latitude, "latitude"), _degrees(longitude, "longitude")
    if not (north or east):
        return None
    if north is None or east is None:
        missing = "latitude" if north is None else "longitude"
        raise OptionError(
            f"invalid_{missing}", f"the {missing} is missing; give both latitude and longitude"
        )
    return north, east


def read_uncertainty(value: Typed) -> float | None:
    """In metres. Raises OptionError."""
    text = stated(value)
    return (read_metres(text) or None) if text and not re.fullmatch(r"-(1|9+)", text) else None


def read_observer(value: Typed) -> str | None:
    text = stated(value)
    if text and len(text) > _LONGEST_OBSERVER:
        raise OptionError(
            "invalid_observer", f"an observer's name has at most {_LONGEST_OBSERVER} characters"
        )
    return text


def stated(value: Typed) -> str | None:
    """The value on one line, or None if it only says that nothing is known."""
    text = "" if value is None else str(value)
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    # Exports put an apostrophe before text that a spreadsheet would take for a formula.
    text = re.sub(r"^'(?=[-=+@])", "", " ".join(text.split()))
    return None if _BLANK.fullmatch(text) else text


def combined(observations: Iterable[Observation]) -> Observation:
    """The first place, date and observer among them, as a sheet may fill only a plant's top row.

    What people said comes before what a camera wrote.
    """
    known = [each for each in observations if each is not NO_OBSERVATION]
    if len(known) < 2:
        return next(iter(known), NO_OBSERVATION)
    known = [each.as_given for each in known] + [each for each in known if each.from_photo]
    placed = next((each for each in known if each.place), NO_OBSERVATION)
    dated = next((each for each in known if each.date), NO_OBSERVATION)
    sources: dict[Context, Observation] = {"place": placed, "date": dated}
    return Observation(
        placed.latitude,
        placed.longitude,
        dated.date,
        next((each.observer for each in known if each.observer), None),
        placed.uncertainty,
        tuple(context for context, source in sources.items() if context in source.from_photo),
    )


def with_photos(
    given: Observation, photos: Iterable[tuple[Observation, str | None]]
) -> Observation:
    """Fills its gaps from where and when each photo was taken. Each comes with what it shows.

    A herbarium sheet was photographed indoors, long after its plant was found.
    """
    taken = [own.without(given.withdrawn) for own, shows in photos if shows != "sheet"]
    if not (given.withdrawn or any(own.from_photo for own in taken)):
        return given
    return combined([replace(given, withdrawn=()), *taken])


def _degrees(value: Typed, axis: Axis) -> float | None:
    text = stated(value)
    return read_degrees(text, axis) if text and not _NO_NUMBER.fullmatch(text) else None
