"""The family of each genus of land plants, from NCBI's taxonomy, which is in the public domain."""

from functools import cache
from pathlib import Path


def family_of(genus: str) -> str | None:
    return _families().get(genus.capitalize())


@cache
def _families() -> dict[str, str]:
    """Each line of the table is a family and then its genera."""
    lines = Path(__file__).with_name("genera.txt").read_text("utf-8").splitlines()
    return {genus: family for family, *genera in map(str.split, lines) for genus in genera}
