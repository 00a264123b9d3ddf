"""The species that a model knows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from leafset.names.genera import family_of
from leafset.names.parsing import without_lower_ranks
from leafset.results.result import AcceptedTaxon, CommonTaxon, Rank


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


def with_families(species: Sequence[Species]) -> tuple[Species, ...]:
    """One that lacks a family takes that of others of its genus, or else the built-in one."""
    given = {each.genus: each.family for each in species if each.family}

    def placed(lacking: Species) -> Species:
        family = given.get(lacking.genus) or family_of(lacking.genus)
        return replace(lacking, family=family) if family else lacking

    return tuple(each if each.family else placed(each) for each in species)


def taxon_at(species: Species, rank: Rank) -> str | None:
    """Without a family, a first word may be no genus, as in "Red oak"."""
    if rank == "species":
        return species.name
    if species.name.endswith("aceae"):
        return species.name if rank == "family" else None
    return species.family and (species.genus if rank == "genus" else species.family.capitalize())


def as_accepted(species: Species, probability: float) -> AcceptedTaxon:
    """A model may have a whole genus or family as one class."""
    ranks: tuple[Rank, ...] = ("family", "genus", "species")
    rank = next(rank for rank in ranks if taxon_at(species, rank) == species.name)
    return AcceptedTaxon(rank, species.name, probability)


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
