"""What a plant's own columns say of who may know its place."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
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
_SITE = "location|locality|place|position|address"
_PLACE = f"{_COORDINATE}|{_SITE}"

_SUBJECT = "(record|species|taxon|location|locality|site|place|data|flag|status|yn)*"
_SECRECY = (
    "private|sensitive|sensitivity|sensible|confidential|confidentiel|vertraulich|secret|restricted"
    "|embargo(ed)?|withh[eo]ld|(donot|dont|notfor|not|non?)(publi(sh|c|cation)|share)"
)
# As a header or as a whole cell. `localitySecurity` and `recordSecurity` are Symbiota's.
_FLAG = re.compile(rf"(is|keep)?{_SUBJECT}({_SECRECY}){_SUBJECT}|(locality|record)security")
_CONSENT = re.compile(rf"(is|okto|may|can)?(publi(sh|c|shable)|share){_SUBJECT}")
_GEOPRIVACY = re.compile(r"(taxon)?geoprivacy")
# A word may be followed by its reason, as in "Yes - rare orchid site".
_REASON = r"(\s*[-–—,;:(].*|\.)?"
_NO = re.compile(
    rf"(no?|non|nein|nee|f|false|faux|falsch|0(\.0)?|none|open|public|not sensitive){_REASON}",
    re.IGNORECASE | re.DOTALL,
)
_YES = re.compile(
    rf"(y|yes|oui|ja|s[ií]|x|t|true|vrai|wahr|1(\.0)?|ok|public|open){_REASON}",
    re.IGNORECASE | re.DOTALL,
)
_UNSAID = re.compile(r"#?n/?a|nan|null|\\n|-*", re.IGNORECASE)


@dataclass(frozen=True)
class Sensitivity:
    flags: Mapping[str, str]
    """The columns that make the place a secret, each with its answer but not its reason."""
    cleared: Mapping[str, str]
    """Those that could, but say that it is none."""
    private: frozenset[str]
    """The columns that are never published as they are."""
    is_secret: bool
    is_obscured: bool
    """The main point was blurred at its source, as iNaturalist does."""
    holds_numbers: bool
    """A private column does, so the place that was read may have come from it."""


def read_sensitivity(
    filled: Mapping[str, str], point: tuple[str, str], flag_column: str | None
) -> Sensitivity:
    """`filled` are the plant's cells by header, and `point` is its main coordinates as written."""
    flags: dict[str, str] = {}
    cleared: dict[str, str] = {}
    for header, value in filled.items():
        answers = (_answer(header, each, flag_column) for each in value.split(LIST_SEPARATOR))
        if answer := max(filter(None, answers), default=None):
            is_flagged, word = answer
            (flags if is_flagged else cleared)[header] = word
    private = frozenset(filter(_is_private, filled))
    numbered = [header for header in private - cleared.keys() if re.search(r"\d", filled[header])]
    true_point = {_degrees(filled[x]) for x in numbered if _mentions(x, _COORDINATE)}
    is_secret = bool(flags or true_point & {*map(_degrees, point)})
    is_obscured = any(_says_obscured(header_key(name), cell) for name, cell in filled.items())
    is_obscured = is_obscured or bool(true_point)
    return Sensitivity(flags, cleared, private, is_secret, is_obscured, bool(numbered))


def names_a_site(header: str) -> bool:
    return _mentions(header, f"{_SITE}|site|station|lieu|fundort|municipality")


def without_private_keys(properties: str) -> str:
    """`dynamicProperties` are JSON or free text."""

    def public(fields: dict[str, object]) -> dict[str, object]:
        return {name: value for name, value in fields.items() if not _is_private(name)}

    try:
        kept = json.loads(properties, object_hook=public)
        is_same = kept == json.loads(properties)
        return properties if is_same else json.dumps(kept, ensure_ascii=False)
    except (ValueError, RecursionError):
        return "" if _is_private(properties) and _mentions(properties, _COORDINATE) else properties


@lru_cache(maxsize=4096)
def _answer(header: str, cell: str, flag_column: str | None) -> tuple[bool, str] | None:
    """Whether the cell makes the place a secret, and its word for that. When unsure, it does."""
    key, cell = header_key(header), cell.strip()
    if _UNSAID.fullmatch(cell):
        return None
    no, yes = _NO.fullmatch(cell), _YES.fullmatch(cell)
    if _CONSENT.fullmatch(key):
        return (False, yes[1]) if yes else (True, no[1] if no else "no")
    if _FLAG.fullmatch(key) or (flag_column and key == header_key(flag_column)):
        return (False, no[1]) if no else (True, yes[1] if yes else "yes")
    phrase = re.split(r"\s[-–—]|[,;:(]", cell, maxsplit=1)[0].strip()
    return (True, phrase) if _FLAG.fullmatch(header_key(phrase)) else None


def _says_obscured(key: str, cell: str) -> bool:
    answers = cell.lower().split(LIST_SEPARATOR)
    if _GEOPRIVACY.fullmatch(key):
        return "obscured" in answers
    return key == "coordinatesobscured" and any(map(_YES.fullmatch, answers))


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
