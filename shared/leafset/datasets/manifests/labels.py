"""A row's label, from a whole name or from a genus beside an epithet."""

import re

_WHOLE_NAME = re.compile(r"([×x] ?)?[A-Z][\w-]+[ _]([×x] ?|cf\.? |aff\.? )?[a-z-]{2,}(\s|$)")
_RANK_WORDS = {"subspecies": "subsp.", "subsp": "subsp.", "variety": "var.", "form": "f."}


def whole_name(name: str | None, genus: str | None, lower: str | None, rank: str) -> str | None:
    """`name` may be a whole name or an epithet. `lower` is a subspecies or the like, of `rank`."""
    if not (name and genus):
        return name or genus
    if _WHOLE_NAME.match(name) or genus.casefold() in re.split(r"[\s_?×.]+", name.casefold()):
        return name
    words = [genus, name.removeprefix(f"{genus[0]}.").strip()]
    if lower and lower.islower():
        words += [lower if " " in lower else f"{_RANK_WORDS.get(rank.lower(), '')} {lower}".strip()]
    return " ".join(words)
