"""What people type in labels that the name parser would misread: doubts, capitals, cultivars."""

import re

from leafset.names.genera import ALTERNATIVE_FAMILIES

_FAMILY = "|".join(["[a-z]+aceae", *ALTERNATIVE_FAMILIES])
_DOUBT = re.compile(
    r"\(?[?\uff1f]+\)?|(?:\b(?:(?:vel|ex|sp\.?) ){1,2}|\()?(?<![^\s(_])"
    # In "Vitellaria paradoxa C.F.Gaertn." they are an author's initials.
    r"(?!(?<=[ (])(?-i:C\.F\. ?[A-Z][a-z.]))"
    r"(?P<word>c\.?f|cfr|conf|aff|nr|prob|poss|near|probably|possibly|perhaps|maybe|likely"
    r"|uncertain|doubtful|tentative)(?:\.\)?|\)|(?![^\s_]))(?![\s_]*\d)",
    re.IGNORECASE,
)
_CULTIVAR = re.compile(r"""\s(?:(?:cv\.?\s+)?['"‘’“](?P<quoted>.+)['"’”]|cv\.?\s+(?P<bare>.+))""")  # noqa: RUF001
_ITALICS = re.compile(r"</?(?:i|em)>|\*", re.IGNORECASE)
_LEADING_FAMILY = re.compile(rf"^(?i:{_FAMILY})[:,]? (?=[A-Z][a-z]+ (?:[x×] )?[a-z-]{{4,}}(?: |$))")
_EPITHET_SET_OFF = re.compile(
    r"^([A-Z][a-z]+)(?:,| L\.)? \[?(?!sensu|emend|auct)([a-z-]{4,})\]?(?= |$)"
)
_PARENTS = re.compile(r"^(\S+ (?:[x×] |×)[a-z].*?) [\[(][^()\[\]]+ [x×] [^\[\]]+[\])]$")
_HYBRID_SIGN = re.compile(r"[×✕✖]|(?<!\S)[xX](?=\s)")
_WORD = r"[^\W\d_]{2,}(?:-[^\W\d_]+)*(?![^\s(])"
_FIRST_WORDS = re.compile(
    rf"(?P<sign>× )?(?P<genus>{_WORD})(?P<epithet> (?:× )?{_WORD}| spp?\.)?", re.I
)
_LOWER_RANK = re.compile(rf" (?:subsp|ssp|var|forma)\.? {_WORD}", re.IGNORECASE)
_ABOVE_GENUS = re.compile(rf"{_FAMILY}|.*(oideae|ales|opsida|phyta)", re.IGNORECASE)
# "Quercus Ilex" is a species and "Corylus Miller" a genus, and only the word can tell. Taking an
# author for an epithet gives a name that no model knows, which is the safer mistake.
_AUTHORS_OF_GENERA = frozenset(
    """adanson aiton aublet baillon banks bentham blume boissier britton brown bunge candolle
    carrière cavanilles decaisne desfontaines desvaux don duhamel dumortier durazzini ehrhart
    endlicher engler forster gaertner gray griffith hill hooker jacquin jussieu koch koehne kunth
    kuntze lamarck laxmann lindley link linnaeus linné loureiro maximowicz medikus michaux miller
    miquel moench molina nees nuttall persoon planchon rafinesque rehder roxburgh salisbury
    schott schreber scopoli siebold smith spach sprengel swartz thunberg torrey tournefort trew
    vahl ventenat wallich walter willdenow zuccarini""".split()  # noqa: SIM905
)


def split_doubt(label: str) -> tuple[str, str | None]:
    """The label without its `cf.`, `aff.` or `?`, wherever that stands, and that qualifier."""
    found = _DOUBT.search(label)
    if found is None:
        return label, None
    word = (found["word"] or "?").lower().replace(".", "")
    qualifier = f"{word}." if word in ("cf", "cfr", "conf", "aff", "nr", "prob", "poss") else word
    return " ".join(_DOUBT.sub(" ", label).split()), qualifier


def with_doubt(name: str, qualifier: str) -> str:
    """The inverse of `split_doubt`. A name that has a doubt already keeps that one."""
    if split_doubt(name)[1]:
        return name
    genus, _, rest = name.partition(" ")
    is_latin = qualifier in ("cf.", "aff.", "nr.") and rest[:1].islower()
    return f"{genus} {qualifier} {rest}" if is_latin else f"{name} ({qualifier})"


def split_cultivar(label: str) -> tuple[str, str | None]:
    found = _CULTIVAR.search(label)
    return _CULTIVAR.sub("", label), found and (found["quoted"] or found["bare"])


def without_layout(label: str) -> str:
    """Without italics, a family in front, a hybrid's parents, or signs that set the epithet off."""
    label = _PARENTS.sub(r"\1", " ".join(_ITALICS.sub("", label).replace("_", " ").split()))
    return _EPITHET_SET_OFF.sub(r"\1 \2", _LEADING_FAMILY.sub("", label))


def ends_with_author(label: str) -> bool:
    return label.rpartition(" ")[2].lower() in _AUTHORS_OF_GENERA


def as_botanists_write(label: str) -> str:
    """A capital for the genus, none for epithets, and spaces around a hybrid sign."""
    label = " ".join(_HYBRID_SIGN.sub(" × ", label).split())
    start = _FIRST_WORDS.match(label)
    if start is None:
        return label
    second = start["epithet"] or ""
    if not (_ABOVE_GENUS.fullmatch(start["genus"]) or second[1:].lower() in _AUTHORS_OF_GENERA):
        second = second.lower()
    rest = _LOWER_RANK.sub(lambda rank: rank[0].lower(), label[start.end() :])
    return f"{start['sign'] or ''}{start['genus'].capitalize()}{second}{rest}"
