"""A model's species, found by a name as people type it."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import Literal

from pydantic import BaseModel, Field

from leafset.model.model import Model
from leafset.names.english import english_name
from leafset.names.resolver import Meaning, Rank, resolver_for
from leafset.names.species import Species
from leafset.names.taxonomy import Taxonomy
from leafset_platform.plants.search import searchable

Kind = Literal["exact", "partial", "similar", "relative"]

_SIMILAR_ABOVE = 0.82
# Unlike "oak", these end the common names of plants that have nothing to do with each other.
_NO_GROUP = re.compile("(tree|plant|shrub|flower|leaf)s?|bush(es)?|leaves")


class Suggestion(BaseModel):
    name: str = Field(examples=["Quercus ilex"])
    accepted_name: str = Field(description="What results call it, by your taxonomy.")
    common_name: str | None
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


def search_species(model: Model, text: str, limit: int, taxonomy: Taxonomy) -> SpeciesFound:
    meaning = resolver_for(model.species, taxonomy).resolve(text)
    renamed = {each.name: taxonomy.rename_species(each) for each in model.species}
    # Each is found both as the model has it and as the taxonomy does.
    guises = list(dict.fromkeys([*renamed.items(), *((x.name, x) for x in model.species)]))
    found: dict[str, Suggestion] = {}
    for name, kind in _candidates(guises, text, meaning):
        shown = vars(renamed[name]) | {"name": name, "accepted_name": renamed[name].name}
        found.setdefault(name, Suggestion(**shown, kind=kind))
    items = list(islice(found.values(), limit))
    return SpeciesFound(
        match=meaning.known_as,
        rank=meaning.rank,
        higher_taxon=meaning.is_genus_or_family,
        items=items,
    )


def _candidates(
    guises: Sequence[tuple[str, Species]], text: str, meaning: Meaning
) -> Iterator[tuple[str, Kind]]:
    yield from ((name, "exact" if meaning.known_as else "partial") for name in meaning.classes)
    typed = _words(text)
    telling = [word for word in typed if not _NO_GROUP.fullmatch(word)] or typed
    partial = [name for name, each in guises if typed and _begin_its_names(telling, each)]
    yield from ((name, "partial") for name in partial)
    if meaning.classes or partial:
        return
    names = {
        " ".join(_words(spelling)): name
        for name, each in guises
        for spelling in (each.name, each.common_name)
        if spelling
    }
    for words in (typed, _words(meaning.name.canonical)):
        near = get_close_matches(" ".join(words), names, cutoff=_SIMILAR_ABOVE)
        yield from ((names[each], "similar") for each in near)
    genus = _words(meaning.name.genus)
    group = [word for word in telling[-1:] if not _NO_GROUP.fullmatch(word)]
    for name, each in guises:
        if _words(each.genus) == genus or (group and _words(each.common_name)[-1:] == group):
            yield name, "relative"


def _begin_its_names(typed: list[str], species: Species) -> bool:
    names = species.name, species.common_name, english_name(species.name), species.family
    words = _words(" ".join(filter(None, names)))
    plurals = {each for word in words for each in (f"{word}s", f"{word}es", f"{word[:-1]}ies")}
    return all(start in plurals or any(word.startswith(start) for word in words) for start in typed)


def _words(text: str | None) -> list[str]:
    """Hybrid signs and punctuation are left out."""
    return [word for word in re.findall(r"[^\W_]+", searchable(text or "")) if word != "x"]
