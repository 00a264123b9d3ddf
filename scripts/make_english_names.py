"""Writes the table of land plants' English names, from NCBI's taxonomy (public domain).

The taxonomy comes with the package `taxoniq`, which is too large to ship:
uv run --no-project --with taxoniq scripts/make_english_names.py
"""

import re
from pathlib import Path

from taxoniq import Rank, Taxon  # type: ignore[import-not-found]

LAND_PLANTS = 3193
TABLE = Path(__file__).parents[1] / "shared/leafset/names/english.txt"


def is_land_plant(taxon: Taxon) -> bool:
    return any(each.tax_id == LAND_PLANTS for each in taxon.lineage)


def main() -> None:
    plants = Taxon(LAND_PLANTS)
    # The package has no public way to list the taxa that have a common name.
    named = (Taxon(int(number)) for number in plants._get_db("common_name_pos").iterkeys())
    lines = [
        f"{each.scientific_name}\t{each.common_name}"
        for each in named
        if each.division_id == plants.division_id
        and each.rank == Rank.species
        and re.fullmatch(r"[A-Z][a-z]+ (x )?[a-z-]+", each.scientific_name)
        and is_land_plant(each)
    ]
    TABLE.write_text("\n".join(sorted(lines)) + "\n", "utf-8")


if __name__ == "__main__":
    main()
