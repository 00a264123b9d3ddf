"""How an answer fares against the name that a person gave without seeing it."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafset.names.parsing import Name, NameIndex, Synonyms, parse_name, species_of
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
    answer: Result, among: Sequence[str], label: str, synonyms: Synonyms
) -> Score | None:
    """None if the label is in doubt, or is no more than a genus or a family."""
    name = synonyms.accepted(label)
    if name.qualifier:
        return None
    meant = _classes_meant(among, label, synonyms)
    if not meant:
        return Score(False, answer.holds_other_species, False) if names_a_species(name) else None
    return Score(True, not meant.isdisjoint(answer.species), answer.species[0] in meant)


def names_a_species(name: Name) -> bool:
    """A working name such as "Carex sp. 2" does. One word, a doubt or "Indet." does not."""
    is_one_word = name.rank is not None and " " not in name.canonical.removeprefix("× ")
    return not (is_one_word or name.qualifier or name.placeholder)


def _classes_meant(among: Sequence[str], label: str, synonyms: Synonyms) -> set[str]:
    """A model's classes may be the varieties of the named species, or its whole genus."""
    index, name = NameIndex(among, synonyms), synonyms.accepted(label)
    if found := index.find(label):
        return set(index.equals(found))
    varieties = {each for each in among if species_of(synonyms.accepted(each)).key == name.key}
    return varieties or {each for each in among if parse_name(each).canonical == name.genus}
