"""The species that a model knows."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafset.names.parsing import without_lower_ranks
from leafset.results.result import CommonTaxon


@dataclass(frozen=True)
class Species:
    """A class of the model, with the plants and leaves that it was trained on."""

    name: str
    family: str | None = None
    common_name: str | None = None
    authorship: str | None = None
    taxon_id: str | None = None
    gbif_id: str | None = None
    plants: int = 0
    leaves: int = 0

    @property
    def genus(self) -> str:
        first, *rest = self.name.split()
        return rest[0] if first in ("x", "×") and rest else first.removeprefix("×")


def common_taxon(members: Sequence[Species]) -> CommonTaxon | None:
    """The lowest taxon that holds all of `members`, if their names or families give one."""
    first = members[0]
    if len(members) == 1:
        if " " in first.name:
            return CommonTaxon("species", first.name)
        if first.name.endswith("aceae"):
            return CommonTaxon("family", first.name)
    species = without_lower_ranks(first.name)
    if " " in species and all(without_lower_ranks(member.name) == species for member in members):
        return CommonTaxon("species", species)
    if all(member.genus == first.genus for member in members):
        return CommonTaxon("genus", first.genus)
    if first.family and all(
        (member.family or "").casefold() == first.family.casefold() for member in members
    ):
        return CommonTaxon("family", first.family)
    return None
