"""What the words of a list say of a name: how it stands, and whether the plant occurs."""

import re
from enum import IntEnum
from functools import lru_cache


class Standing(IntEnum):
    """Of the rows that share a name, those that stand first say what it means."""

    ACCEPTED = 0
    PROVISIONAL = 1
    SYNONYM = 2
    UNCHECKED = 3
    """Or another thing than a species of that name, such as a complex, a section or a fungus."""
    OBSOLETE = 4
    """A misspelling, a withdrawn name, or the synonym of a fungus."""
    ILLEGITIMATE = 5
    """It may be a homonym, whether or not the list has the legitimate name."""
    MENTIONED = 6
    """As another name's accepted one only, so that it may be a synonym in its turn."""
    NAMESAKE = 7
    """A synonym whose name alone means something else. Only its id leads to the accepted name."""
    PARTIAL = 8
    """A synonym of several taxa."""
    MISAPPLIED = 9


ACCEPTED_NAMES = frozenset({Standing.ACCEPTED, Standing.PROVISIONAL, Standing.UNCHECKED})
GIVING_NAMES = frozenset({Standing.SYNONYM, Standing.OBSOLETE, Standing.ILLEGITIMATE})
SYNONYMS = GIVING_NAMES | {Standing.NAMESAKE, Standing.PARTIAL}
NO_NOTES = frozenset[str | None]()


class Presence(IntEnum):
    """Of a taxon's rows, the highest counts."""

    UNSTATED = 0
    ABSENT = 1
    PRESENT = 2


# The first that fits counts, as in "synonym, pro parte".
_STATUSES = {
    "misapplied": r"misappl|mal appliq",
    "partial": r"pro ?parte|\bp\. ?p\b|ambiguous|partial syn",
    "illegitimate": r"illegit|invalid|rejected|homonym",
    "obsolete": r"orthograph|misspel|deprecated|inactive|^false$",
    "synonym": r"s[iy]n[oó]n[iy]m|^syn\b|basionym|(not |un)accepted",
    "provisional": r"provision",
    "unchecked": r"un(checked|placed|resolved|assessed|certain)|doubtful|bare name",
}
_NOTES = re.compile(
    r"\b(?:(?P<misapplied>[Aa]u(?:ct|ctt|ctorum|th)\b|sensu (?!lat|str|ampl)|[Mm]isappl)"
    r"|(?P<homonym>(?:non|nec) \(?[A-Z]|homonym)|(?P<partial>p\. ?p\b|pro parte|in part\b)"
    r"|(?P<wide>aggr?\b|aggregate|s\. ?l(?:at)?\b|sensu (?:lato|amplo))"
    r"|(?P<illegitimate>nom\.? ?(?:illeg|inval|nud|rej)|hort\b))"
)
# With TAXREF's codes for an aggregate, a subgenus and a section.
_BESIDE_A_RANK = re.compile(r".*(complex|agg|group|section|series|subgenus).*|ages|ssgn|s[sb]?co?")
_ABSENT = re.compile(
    r"(http\S+ ?\w*/)?((locally|regionally|nationally|presumed|probably|now) )?"
    r"(extinct|extirpated|eradicated|absente?|excluded|not ?(present|found|there|detected)"
    r"|does not occur|(\w+ in )?error|erroneous(ly reported)?"
    r"|disparue?|[eé]teinte?|exclue?|mentionné par erreur"
    r"|ausente|abwesend|ausgestorben)( ?[(,:;–-].*)?"
)
_OTHER_LIFE = re.compile(
    r"animal(ia|s)?|metazoa|bacteria|archaea|protozoa|virus(es)?|\w+virae|zoological|bacterial"
)
_OTHER_FLORA = ("fungi", "chromista")


@lru_cache(maxsize=1 << 16)
def notes_in(authors: str) -> frozenset[str | None]:
    """What botanists add to a name's authors, such as `auct. non` or `p.p.`."""
    return (
        frozenset(found.lastgroup for found in _NOTES.finditer(" ".join(authors.split())))
        or NO_NOTES
    )


@lru_cache(maxsize=1024)
def standing_of(
    status: str, rank: str, kingdom: str, notes: frozenset[str | None], names_another: bool
) -> Standing:
    """`names_another` is true of a row that gives another name or id as the accepted one."""
    said = next((each for each, words in _STATUSES.items() if re.search(words, _words(status))), "")
    is_synonym = names_another or said in ("synonym", "illegitimate", "obsolete", "partial")
    # An accepted name may be "sensu" a flora, which only says whose limits it follows.
    if said == "misapplied" or ("misapplied" in notes and (is_synonym or "homonym" in notes)):
        return Standing.MISAPPLIED
    is_other_thing = bool({"homonym", "wide"} & notes or _BESIDE_A_RANK.fullmatch(_words(rank)))
    is_lesser = _words(kingdom) in _OTHER_FLORA or "illegitimate" in notes
    if not is_synonym:
        if is_other_thing or is_lesser or "partial" in notes or said == "unchecked":
            return Standing.UNCHECKED
        return Standing.PROVISIONAL if said == "provisional" else Standing.ACCEPTED
    if said == "partial" or "partial" in notes:
        return Standing.PARTIAL
    if is_other_thing:
        return Standing.NAMESAKE
    if "illegitimate" in {said, *notes}:
        return Standing.ILLEGITIMATE
    return Standing.OBSOLETE if is_lesser or said == "obsolete" else Standing.SYNONYM


@lru_cache(maxsize=1024)
def says_absent(status: str) -> bool:
    return _ABSENT.fullmatch(_words(status)) is not None


@lru_cache(maxsize=1024)
def is_other_life(kingdom_or_code: str) -> bool:
    """Fungi and algae are not, as floras and herbaria have them."""
    return _OTHER_LIFE.fullmatch(_words(kingdom_or_code)) is not None


def _words(text: str) -> str:
    return " ".join(text[:100].casefold().replace("_", " ").split()).strip(".()[]")
