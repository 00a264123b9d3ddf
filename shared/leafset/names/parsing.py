"""One reading of scientific names, for training, label checks, determinations and exports."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import nameparser

from leafset.names.as_typed import (
    as_botanists_write,
    ends_with_author,
    split_cultivar,
    split_doubt,
    without_layout,
)
from leafset.names.genera import ALTERNATIVE_FAMILIES

_LONGEST_NAME = 500
_YEAR = re.compile(r"(?<=[.,)])\s*\(?\d{4}\b|(?<= )[A-Z]\w+ \(?\d{4}\b")
# Such as "Northern Red Oak", "Oak (red)", "Type A" or "Tree of heaven", which have no author.
_VERNACULAR = re.compile(
    r"([A-Z][a-z-]+ ){2,}[A-Z][a-z-]+|.*\([a-z ]+\)|\S+ [A-KM-Za-z]|\S+ (?i:of|de|du|à|des?|di) .+"
)
# A word in small letters that is no rank, and no part of an author's name or of a citation.
_EPITHET = (
    r"(?<![\w'.-])(?!(?:sensu|lato|stricto|forma|subsp\w*|variety|emend|auct|species|indet|spec"
    r"|della|delle|filius)\b)[a-z]{4,}(?![\w.])"
)
_ALTERNATIVES = re.compile(
    r"[a-z]{3} ?/ ?[A-Za-z]|[a-z]{3} (or|vel) \w"
    rf"|^\S+ \w[^'\"\u2018\u201c]*(/| or | ou | oder | and | & ) ?"
    rf"([A-Z][a-z]+ |[A-Z]\. )?{_EPITHET}"
    rf"|^(?P<genus>(?P<initial>[A-Z])\w+) .+[,;] ((?P=genus)|(?P=initial)\.) {_EPITHET}"
)
# "Ulmus campestris auct. non L." is what others wrongly called so, and not Linnaeus's species.
_MISAPPLIED = re.compile(
    r"(?P<name>\S+ \S+.*?) (sensu|auct|(?:[A-Z]\w+\. )?auth)\b.*?[ .,(]non (?P<author>[^)]+|.+?)\)?"
)
_UNNAMED_HYBRID = re.compile(r"\S+ \S+.* \(?([x×]|hybrid|hybr?\.)\)?", re.IGNORECASE)
_NO_EPITHET = re.compile(r"^(\S+) (gen\.? (et )?)?(s[ps]?p\.? ?)?(indet\.?|unknown)?$")
# The parser would drop such words, or swap their letters for Latin ones that look alike.
_OTHER_SCRIPT = re.compile(r"(\S+ )?\S*[\u0370-\u1dff\u2e80-\U0010ffff]")
# What people write where they have no name to give.
_PLACEHOLDER = re.compile(
    r"(indet\w*|undet\w*|unident\w*|unknown|unnamed|not (yet )?(identifi\w+|det\w*|known|sure)"
    r"|no (id|name|idea|clue|plant|leaf)|incertae sedis|spp?(\.? indet)?|tbd|unsure|unclear|dunno"
    r"|(i )?(do|can) ?(n['\u2019]?t|not|['\u2019]?t) (know|tell|say|see|identify)( it)?|idk|n/a"
    r"|none([ _-]of[ _-](these|them|the above))?|nothing|skip(ped)?|(is )?not an? (plant|leaf|tree)"
    r"|non[- ]?plant|(too )?blurr(y|ed)|(bad|poor) (photo|picture|image)|inconnue?|indéterminée?"
    r"|(je )?ne sais pas|unbekannt|unbestimmt|wei(ß|ss) nicht|desconocid[ao]|no (lo )?sé|onbekend"
    r"|)[.!]*( (plant|tree|shrub|leaf|taxon|species|spp?)\.?)?",
    re.IGNORECASE,
)
_NONE_OF_THESE = re.compile(r"none[ _-]of[ _-](these|them|the above)\.?", re.IGNORECASE)
_OPTIONAL_SIGNS = re.compile(r"[\u0300-\u036f×']|(?<!\d)[-.]|[-.](?!\d)")
# The parser tells a rank by the name's ending, which these lack.
_RANKS = {
    "Plantae": "kingdom",
    **dict.fromkeys(("Angiospermae", "Gymnospermae", "Angiosperms", "Gymnosperms"), "class"),
    **dict.fromkeys(("Dicotyledones", "Monocotyledones", "Eudicots", "Monocots"), "class"),
    **dict.fromkeys(ALTERNATIVE_FAMILIES, "family"),
}
_BELOW_SPECIES = {
    *("subspecies", "variety", "subvariety", "form", "subform", "convariety", "proles"),
    *("cultivar", "cultivar_group", "grex", "other"),
}
# A genus and an epithet, or the parents of a hybrid.
_BINOMIAL = re.compile(r"(× )?\S+ (× )?[a-z][\w-]+(?![\w.])( × ([A-Z]\w+ )?[a-z][\w-]+)*")
_LATIN_ENDINGS = tuple("aeimnorsux")
_PARSERS_RANKS = {
    "SPECIES_AGGREGATE": "species",
    "INFRASPECIFIC_NAME": "subspecies",
    "SECTION_BOTANY": "section",
    "UNRANKED": "genus",
    # Zoology reserves the ending of "Linaria" and "Fritillaria" for this rank.
    "INFRAORDER": "genus",
}
# Words that stand where a genus, an epithet or an author would, and are none.
_NO_NAMES = frozenset(
    """cf cfr conf aff nr prob poss near probably possibly perhaps maybe likely uncertain doubtful
    tentative sp spp spec species indet undet unident unknown sensu auct auctorum auth emend hort
    ined comb nom non nec agg aggr aggregate complex group sect section series subg subsp ssp var
    variety forma cv x hybrid hyb hybr oder della delle virus""".split()  # noqa: SIM905
)
_PLAIN_EPITHET = r"[a-z]{4,}(?:-[a-z]{2,})?"
_AUTHOR = r"\(?(?!C\.?[Ff]\.?(?: |$))[A-ZÀ-ÖØ-ÞČŠŽŁ][A-Za-zÀ-ÖØ-öø-ž.'-]*+\)?,?"
_AUTHORS = rf"{_AUTHOR}(?: (?:(?:&|ex|et|de|van|von|du) )?{_AUTHOR}| (?:&|et) al\.\)?,?)*+"
_PLAIN_RANKS: dict[str | None, str] = {
    None: "species",
    "subsp.": "subspecies",
    "var.": "variety",
    "f.": "form",
    "subvar.": "subvariety",
    "subf.": "subform",
}
_PLAIN = re.compile(
    rf"(([A-Z][a-z]{{2,}}) (?:× )?({_PLAIN_EPITHET}))"
    rf"(?:( {_AUTHORS})? ((?:sub)?(?:var|f)\.|subsp\.) ({_PLAIN_EPITHET}))?"
    rf"(?: ({_AUTHORS}(?:(?<=,) \d{{4}})?)(?<!,))?"
)
# No higher rank has one of these endings.
_PLAIN_GENUS = re.compile(r"[A-Z][a-z]{2,40}(?:u[sm]|is|on|[bcghilmprs]a)")
_AUTHORS_WORDS = re.compile(r"[^ ().,]+")


@dataclass(frozen=True)
class Name:
    """A name in its usual spelling, such as `Platanus × hispanica`, without authors or doubts."""

    canonical: str
    authorship: str | None = None
    qualifier: str | None = None
    """How the label doubts the name: `cf.`, `aff.`, `?` and the like."""
    rank: str | None = None
    """In Darwin Core's words. None for a label that is no Latin name."""

    @property
    def key(self) -> str:
        """Equal for two spellings of one name. Hybrid signs and hyphens are often left out."""
        if self.canonical.isascii() and self.canonical.replace(" ", "").isalpha():
            return " ".join(self.canonical.lower().split())
        letters = unicodedata.normalize("NFKD", self.canonical.casefold())
        return " ".join(_OPTIONAL_SIGNS.sub("", letters).replace("_", " ").split())

    @property
    def genus(self) -> str:
        return self.canonical.removeprefix("× ").partition(" ")[0]

    @property
    def placeholder(self) -> bool:
        """Whether the label only says that the plant has no name yet, as `Indet.` does."""
        return _PLACEHOLDER.fullmatch(self.canonical) is not None


