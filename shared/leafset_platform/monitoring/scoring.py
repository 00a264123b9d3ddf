"""How an answer fares against the name that a person gave without seeing it."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafset.names.parsing import Synonyms, looks_scientific
from leafset.names.resolver import Resolver
from leafset.results.result import Result


@dataclass(frozen=True)
class Score:
    known: bool
    """The species was among those that the answer chose from."""
    covered: bool
    """The set held it, or held "another species" if it was not known."""
    first: bool
    """It was the set's first species."""


def score_answer(
    answer: Result, among: Sequence[str], label: str, synonyms: Synonyms, *, confirmed: bool = False
) -> Score | None:
    """None if the label is in doubt, no name, or no more than a genus or a family.

    A new name that does not look scientific may be a common one of a known species, so it counts
    only if it is `confirmed`.
    """
    meaning = Resolver(among, synonyms).resolve(label)
    if meaning.rank is None or meaning.name.qualifier:
        return None
    if not (meaning.rank == "species" or meaning.species):
        return None
    if meaning.is_new and not (confirmed or looks_scientific(meaning.name)):
        return None
    if not (meant := set(meaning.classes)):
        return Score(False, answer.holds_other_species, False)
    return Score(True, not meant.isdisjoint(answer.species), answer.species[0] in meant)
