"""An image's licence, however it is spelled, and what it allows."""

import re
from dataclasses import dataclass
from functools import lru_cache

from leafset.errors import OptionError
from leafset.observations.observation import Typed, stated

CC0 = "CC0"
PUBLIC_DOMAIN = "Public domain"
RESERVED = "All rights reserved"
OPEN_KINDS = (
    *(CC0, PUBLIC_DOMAIN, "CC BY", "CC BY-SA", "CC BY-NC", "CC BY-NC-SA"),
    *("CC BY-ND", "CC BY-NC-ND"),
)

_LONGEST_TEXT = 1000
# These read a text in small letters, with single spaces in place of all punctuation.
_ATTRIBUTION = re.compile(
    r"\b(cc ?by(?=(nc|nd|sa)*\b)|creativecommons org licenses by\b|creative ?commons (by\b|attr)"
    r"|^attribution(?= (non|no ?deriv|share|licen|\d)|$)|^by(?=( (nc|nd|sa|\d))*$))"
)
_CONDITIONS = {
    "NC": re.compile(r"(\b|by)nc(nd|sa)?\b|non ?commercial"),
    "ND": re.compile(r"(\b|by)(nc)?nd\b|\bno ?deriv"),
    "SA": re.compile(r"(\b|by)(nc)?sa\b|share ?alike"),
}
_VERSION = re.compile(r"(?<!\d)([1-4]) ([05])\b")
_WAIVER = re.compile(r"\bcc ?(0|zero)\b|publicdomain zero|no rights reserved|commons zero")
_NO_COPYRIGHT = re.compile(r"(?<!not in the )(?<!not )public ?domain|^pdm?( 1 0)?$")
_RESERVATION = re.compile(r"all rights reserved|^(c|arr|copyright(ed)?|reserved)\b")


@dataclass(frozen=True)
class Licence:
    kind: str
    """One of `OPEN_KINDS`, or `RESERVED`."""
    version: str | None = None

    @property
    def name(self) -> str:
        return f"{self.kind} {self.version}" if self.version else self.kind

    @property
    def url(self) -> str | None:
        """Of the licence's text. None where the version is not stated, as the texts differ."""
        if self.kind in (CC0, PUBLIC_DOMAIN):
            path = "zero" if self.kind == CC0 else "mark"
            return f"https://creativecommons.org/publicdomain/{path}/1.0/"
        if not self.version:
            return None
        return f"https://creativecommons.org/licenses/{self.kind[3:].lower()}/{self.version}/"

    @property
    def allows_picture(self) -> bool:
        """Whether a model may carry a cropped, smaller copy, which "no derivatives" may forbid."""
        return self.kind != RESERVED and not self.kind.endswith("ND")


@lru_cache(maxsize=1024)
def parse_licence(text: str | None) -> Licence | None:
    """None for a blank, and for terms that are not recognised.

    >>> parse_licence("http://creativecommons.org/licenses/by-nc/4.0/legalcode").name
    'CC BY-NC 4.0'
    """
    written = (text or "")[:_LONGEST_TEXT].casefold().replace("©", " c ")
    words = " ".join(re.findall(r"[^\W_]+", written))
    if found := _ATTRIBUTION.search(words):
        terms = words[found.start() :]
        conditions = [code for code, pattern in _CONDITIONS.items() if pattern.search(terms)]
        # No licence has both of the last two, so the stricter one stands.
        kind = "-".join(["CC BY", *conditions]).replace("ND-SA", "ND")
        version = _VERSION.search(terms)
        return Licence(kind, f"{version[1]}.{version[2]}" if version else None)
    if _WAIVER.search(words):
        return Licence(CC0)
    if _NO_COPYRIGHT.search(words):
        return Licence(PUBLIC_DOMAIN)
    return Licence(RESERVED) if _RESERVATION.search(words) else None


def read_licence(value: Typed) -> str | None:
    """Its usual name, or None for a blank. Raises OptionError."""
    if (text := stated(value)) is None:
        return None
    if licence := parse_licence(text):
        return licence.name
    raise OptionError(
        "invalid_licence",
        f"licence: {text[:60]!r} is not recognised; give a Creative Commons licence such as "
        f"CC BY 4.0 or {CC0}, {PUBLIC_DOMAIN!r} or {RESERVED!r}",
    )


def allows_picture(terms: str | None) -> bool:
    licence = parse_licence(terms)
    return licence is not None and licence.allows_picture
