"""What an archive may not say of where a plant grows."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.errors import OptionError
from leafset.observations.coordinates import read_degrees
from leafset.tables.columns import header_key

_PRIVATE = re.compile(
    r"privat|privée|^sensitive|secret(?!ar|or|ion)|confidential|nonpublic|not(for)?publi"
    r"|un(obscured|blurred|fuzzed|generali[sz]ed)"
)
# These make a column private only if it holds a place.
_UNDISGUISED = (
    "true|exact|precise|real|actual|hidden|priv|sensitive|restricted|internal|withheld|protected"
    "|unpublished"
)
_COORDINATE = (
    r"lat|lon|long|lng|\w*latitude|\w*longitude|latlon\w*|coords?|coordinates?|gps|utm"
    r"|mgrs|easting|northing|grid|gridref\w*|geojson|geom|geometry|wkt|x|y"
)
_PLACE = rf"{_COORDINATE}|location|locality|place|position|address"
# A yes in one of these makes the row's plain place a secret. The first two are Symbiota's.
_SECRECY_FLAG = re.compile(
    r"(locality|record)security|(is)?(private|sensitive|confidential)(record|species|taxon)?"
)
_YES = {"true", "t", "1", "yes", "y", "x"}
_POINT = ("decimalLatitude", "decimalLongitude")
_VERBATIM_POINT = {"verbatimLatitude", "verbatimLongitude", "verbatimCoordinates", "footprintWKT"}
_PLACE_TERMS = _VERBATIM_POINT | {
    *("decimalLatitude", "decimalLongitude", "coordinateUncertaintyInMeters"),
    *("locality", "verbatimLocality", "locationRemarks", "georeferenceRemarks", "verbatimLabel"),
}


def terms_about_privacy(columns: Sequence[str]) -> list[str]:
    """The terms that `publishable` may add."""
    keys = set(map(header_key, columns))
    hides = any(key.endswith(("geoprivacy", "obscured", "security")) for key in keys)
    hides = hides or any(map(_is_private, columns))
    is_measured = any(key.endswith("positionalaccuracy") for key in keys)
    return ["coordinateUncertaintyInMeters"] * is_measured + ["informationWithheld"] * hides


def publishable(
    columns: Mapping[str, str], headers: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """A plant's values by term, and its other values by header, without what is private.

    iNaturalist's exports hold the true place of a rare plant beside the obscured one.
    """
    filled = {header: value for header, value in columns.items() if value}
    by_key = {header_key(header): value for header, value in filled.items()}
    terms = {term: filled[header] for term, header in headers.items() if header in filled}
    private = set(filter(_is_private, filled))
    coordinates = (filled[header] for header in private if _mentions(header, _COORDINATE))
    true_point = {value for value in coordinates if re.search(r"\d", value)}
    privacy = _answers(by_key, re.compile(r"(taxon)?geoprivacy"))
    is_secret = bool(
        "private" in privacy
        or _YES & _answers(by_key, _SECRECY_FLAG)
        or (
            true_point
            and {*map(_degrees, true_point)} & {_degrees(terms.get(x, "")) for x in _POINT}
        )
    )
    is_obscured = is_secret or bool(
        true_point
        or "obscured" in privacy
        or _YES & _answers(by_key, re.compile("coordinatesobscured"))
    )
    # The accuracy of the true point would make the obscured one look exact.
    accuracy = by_key.get("publicpositionalaccuracy")
    if accuracy := accuracy or (None if is_obscured else by_key.get("positionalaccuracy")):
        terms.setdefault("coordinateUncertaintyInMeters", accuracy)
    if is_obscured:
        # Only the main point is known to be blurred, so any second one is left out.
        withheld, words = (_PLACE_TERMS, _PLACE) if is_secret else (_VERBATIM_POINT, _COORDINATE)
        terms = {term: value for term, value in terms.items() if term not in withheld}
        terms.setdefault("informationWithheld", "The exact coordinates are withheld.")
        private |= {
            header
            for header in filled
            if header_key(header) == "positionalaccuracy"
            or (_mentions(header, words) and header_key(header) != "coordinatesobscured")
        }
    if "dynamicProperties" in terms:
        terms["dynamicProperties"] = _public_properties(terms["dynamicProperties"])
    used = private.union(headers.values())
    return terms, {header: value for header, value in filled.items() if header not in used}


def may_add_place(columns: Mapping[str, str], published: Mapping[str, str]) -> bool:
    """Whether the place that was read may be given. It may have come from a private column."""
    hidden = (value for header, value in columns.items() if value and _is_private(header))
    return "informationWithheld" not in published and not any(re.search(r"\d", x) for x in hidden)


def _degrees(text: str) -> float | str:
    """So that two spellings of one coordinate are equal."""
    try:
        return round(abs(read_degrees(text.strip("NSns "), "longitude")), 7)
    except OptionError:
        return text


@lru_cache(maxsize=1024)
def _is_private(header: str) -> bool:
    key = header_key(header)
    return bool(
        _PRIVATE.search(key)
        or (_mentions(header, _UNDISGUISED) and _mentions(header, _PLACE))
        or re.fullmatch(rf"({_UNDISGUISED})({_PLACE})|({_PLACE})({_UNDISGUISED})", key)
    )


@lru_cache(maxsize=4096)
def _mentions(header: str, words: str) -> bool:
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", header)
    return any(re.fullmatch(words, part.lower()) for part in parts)


def _answers(by_key: Mapping[str, str], keys: re.Pattern[str]) -> set[str]:
    """What any of the plant's rows says in those columns."""
    values = (value for key, value in by_key.items() if keys.fullmatch(key))
    return {answer for value in values for answer in value.lower().split(LIST_SEPARATOR)}


def _public_properties(text: str) -> str:
    def public(properties: dict[str, object]) -> dict[str, object]:
        return {name: value for name, value in properties.items() if not _is_private(name)}

    try:
        kept = json.loads(text, object_hook=public)
        return text if kept == json.loads(text) else json.dumps(kept, ensure_ascii=False)
    except (ValueError, RecursionError):
        return "" if _is_private(text) and _mentions(text, _COORDINATE) else text
