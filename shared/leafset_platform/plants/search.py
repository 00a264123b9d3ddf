"""Finding a plant by what people know it by. Each plant keeps those words in one column."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping

import sqlalchemy as sa

from leafset_platform.db.tables import plants

# A few hexadecimal digits would be found in many ids by chance.
_SHORTEST_PART_OF_ID = 8


def searchable(text: str) -> str:
    """Without case and accents, which SQLite and PostgreSQL would treat differently."""
    if text.isascii():
        return text.lower().replace("\0", "")
    letters = unicodedata.normalize("NFKD", text.casefold().replace("×", " x "))
    return "".join(each for each in letters if each != "\0" and not unicodedata.combining(each))


def keywords_of(*values: object) -> str:
    """The text and the numbers in `values`, also those inside lists and mappings."""
    return "\n".join(map(searchable, dict.fromkeys(_texts(values))))


def matches(query: str) -> Iterator[sa.ColumnElement[bool]]:
    """One condition for each word. A hybrid sign is skipped, since names often leave it out."""
    words = searchable(query).split()
    for word in [word for word in words if word != "x"] or words:
        found = plants.c.keywords.contains(word, autoescape=True)
        in_id = plants.c.id.contains(word, autoescape=True)
        yield found | in_id if len(word) >= _SHORTEST_PART_OF_ID else found


def _texts(values: Iterable[object]) -> Iterator[str]:
    for value in values:
        if isinstance(value, Mapping):
            yield from _texts(value.values())
        elif isinstance(value, list):
            yield from _texts(value)
        elif value is not None:
            yield str(value)
