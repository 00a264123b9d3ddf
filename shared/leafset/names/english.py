"""English names of species, from NCBI's taxonomy, which is in the public domain."""

from functools import cache
from pathlib import Path

from leafset.names.parsing import parse_name, species_of


@cache
def english_names() -> dict[str, str]:
    lines = Path(__file__).with_name("english.txt").read_text("utf-8").splitlines()
    return dict(line.split("\t") for line in lines)


def english_name(scientific: str) -> str | None:
    return english_names().get(species_of(parse_name(scientific)).canonical.replace("×", "x"))
