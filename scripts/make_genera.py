"""Writes the table of land plants' genera and families, from NCBI's taxonomy (public domain).

The taxonomy comes with the package `taxoniq`, which is too large to ship:
uv run --no-project --with taxoniq scripts/make_genera.py
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from taxoniq import NoValue, Rank, Taxon  # type: ignore[import-not-found]

LAND_PLANTS = 3193
TABLE = Path(__file__).parents[1] / "shared/leafset/names/genera.txt"


def descendants(taxon: Taxon, rank: Rank) -> Iterator[Taxon]:
    if taxon.rank == rank:
        yield taxon
    elif taxon.rank != Rank.species:
        for child in children(taxon):
            yield from descendants(child, rank)


def children(taxon: Taxon) -> list[Taxon]:
    try:
        return list(taxon.child_nodes)
    except NoValue:
        return []


def genera_of(family: Taxon) -> set[str]:
    """Hybrid genera are written "x Sorbaronia", and placeholders have several words or quotes."""
    names = (genus.scientific_name.removeprefix("x ") for genus in descendants(family, Rank.genus))
    return {name for name in names if " " not in name and name[0].isupper()}


def main() -> None:
    families = {
        family.scientific_name: genera_of(family)
        for family in descendants(Taxon(LAND_PLANTS), Rank.family)
    }
    uses = Counter(genus for genera in families.values() for genus in genera)
    lines = [
        " ".join([family, *sorted(genus for genus in genera if uses[genus] == 1)])
        for family, genera in sorted(families.items())
        if genera
    ]
    TABLE.write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
