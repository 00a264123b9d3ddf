"""How an answer fares against the name that a person gave without seeing it."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafset.names.genera import standard_family
from leafset.names.parsing import Name, looks_scientific
from leafset.names.resolver import Meaning, Resolver
from leafset.names.species import AcceptedTaxon, Rank, Species
from leafset.names.taxonomy import Taxonomy
from leafset.results.renaming import rename_result
from leafset.results.result import Result


@dataclass(frozen=True)
class Score:
    """A genus or a family stands for each of its species."""

    known: bool
    """The species was among those that the answer chose from."""
    covered: bool
    """The set held it, or held "another species" if it may be one that was not known."""
    first: bool
    """It was the set's first species."""
    rank: Rank = "species"
    """Of the name, and so of the comparison."""
    taxon_right: bool | None = None
    """It agrees with the accepted taxon. Null if there is none, or the name's family is unknown."""


def score_answer(
    answer: Result, among: Sequence[str], label: str, taxonomy: Taxonomy, *, confirmed: bool = False
) -> Score | None:
    """None if the label is in doubt, no name, or neither a species nor a known genus or family.

    A new name that does not look scientific may be a common one of a known species, so it counts
    only if it is `confirmed`.
    """
    families = {each.species: each.family for each in answer.confidence_set}
    species = (Species(name, families.get(name)) for name in among)
    meaning = Resolver(species, taxonomy).resolve(label)
    if meaning.rank is None or meaning.name.qualifier:
        return None
    rank: Rank = "species"
    if not (meaning.rank == "species" or meaning.species):
        if not meaning.is_genus_or_family:
            return None
        rank = "genus" if meaning.rank == "genus" else "family"
    if meaning.is_new and not (confirmed or looks_scientific(meaning.name)):
        return None
    meant = set(meaning.classes)
    # Any genus may have species that the model lacks.
    may_be_other = rank != "species" or not meant
    covered = not meant.isdisjoint(answer.species) or (may_be_other and answer.holds_other_species)
    first = answer.species[0] in meant
    right = None
    if taxon := rename_result(answer, taxonomy).accepted_taxon:
        right = first or (answer.decision != "accept" and _lies_in(meaning, taxon))
    return Score(bool(meant), covered, first, rank, right)


def _lies_in(meaning: Meaning, taxon: AcceptedTaxon) -> bool | None:
    if taxon.rank == "genus":
        return Name(meaning.name.genus).key == Name(taxon.name).key
    return standard_family(taxon.name) in meaning.families if meaning.families else None
