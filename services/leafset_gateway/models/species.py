"""A model's species, found by a name as people type it."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice
from typing import Literal

from pydantic import BaseModel, Field

from leafset.model.model import Model
from leafset.names.parsing import NameIndex, parse_name
from leafset.names.species import Species
from leafset_platform.plants.search import searchable

Kind = Literal["exact", "partial", "similar", "relative"]

_SIMILAR_ABOVE = 0.82
# Unlike "oak", these end the common names of plants that have nothing to do with each other.
_NO_GROUP = ("tree", "plant", "bush", "flower")


class Suggestion(BaseModel):
    name: str = Field(examples=["Quercus ilex"])
    common_name: str | None
    family: str | None
    kind: Kind = Field(
        description="partial: each word begins a word of its names. similar: a near spelling. "
        "relative: the same genus, or a common name that ends alike."
    )


class SpeciesFound(BaseModel):
    match: str | None = Field(description="The one species that the text names, if it is known.")
    items: list[Suggestion] = Field(description="The best first.")


def search_species(model: Model, text: str, limit: int) -> SpeciesFound:
    match = NameIndex(each.name for each in model.species).find(text) or by_common_name(model, text)
    found: dict[str, Suggestion] = {}
    for species, kind in _candidates(model, text, match):
        found.setdefault(species.name, Suggestion(**vars(species), kind=kind))
    return SpeciesFound(match=match, items=list(islice(found.values(), limit)))


def by_common_name(model: Model, text: str) -> str | None:
    """The species with this common name, unless several have it."""
    letters = "".join(_words(text))
    named = [each.name for each in model.species if "".join(_words(each.common_name)) == letters]
    return named[0] if letters and len(named) == 1 else None


def _candidates(model: Model, text: str, match: str | None) -> Iterator[tuple[Species, Kind]]:
    yield from ((each, "exact") for each in model.species if each.name == match)
    typed = _words(text)
    partial = [each for each in model.species if typed and _begin_its_names(typed, each)]
    yield from ((each, "partial") for each in partial)
    if match or partial:
        return
    names = {
        " ".join(_words(name)): each
        for each in model.species
        for name in (each.name, each.common_name)
        if name
    }
    name = parse_name(text)
    for spelling in (typed, _words(name.canonical)):
        near = get_close_matches(" ".join(spelling), names, cutoff=_SIMILAR_ABOVE)
        yield from ((names[each], "similar") for each in near)
    genus, group = _words(name.genus), [word for word in typed[-1:] if word not in _NO_GROUP]
    for each in model.species:
        if _words(each.genus) == genus or (group and _words(each.common_name)[-1:] == group):
            yield each, "relative"


def _begin_its_names(typed: list[str], species: Species) -> bool:
    words = _words(f"{species.name} {species.common_name or ''} {species.family or ''}")
    plurals = {each for word in words for each in (f"{word}s", f"{word}es", f"{word[:-1]}ies")}
    return all(start in plurals or any(word.startswith(start) for word in words) for start in typed)


def _words(text: str | None) -> list[str]:
    """Hybrid signs and punctuation are left out."""
    return [word for word in re.findall(r"[^\W_]+", searchable(text or "")) if word != "x"]
