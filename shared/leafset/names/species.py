"""The species that a model knows, and the taxa that hold them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from leafset.names.common_names import CommonNames
from leafset.names.genera import family_of, standard_family
from leafset.names.parsing import without_lower_ranks

Rank = Literal["species", "genus", "family"]


@dataclass(frozen=True)
class CommonTaxon:
    """The lowest taxon that holds every species of a set."""

    rank: Rank
    name: str


@dataclass(frozen=True)
class AcceptedTaxon:
    """The lowest taxon that can be accepted. It holds the first species of the set."""

    rank: Rank
    name: str
    probability: float


@dataclass(frozen=True)
class Species:
    """A class of the model, with the plants and leaves that it was trained on."""

    name: str
    family: str | None = None
    common_name: str | None = None
    """The one that is shown where no language is asked for."""
    authorship: str | None = None
    taxon_id: str | None = None
    gbif_id: str | None = None
    plants: int = 0
    leaves: int = 0
    common_names: CommonNames = field(default_factory=dict, hash=False)
    col_id: str | None = None
    """Its key in the Catalogue of Life, such as 72PQL."""

    @property
    def genus(self) -> str:
        first, *rest = self.name.split()
        return rest[0] if first in ("x", "×") and rest else first.removeprefix("×")


def with_families(species: Sequence[Species]) -> tuple[Species, ...]:
    """One that lacks a family takes that of others of its genus, or else the built-in one."""
    given = {each.genus: each.family for each in species if each.family}
    # Leguminosae and Fabaceae must not pass for two families.
    spellings = {standard_family(family): family for family in given.values()}

    def placed(own: Species) -> Species:
        family = own.family or given.get(own.genus) or family_of(own.genus)
        family = family and spellings.get(standard_family(family), family)
        return own if family == own.family else replace(own, family=family)

    return tuple(map(placed, species))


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
