"""Common names by language. A language is a tag as browsers send it, such as `fr` or `pt-BR`."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple, Protocol

CommonNames = Mapping[str, tuple[str, ...]]
"""Each language's names, the most usual first."""

_TAG = re.compile(r"([a-z]{2,3})((?:[-_][a-z0-9]{2,8}){0,3})", re.IGNORECASE)
# Lists and browsers use either code for the same written language.
_SAME_LANGUAGE = {"no": "nb", "cmn": "zh", "iw": "he", "in": "id"}
_NO_LANGUAGE = ("und", "mul", "mis", "zxx")
_ANY = "*"
_MOST_ASKED = 8


class Named(Protocol):
    """A species, a taxon or a candidate."""

    @property
    def common_name(self) -> str | None: ...

    @property
    def common_names(self) -> CommonNames: ...


class Translation(NamedTuple):
    """`language` is None where nobody has stated it."""

    names: tuple[str, ...] = ()
    language: str | None = None

    @property
    def name(self) -> str | None:
        return self.names[0] if self.names else None


@lru_cache(maxsize=1024)
def language_tag(text: str) -> str | None:
    """From a code of ISO 639 or a language's English name. None if it is neither.

    >>> [language_tag(each) for each in ("FR", "fre", "French", "pt_br", "zh-hant", "Latin name")]
    ['fr', 'fr', 'fr', 'pt-BR', 'zh-Hant', None]
    """
    found = _TAG.fullmatch(text.strip())
    written, rest = found.groups() if found else (text.strip(), "")
    code = written.lower() if found and len(written) == 2 else _codes().get(written.casefold())
    if code is None or code in _NO_LANGUAGE:
        return None
    parts = (
        part.title() if len(part) == 4 else part.upper() for part in re.findall(r"[^-_]+", rest)
    )
    return "-".join([_SAME_LANGUAGE.get(code, code), *parts])


@cache
def _codes() -> dict[str, str]:
    """The shortest code of each language, under its names and its other codes."""
    from iso639 import iter_langs

    # Those with a code of two letters are the widely spoken ones, and win a shared name.
    languages = sorted((each for each in iter_langs() if each.pt3), key=lambda x: bool(x.pt1))
    names = {x.name.partition(" (")[0].casefold(): x.pt1 or x.pt3 for x in languages}
    codes = {code: x.pt1 or x.pt3 for x in languages for code in (x.pt2b, x.pt3) if code}
    return names | codes | {"greek": "el"}


def by_language(names: Iterable[tuple[str, str]]) -> CommonNames:
    """From pairs of a language and a name, the most usual names first.

    Repeats are left out, and so are names in what `language_tag` takes for no language.
    """
    found: dict[str, dict[str, str]] = {}
    for language, written in names:
        if (tag := language_tag(language)) and (name := " ".join(written.split())):
            found.setdefault(tag, {}).setdefault(name.casefold(), name)
    return {tag: tuple(own.values()) for tag, own in found.items()}


def merged(first: CommonNames, second: CommonNames) -> CommonNames:
    """In each language, the names of `first` come first."""
    if not (first and second):
        return first or second
    return by_language((tag, x) for each in (first, second) for tag in each for x in each[tag])


def every_name(named: Named) -> list[str]:
    translated = (name for names in named.common_names.values() for name in names)
    return list(dict.fromkeys(filter(None, (named.common_name, *translated))))


def asked_language(text: str) -> str:
    """The option `language`: tags, the best first, and `*` for any name. Raises ValueError."""
    tags = [_ANY if part.strip() == _ANY else language_tag(part) for part in text.split(",")]
    if None in tags or len(tags) > _MOST_ASKED:
        raise ValueError("give a language's code, such as fr, or a few, such as fr,en")
    return ",".join(dict.fromkeys(filter(None, tags)))


def browsers_language(accept_language: str) -> str | None:
    """The option for that header. Nobody chose it, so any name is better than none.

    >>> browsers_language("en;q=0.5, de-CH, it;q=0, fr;q=0.9")
    'de-CH,fr,en,*'
    """
    wishes = re.findall(r"([\w-]+)(?: *; *q=([01](?:\.\d*)?))?", accept_language[:255])
    weighed = ((language_tag(text), float(weight or 1)) for text, weight in wishes)
    tags = [tag for tag, weight in sorted(weighed, key=lambda each: -each[1]) if tag and weight]
    return ",".join([*tags[: _MOST_ASKED - 1], _ANY]) if tags else None


def translated(language: str | None, *sources: Named) -> Translation:
    """The names in the first of the languages asked for that has any. Earlier sources win.

    A name in no stated language stands in for an English one, and never for another.
    """
    usual = [(each.common_name, each.common_names) for each in sources if each.common_name]
    if language is None:
        return Translation((usual[0][0],)) if usual else Translation()
    for wanted in language.split(","):
        for source in sources:
            if tag := nearest_language(wanted, source.common_names):
                return Translation(source.common_names[tag], tag)
        for name, names in usual if wanted == _ANY or _base(wanted) == "en" else ():
            stated = _language_of(name, names)
            if wanted == _ANY or stated is None:
                return Translation((name,), stated)
    return Translation()


def nearest_language(wanted: str, tags: Iterable[str]) -> str | None:
    """`pt-BR` itself, or else `pt`, or else another kind of it."""
    alike = (tag for tag in tags if _base(tag) == _base(wanted))
    return min(alike, key=lambda tag: (tag != wanted, len(tag)), default=None)


def _base(tag: str) -> str:
    return tag.partition("-")[0]


def _language_of(usual: str, names: CommonNames) -> str | None:
    # Lists give several names in one cell.
    spellings = {usual.casefold(), re.split("[,;|/]", usual)[0].strip().casefold()}
    return next((tag for tag in names if any(x.casefold() in spellings for x in names[tag])), None)
