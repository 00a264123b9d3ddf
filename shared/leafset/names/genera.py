"""The family of each genus of land plants, from NCBI's taxonomy, which is in the public domain."""

from functools import cache
from pathlib import Path

# The botanical code allows both names for these eight (Article 18.5).
ALTERNATIVE_FAMILIES = {
    "Compositae": "Asteraceae",
    "Cruciferae": "Brassicaceae",
    "Gramineae": "Poaceae",
    "Guttiferae": "Clusiaceae",
    "Labiatae": "Lamiaceae",
    "Leguminosae": "Fabaceae",
    "Palmae": "Arecaceae",
    "Umbelliferae": "Apiaceae",
}


def family_of(genus: str) -> str | None:
    return _families().get(genus.capitalize())


def standard_family(family: str) -> str:
    """Equal for two names or spellings of one family."""
    return ALTERNATIVE_FAMILIES.get(family.capitalize(), family.capitalize())


def is_family(name: str) -> bool:
    return standard_family(name) in _family_names()


@cache
def _family_names() -> frozenset[str]:
    return frozenset(_families().values())


@cache
def _families() -> dict[str, str]:
    """Each line of the table is a family and then its genera."""
    lines = Path(__file__).with_name("genera.txt").read_text("utf-8").splitlines()
    return {genus: family for family, *genera in map(str.split, lines) for genus in genera}
