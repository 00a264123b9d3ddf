"""One normaliser of scientific names, for training, label checks and determinations."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

_RANKS = {
    **dict.fromkeys(("subsp", "ssp", "subspecies"), "subsp."),
    **dict.fromkeys(("var", "variety"), "var."),
    **dict.fromkeys(("f", "fo", "forma"), "f."),
}
_NO_EPITHET = {"sp", "spp", "spec", "indet"}
_DOUBTS = {"cf", "aff"}
# Lower-case words that belong to an authorship, and so are never an epithet.
_AUTHOR_WORDS = {
    *("ex", "et", "in", "al", "de", "del", "der", "den", "du", "la", "le", "van", "von", "fil"),
    *("auct", "hort", "non", "nom", "sensu", "emend", "agg"),
}
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_CULTIVAR = re.compile(r"""\s(?:['"‘’“](?P<quoted>.+)['"’”]|cv\.?\s+(?P<bare>.+))""")  # noqa: RUF001
_YEAR = re.compile(r"(?<=[.,)] )\d{4}\b|(?<= )[A-Z]\w+ \d{4}\b")
# Such as "Northern Red Oak" or "Oak (red)", whose last word is no author.
_VERNACULAR = re.compile(r"([A-Z][a-z-]+ ){2,}[A-Z][a-z-]+|.*\([a-z ]+\)")
_OPTIONAL_SIGNS = re.compile(r"[\u0300-\u036f×']|(?<!\d)[-.]|[-.](?!\d)")
_HYBRID_SIGN = re.compile(r"[×✕✖]|(?<!\S)[xX](?=\s)")


@dataclass(frozen=True)
class Name:
    """A name in its usual spelling, such as `Platanus × hispanica`, and its authors."""

    canonical: str
    authorship: str | None = None

    @property
    def key(self) -> str:
        """Equal for two spellings of one name. Hybrid signs and hyphens are often left out."""
        letters = unicodedata.normalize("NFKD", self.canonical.casefold())
        return " ".join(_OPTIONAL_SIGNS.sub("", letters).replace("_", " ").split())

    @property
    def genus(self) -> str:
        return self.canonical.removeprefix("× ").partition(" ")[0]


@lru_cache(maxsize=4096)
def parse_name(text: str) -> Name:
    """Split a label into name and authorship. A label that is no Latin name stays as it is.

    >>> parse_name("quercus ILEX L. ssp. ballota (Desf.) Samp.")
    Name(canonical='Quercus ilex subsp. ballota', authorship='(Desf.) Samp.')
    """
    written = Name(" ".join(unicodedata.normalize("NFC", text).split()))
    label = " ".join(written.canonical.replace("_", " ").split())
    if _VERNACULAR.fullmatch(label):
        return written
    cultivar = _CULTIVAR.search(label)
    words = _HYBRID_SIGN.sub(" × ", _CULTIVAR.sub("", label)).split()
    parts = [words.pop(0)] if words[:1] == ["×"] else []
    # A number in a label such as "Quercus sp. 2" is what tells it from its neighbours.
    if not words or not _WORD.fullmatch(words[0]) or re.search(r"\d", _YEAR.sub("", label)):
        return written
    parts.append(words.pop(0).capitalize())

    if len(words) > 1 and (words[0] == "×" or _bare(words[0]) in _DOUBTS):
        parts.append("×" if words[0] == "×" else f"{_bare(words[0])}.")
        del words[0]
    if len(words) == 1 and _bare(words[0]) in _NO_EPITHET:
        words = []
    elif words and _WORD.fullmatch(words[0]) and _bare(words[0]) not in _NO_EPITHET:
        parts.append(words.pop(0).lower())
    elif words and _bare(words[0]) in _NO_EPITHET:
        return written

    lower_ranks, authors = _split_lower_ranks(words, shouted=label.isupper())
    parts += lower_ranks
    if cultivar:
        parts.append(f"'{cultivar['quoted'] or cultivar['bare']}'")
    return Name(" ".join(parts), " ".join(authors) or None)


def _split_lower_ranks(words: list[str], *, shouted: bool) -> tuple[list[str], list[str]]:
    """What follows a binomial: subspecies, varieties or a second parent, then the last authors."""
    parts: list[str] = []
    authors: list[str] = []
    remaining = list(words)
    while remaining:
        word = remaining.pop(0)
        rank = _RANKS.get(_bare(word))
        following = remaining[0] if remaining else ""
        if word == "×" and remaining:
            parent = parse_name(" ".join(remaining)).canonical
            return [*parts, "×", parent if following[0].isupper() else parent.lower()], []
        # "f." is also "filius", as in "Hook. f. Thomson", where no lower-case word follows.
        if rank and _is_epithet(following.lower() if shouted or rank != "f." else following):
            parts += [rank, remaining.pop(0).lower()]
            authors = []
        elif not authors and _is_epithet(word):
            parts.append(word)
        else:
            authors.append(word)
    return parts, authors


def without_lower_ranks(canonical: str) -> str:
    """The name up to its subspecies, variety, form or cultivar."""
    return re.split(r" (?:subsp\.|var\.|f\.|')", canonical)[0]


def _bare(word: str) -> str:
    return word.lower().rstrip(".")


def _is_epithet(word: str) -> bool:
    return bool(_WORD.fullmatch(word)) and word.islower() and word not in _AUTHOR_WORDS


class Synonyms:
    """A table from synonyms to accepted names."""

    def __init__(self, accepted_names: Mapping[str, str] | None = None) -> None:
        self._accepted = {
            parse_name(synonym).key: parse_name(accepted)
            for synonym, accepted in (accepted_names or {}).items()
        }

    def accepted(self, label: str) -> Name:
        """The label's name, after following the table to its end."""
        name, seen = parse_name(label), set()
        while name.key in self._accepted and name.key not in seen:
            seen.add(name.key)
            name = self._accepted[name.key]
        return name


class NameIndex:
    """Finds the class that a label means, among those of a model."""

    def __init__(self, species: Iterable[str], synonyms: Synonyms | None = None) -> None:
        self._synonyms = synonyms or Synonyms()
        names = list(species)
        self._species = {self._synonyms.accepted(name).key: name for name in names}
        self._species |= {parse_name(name).key: name for name in names}

    def find(self, label: str) -> str | None:
        """The class as the model spells it. A variety or cultivar falls under its species."""
        name = self._synonyms.accepted(label)
        if name.key in self._species:
            return self._species[name.key]
        species = without_lower_ranks(name.canonical)
        if len(words := species.split()) == 3 and all(map(_WORD.fullmatch, words)):
            species = " ".join(words[:2])
        return self._species.get(self._synonyms.accepted(species).key)
