"""Latitudes, longitudes and distances as labels, spreadsheets and GPS receivers write them."""

import re
import unicodedata
from typing import Literal

from leafset.errors import OptionError

Axis = Literal["latitude", "longitude"]

_LONGEST_TEXT = 60
_LARGEST: dict[Axis, int] = {"latitude": 90, "longitude": 180}
_SIDES: dict[Axis, dict[str, int]] = {
    "latitude": {"n": 1, "north": 1, "s": -1, "south": -1},
    "longitude": {"e": 1, "east": 1, "w": -1, "west": -1},
}
_NUMBER = r"\d+(?:[.,]\d+)?"
_DECIMAL = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?")
_ANGLE = re.compile(
    rf"(?P<before>[a-z]*)\.? ?(?P<sign>[+-]?) ?(?P<degrees>{_NUMBER})"
    rf"(?:(?: ?(?:[°:*d]|deg) ?| )(?P<minutes>{_NUMBER})"
    rf"(?:(?: ?[':] ?| |(?P<lettered> ?m ?))(?P<seconds>{_NUMBER})(?(lettered)s?))?)?"
    r"(?: ?(?:[°'\"]+|deg|m\b))? ?(?P<after>[a-z]*)\.?"
)
_SIGNS = str.maketrans(
    dict.fromkeys("\u00ba\u02da", "°")
    | dict.fromkeys("\u2018\u2019\u2032\u00b4`", "'")
    | dict.fromkeys("\u201c\u201d\u2033", '"')
    | dict.fromkeys("\u2212\u2013\u2014", "-")
)
_PAIRS = (r"(.+?) ?[;/] ?(.+)", r"(\d.*?[ns]),? ?(\d.*)", r"([ns].*?),? ?([ew].*)", r"(.+), (.+)")
_PLAIN_PAIRS = (r"([^,]+\.[^,]+),([^,]+)", r"(\S+) (\S+)")
_DISTANCE = re.compile(rf"(?:±|\+/?-|~)? ?({_NUMBER}(?:e\+?\d+)?) ?(km|m|meters?|metres?)?")


def read_degrees(text: str, axis: Axis) -> float:
    """Raises OptionError.

    >>> read_degrees("43,5", "latitude"), read_degrees("3° 52' 30\\" W", "longitude")
    (43.5, -3.875)
    """
    written = _simplified(text)
    degrees = _number(written) if _DECIMAL.fullmatch(written) else _angle(written, axis)
    if degrees is None:
        sides = "N or S" if axis == "latitude" else "E or W"
        raise OptionError(
            f"invalid_{axis}",
            f"{text[:_LONGEST_TEXT]!r} is no {axis}; write degrees, as -43.61 or as 43° 36' 36\" "
            f"with {sides}",
        )
    if abs(degrees) > (largest := _LARGEST[axis]):
        raise OptionError(
            f"invalid_{axis}",
            f"{axis} must be from -{largest} to {largest} degrees, not {text[:_LONGEST_TEXT]}",
        )
    return degrees


def split_coordinates(text: str) -> tuple[str, str]:
    """The latitude and the longitude of one cell, such as `43.61, 3.88`. Raises OptionError."""
    written = _simplified(text).strip("()[]")
    for pattern in (*_PAIRS, *_PLAIN_PAIRS):
        if found := re.fullmatch(pattern, written):
            return found[1], found[2]
    raise OptionError(
        "invalid_latitude",
        f"{text[:_LONGEST_TEXT]!r} is no latitude and longitude; write them as 43.61, 3.88",
    )


def read_metres(text: str) -> float:
    """Raises OptionError."""
    # No receiver measures millimetres, so three last digits are thousands: 28,000 m.
    written = re.sub(r"(?<=\d)[ ,](?=\d{3}\b(?! ?km))", "", _simplified(text))
    if not (found := _DISTANCE.fullmatch(written)) or _number(found[1]) > 1e8:
        raise OptionError(
            "invalid_uncertainty",
            f"{text[:_LONGEST_TEXT]!r} is no uncertainty of a place; write metres, as 30",
        )
    return _number(found[1]) * (1000 if found[2] == "km" else 1)


def _simplified(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        return ""
    plain = unicodedata.normalize("NFKC", text.translate(_SIGNS)).casefold()
    # An apostrophe in front keeps a spreadsheet from taking a minus for a formula.
    return " ".join(plain.split()).removeprefix("'")


def _angle(text: str, axis: Axis) -> float | None:
    found = _ANGLE.fullmatch(text)
    if found is None:
        return None
    parts = [_number(part) for part in found.group("degrees", "minutes", "seconds") if part]
    side = _SIDES[axis].get(found["before"] + found["after"], 0)
    is_sexagesimal = all(map(float.is_integer, parts[:-1])) and max(parts[1:], default=0) <= 60
    is_negative = found["sign"] == "-"
    if not is_sexagesimal or ((found["before"] or found["after"]) and not side):
        return None
    if is_negative and side > 0:
        return None
    degrees = round(sum(part / 60**place for place, part in enumerate(parts)), 7)
    return -degrees if is_negative or side < 0 else degrees


def _number(text: str) -> float:
    return float(text.replace(",", "."))
