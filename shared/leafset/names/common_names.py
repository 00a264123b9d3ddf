"""Common names by language. A language is a tag as browsers send it, such as `fr` or `pt-BR`."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

CommonNames = Mapping[str, tuple[str, ...]]
"""Each language's names, the most usual first."""

_TAG = re.compile(r"([a-z]{2,3})((?:[-_][a-z0-9]{2,8}){0,3})", re.IGNORECASE)
# Lists and browsers use either code for the same written language.
_SAME_LANGUAGE = {"no": "nb", "cmn": "zh", "iw": "he", "in": "id"}
_NO_LANGUAGE = ("und", "mul", "mis", "zxx")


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
