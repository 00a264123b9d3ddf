"""A model's species, found by a name as people type it."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Literal
from weakref import WeakKeyDictionary

from pydantic import BaseModel, Field

from leafset.model.model import Model
from leafset.names.common_names import every_name, translated
from leafset.names.english import english_name
from leafset.names.index import search_words
from leafset.names.resolver import Meaning, Rank, Resolver, resolver_for
from leafset.names.species import Species
from leafset.names.taxonomy import Taxonomy

Kind = Literal["exact", "partial", "similar", "relative"]

_SIMILAR_ABOVE = 0.82
# Unlike "oak", these end the common names of plants that have nothing to do with each other.
_NO_GROUP = re.compile("(tree|plant|shrub|flower|leaf)s?|bush(es)?|leaves")


class Suggestion(BaseModel):
    name: str = Field(examples=["Quercus ilex"])
    accepted_name: str = Field(description="What results call it, by your taxonomy.")
    common_name: str | None
    common_name_language: str | None = Field(description="If one was asked for, and it is known.")
    family: str | None
    kind: Kind = Field(
        description="partial: each word begins a word of its names. similar: a near spelling. "
        "relative: the same genus, or a common name that ends alike."
    )


class SpeciesFound(BaseModel):
    match: str | None = Field(description="The one species that the text names, if it is known.")
    rank: Rank | None = Field(description="Of the text. Null if it is no name, like `unknown`.")
    higher_taxon: bool = Field(description="The text is a known genus or family.")
    items: list[Suggestion] = Field(description="The best first.")


class _Guise:
    """A species as the model has it, or as the taxonomy does."""

    def __init__(self, class_name: str, species: Species) -> None:
        self.class_name, self.species = class_name, species
        names = species.name, *every_name(species), english_name(species.name), species.family
        self._words = f" {' '.join(search_words(' '.join(filter(None, names))))} "

    def has(self, start: str) -> bool:
        """Whether it begins one of the words of its names, or is the plural of one."""
        if f" {start}" in self._words:
            return True
        singulars = start[:-1], start.removesuffix("es"), start.removesuffix("ies") + "y"
        return start.endswith("s") and any(f" {word} " in self._words for word in singulars)


_GUISES: WeakKeyDictionary[Resolver, list[_Guise]] = WeakKeyDictionary()


def search_species(
    model: Model, text: str, limit: int, taxonomy: Taxonomy, language: str | None
) -> SpeciesFound:
    """Common names are found in any language, and shown in this one."""
    resolver = resolver_for(model.species, taxonomy)
    meaning, renamed = resolver.resolve(text), resolver.renamed
    if resolver not in _GUISES:
        both = dict.fromkeys([*renamed.items(), *model.species_by_name.items()])
        _GUISES[resolver] = [_Guise(*each) for each in both]
    kinds: dict[str, Kind] = {}
    for name, kind in _candidates(_GUISES[resolver], text, meaning, language):
        kinds.setdefault(name, kind)

    def suggestion(name: str) -> Suggestion:
        common = taxonomy.common_names(model.species_by_name[name], language)
        return Suggestion(
            name=name,
            accepted_name=renamed[name].name,
            common_name=common.name,
            common_name_language=common.language,
            family=renamed[name].family,
            kind=kinds[name],
        )

    return SpeciesFound(
        match=meaning.known_as,
        rank=meaning.rank,
        higher_taxon=meaning.is_genus_or_family,
        items=list(map(suggestion, list(kinds)[:limit])),
    )


def _candidates(
    guises: Sequence[_Guise], text: str, meaning: Meaning, language: str | None
) -> Iterator[tuple[str, Kind]]:
    yield from ((name, "exact" if meaning.known_as else "partial") for name in meaning.classes)
    typed = search_words(text)
    telling = [word for word in typed if not _NO_GROUP.fullmatch(word)] or typed
    partial = [each.class_name for each in guises if typed and all(map(each.has, telling))]
    yield from ((name, "partial") for name in partial)
    if meaning.classes or partial:
        return
    names = {
        " ".join(search_words(spelling)): each.class_name
        for each in guises
        for spelling in (
            each.species.name,
            each.species.common_name,
            translated(language, each.species).name,
        )
        if spelling
    }
    for words in (typed, search_words(meaning.name.canonical)):
        near = get_close_matches(" ".join(words), names, cutoff=_SIMILAR_ABOVE)
        yield from ((names[each], "similar") for each in near)
    genus = search_words(meaning.name.genus)
    group = [word for word in telling[-1:] if not _NO_GROUP.fullmatch(word)]
    for each in guises:
        last_word = search_words(each.species.common_name or "")[-1:]
        if search_words(each.species.genus) == genus or (group and last_word == group):
            yield each.class_name, "relative"