def as_typed(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(maxsize=4096)
def parse_name(text: str) -> Name:
    """Split a label into its parts. A label that is no Latin name stays as it is.

    >>> parse_name("quercus cf. ILEX L.")
    Name(canonical='Quercus ilex', authorship='L.', qualifier='cf.', rank='species')
    """
    written = as_typed(text)
    return plain_name(written) or _any_name(written)


def plain_name(text: str) -> Name | None:
    """The name, if it is written just as floras print it, which is many times as quick to read."""
    found = _PLAIN.fullmatch(text) if len(text) <= _LONGEST_NAME else None
    if found is None:
        is_genus = _PLAIN_GENUS.fullmatch(text) and not _PLACEHOLDER.fullmatch(text)
        return Name(text, rank="genus") if is_genus and text.lower() not in _NO_NAMES else None
    species, genus, epithet, its_authors, rank, lower, authors = found.groups()
    words = [genus.lower(), epithet, lower]
    if authors or its_authors:
        words += _AUTHORS_WORDS.findall(f"{its_authors or ''} {authors or ''}".lower())
    if not _NO_NAMES.isdisjoint(words) or _PLACEHOLDER.fullmatch(species):
        return None
    canonical = f"{species} {rank} {lower}" if rank else species
    return Name(canonical, authors, None, _PLAIN_RANKS[rank])


def _any_name(written: str) -> Name:
    if len(written) > _LONGEST_NAME:
        return Name(written)
    label, qualifier = split_doubt(written)
    if _ALTERNATIVES.search(label):
        return Name(label, qualifier=qualifier or "?")
    if (found := _MISAPPLIED.fullmatch(label)) and (meant := _latin_name(found["name"])):
        return Name(f"{meant.canonical} auct. non {found['author']}", qualifier=qualifier)
    bare = without_layout(label)
    name = _latin_name(bare)
    # A class is found again by its name, which must therefore read as itself.
    again = _latin_name(name.canonical) if name and name.canonical != bare else None
    if name is None or (again or name).key != name.key:
        name = Name(label)
    return replace(name, qualifier=qualifier)


def _latin_name(label: str) -> Name | None:
    is_vernacular = _VERNACULAR.fullmatch(label) and not ends_with_author(label)
    if is_vernacular or _PLACEHOLDER.fullmatch(label) or _UNNAMED_HYBRID.fullmatch(label):
        return None
    label, cultivar = split_cultivar(_NO_EPITHET.sub(r"\1", label))
    # A number in a label such as "Quercus sp. 2" is what tells it from its neighbours.
    if re.search(r"\d", _YEAR.sub("", label)) or _OTHER_SCRIPT.match(label):
        return None
    name = _parse(as_botanists_write(label))
    if name and cultivar:
        return replace(name, canonical=f"{name.canonical} '{cultivar}'", rank="cultivar")
    return name


def _parse(label: str) -> Name | None:
    try:
        parsed = nameparser.parse(label, code="BOTANICAL")
    except nameparser.UnparsableNameError as error:
        return _hybrid_formula(label) if error.name_type == "FORMULA" else None
    if isinstance(parsed, nameparser.Informal):
        only_the_taxon = (parsed.phrase or "sp").rstrip(".") in ("sp", "spp", "spec", "indet")
        return _parse(parsed.taxon) if only_the_taxon and parsed.taxon != label else None
    canonical = parsed.canonical_name_without_authorship()
    # A label whose epithet the parser has missed must not pass as its genus.
    if not canonical or (" " not in canonical and re.search(_EPITHET, label)):
        return None
    # The parser would respell the authors, so they are taken from the label.
    tail = _after_last(canonical.rpartition(" ")[2], label)
    authorship = tail.strip(" ,") if parsed.authorship_complete() and tail != label else None
    rank = _RANKS.get(canonical) or _PARSERS_RANKS.get(parsed.rank, parsed.rank.lower())
    return Name(canonical, authorship or None, rank=rank)


def _after_last(word: str, label: str) -> str:
    """The whole label if it lacks the word. A pattern for each word would be slow to compile."""
    before, found, after = label.rpartition(word)
    while found and (before[-1:].isalnum() or after[:1].isalnum()):
        before, found, _ = before.rpartition(word)
        after = label[len(before) + len(word) :]
    return after if found else label


def _hybrid_formula(label: str) -> Name | None:
    """`Salix alba × fragilis`, or `Salix alba × Salix fragilis`."""
    first, *others = label.split(" × ")
    if not others or not (name := _parse(first)):
        return None
    parents = (
        parse_name(other).canonical if other[:1].isupper() else other.partition(" ")[0]
        for other in others
    )
    return Name(" × ".join([name.canonical, *parents]), rank="species")


def is_none_of_these(text: str) -> bool:
    return _NONE_OF_THESE.fullmatch(text.strip()) is not None


def looks_scientific(name: Name) -> bool:
    """A species' Latin name or a working name. The parser takes "Corn poppy" for Latin too."""
    if re.search(r"\d|\bsp\.", name.canonical):
        return True
    found = _BINOMIAL.match(name.canonical)
    return bool(name.rank and found and found[0].endswith(_LATIN_ENDINGS))


def common_name_keys(text: str | None, *, as_list: bool = True) -> set[str]:
    """Equal for two spellings of a common name. Lists give several in one cell."""
    whole = split_doubt(text or "")[0]
    names = [whole, *re.split(r"[,;|/]", whole)] if as_list else [whole]
    return {re.sub(r"[\W_]", "", Name(name).key) for name in names} - {""}


def without_lower_ranks(canonical: str) -> str:
    """The name up to its subspecies, variety, form or cultivar."""
    return re.split(r" (?:(?!sp\.|spp\.|cf\.|aff\.|auct\.)[a-z]+\.|')", canonical)[0]


def species_of(name: Name) -> Name:
    """The species of a subspecies, variety, form or cultivar. Any other name stays as it is.

    >>> species_of(parse_name("Platanus x hispanica 'Pyramidalis'")).canonical
    'Platanus × hispanica'
    """
    found = _BINOMIAL.match(name.canonical)
    if name.rank not in _BELOW_SPECIES or not found:
        return name
    return Name(found[0], qualifier=name.qualifier, rank="species")


class Synonyms:
    """A table from synonyms to accepted names."""

    def __init__(self, accepted_names: Mapping[str, str] | None = None) -> None:
        self._accepted = {
            parse_name(synonym).key: parse_name(accepted)
            for synonym, accepted in (accepted_names or {}).items()
        }

    def accepted(self, label: str) -> Name:
        """The label's name, after following the table to its end. Its doubt stays."""
        given = name = parse_name(label)
        seen = set()
        while name.key in self._accepted and name.key not in seen:
            seen.add(name.key)
            name = replace(self._accepted[name.key], qualifier=given.qualifier)
        return name
