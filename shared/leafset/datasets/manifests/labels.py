"""A row's label, from a whole name or from a genus beside an epithet."""

import re

from leafset.names.as_typed import split_cultivar

_WHOLE_NAME = re.compile(r"([×x] ?)?[A-Z][\w-]+[ _]([×x] ?|cf\.? |aff\.? )?[a-z-]{2,}(\s|$)")
_RANK_WORDS = {
    **dict.fromkeys(("subspecies", "subsp", "ssp"), "subsp."),
    **dict.fromkeys(("variety", "var"), "var."),
    **dict.fromkeys(("form", "forma", "f"), "f."),
}


def fullest(names: list[str]) -> str | None:
    """The first, unless that is a bare epithet and a later column spells the name out."""
    if names and names[0].islower():
        epithet = names[0].split()[0]
        return next((name for name in names if epithet in name.split()[1:]), names[0])
    return next(iter(names), None)


def whole_name(name: str | None, genus: str | None, lower: str | None, rank: str) -> str | None:
    """`name` may be a whole name or an epithet. `lower` is a subspecies or the like, of `rank`."""
    if not (name and genus):
        return name or genus
    first_parent = re.split(r"(?<=\w{3}) [x×] ", name.casefold())[0]
    if _WHOLE_NAME.match(name) or genus.casefold() in re.split(r"[\s_?×.]+", first_parent):
        return name
    words = [genus, name.removeprefix(f"{genus[0]}.").strip()]
    if lower and lower.islower():
        rank_word = "" if " " in lower else _RANK_WORDS.get(rank.lower().rstrip("."), "")
        words += filter(None, (rank_word, lower))
    return " ".join(words)


def with_cultivar(name: str, cultivar: str) -> str:
    bare = re.sub(r"^cv\.? ", "", cultivar).strip("'\"\u2018\u2019\u201c\u201d ")
    return name if not bare or split_cultivar(name)[1] else f"{name} '{bare}'"
