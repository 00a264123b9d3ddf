"""What a name means to a model. Everything that matches names to species asks here."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, replace
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property, lru_cache, partial
from typing import Literal
from weakref import WeakKeyDictionary

from leafset.names.common_names import every_name
from leafset.names.genera import ALTERNATIVE_FAMILIES, family_of, is_family, standard_family
from leafset.names.parsing import (
    Name,
    Synonyms,
    common_name_keys,
    looks_scientific,
    parse_name,
    species_of,
    without_lower_ranks,
)
from leafset.names.species import Species
from leafset.names.taxonomy import NO_TAXONOMY, Taxonomy

Rank = Literal["species", "genus", "family", "higher"]

_RANKS: dict[str | None, Rank] = {
    **dict.fromkeys(("genus", "subgenus", "section", "subsection", "series"), "genus"),
    **dict.fromkeys(("family", "subfamily", "tribe", "subtribe"), "family"),
}
# A slip leaves the whole name alike, and the epithet too: "rubra" is no slip for "robur".
_ALIKE_NAMES, _ALIKE_EPITHETS = 0.85, 0.7


@dataclass(frozen=True)
class Meaning:
    name: Name
    """The accepted name, with the label's doubt."""
    rank: Rank | None
    """A subspecies, a variety or a working name is a `species`. None for "don't know"."""
    species: str | None = None
    """The one class that a plant of this name belongs to, as the model spells it."""
    classes: tuple[str, ...] = ()
    """All classes that would agree with it: also its synonyms and whatever lies under it."""
    in_taxonomy: bool = False
    families: frozenset[str] = frozenset()
    """Those that it lies in, or is. There are two where a model follows another classification."""

    @property
    def known_as(self) -> str | None:
        """None unless the model can answer with this very name, or with its subspecies."""
        is_split = self.rank == "species" and any(" " in each for each in self.classes)
        return self.species or (self.name.canonical if is_split else None)

    @property
    def is_sure_species(self) -> bool:
        return self.rank == "species" and not self.name.qualifier

    @property
    def is_genus_or_family(self) -> bool:
        """And a known one, as any single word can pass for a genus."""
        return self.name.rank in ("genus", "family") and not self.is_new

    @property
    def is_new(self) -> bool:
        """Neither the model, the taxonomy nor the table of genera vouches for the name."""
        is_known = self.known_as if self.rank == "species" else self.classes or self.families
        return self.rank is not None and not (is_known or self.in_taxonomy)


class Resolver:
    """Follows spellings, synonyms, common names and ranks to a model's classes.

    >>> resolver = Resolver(["Acer opalus subsp. opalus", "Acer opalus subsp. obtusatum"])
    >>> len(resolver.resolve("ACER OPALUS Mill.").classes), resolver.resolve("Acer sp.").rank
    (2, 'genus')
    """

    def __init__(self, classes: Iterable[Species | str], synonyms: Synonyms | None = None) -> None:
        self._synonyms = synonyms or NO_TAXONOMY
        self._taxonomy = synonyms if isinstance(synonyms, Taxonomy) else NO_TAXONOMY
        self._known = [each if isinstance(each, Species) else Species(each) for each in classes]
        accepted = {each.name: self._synonyms.accepted(each.name) for each in self._known}
        # A model may have both "Acer cf. opalus" and "Acer opalus". Later names win below.
        names = sorted(accepted, key=lambda name: accepted[name].qualifier is None)
        self._as_written = {name.casefold(): name for name in names}
        self._by_key = {accepted[name].key: name for name in names}
        self._by_key |= {parse_name(name).key: name for name in names}
        self._equals: dict[tuple[str, str | None], list[str]] = defaultdict(list)
        self._under: dict[str, list[str]] = defaultdict(list)
        self._common: dict[str, set[str]] = defaultdict(set)
        self._own_families: dict[str, set[str]] = defaultdict(set)
        for own in self._known:
            if own.family:
                self._own_families[accepted[own.name].genus].add(own.family)
        for own in self._known:
            name = accepted[own.name]
            self._equals[name.key, name.qualifier].append(own.name)
            above = (species_of(name).canonical, name.genus, *self._families_of(name))
            for key in {Name(taxon).key for taxon in above if taxon} - {name.key}:
                self._under[key].append(own.name)
            for key in common_name_keys(own.common_name):
                self._common[key].add(name.canonical)
        self._genera = {key.partition(" ")[0] for key in (*self._by_key, *self._under)}

    def resolve(self, label: str) -> Meaning:
        name = self.accepted(label)
        as_written = self._as_written.get(label.casefold()) if name == parse_name(label) else None
        species = as_written or self._class_of(name)
        classes = [*self._equals_of(species), *self._under.get(name.key, ())]
        # A model may have a whole genus as one class.
        if not classes and name.rank and (genus := self._by_key.get(Name(name.genus).key)):
            classes = [genus]
        listed = any(map(self._taxonomy.find, (name.canonical, species_of(name).canonical)))
        unique = tuple(dict.fromkeys(classes))
        return Meaning(name, _rank(name), species, unique, listed, self._families_of(name))

    def classes_of(self, label: str) -> tuple[str, ...]:
        """Those of its meaning. Quick for other genera, which most of a long checklist's are."""
        name = self._synonyms.accepted(label)
        species = species_of(name)
        species = name if species is name else self._synonyms.accepted(species.canonical)
        words = name.key.split()
        common = "".join(words)
        may_be_known = (
            name.rank not in ("species", "subspecies", "variety", "form")
            or not self._genera.isdisjoint((words[0], species.key.partition(" ")[0]))
            or common in self._common
            or common in self._translations
            or self._taxonomy.with_common_name(common)
        )
        return self.resolve(label).classes if may_be_known else ()

    def shares_genus(self, bare_name: str) -> bool:
        """With a class or one of its synonyms. It sifts a world's flora without parsing it."""
        genus, _, epithet = bare_name.removeprefix("× ").partition(" ")
        return not epithet or genus.casefold() in self._genera_with_synonyms

    def accepted(self, label: str) -> Name:
        """A common name means its species, unless several have it or it is also a Latin name."""
        name = self._synonyms.accepted(label)
        if name.canonical in ALTERNATIVE_FAMILIES and name.key not in self._by_key:
            return replace(name, canonical=standard_family(name.canonical))
        if name.key in self._by_key or name.key in self._under or self._taxonomy.find(label):
            return name
        keys = common_name_keys(label, as_list=False)
        named = {x.name for key in keys for x in self._taxonomy.with_common_name(key)}
        named = named or {x for key in keys for x in self._common.get(key, ())}
        # In some language, "Acacia" is the name of Robinia, and "Geranium" that of Pelargonium.
        if not (named or _is_latin(name)):
            named = {x for key in keys for x in self._translations.get(key, ())}
        if len(named) != 1:
            return name
        return replace(parse_name(named.pop()), qualifier=name.qualifier)

    def resembling(self, meaning: Meaning) -> str | None:
        """The name of the model or the taxonomy that a new name may be a slip for."""
        if not meaning.is_new:
            return None
        typed = meaning.name.canonical.capitalize()
        listed = self._taxonomy.keys_like(meaning.name.key)
        nearest = get_close_matches(meaning.name.key, set(listed), 3, _ALIKE_NAMES)
        alike = {
            *(name for end in _ends(typed) for name in self._by_ends.get(end, ())),
            *(taxon.name for taxon in map(self._taxonomy.with_key, nearest) if taxon),
        }
        # Working names, such as "Carex sp. 2", are alike on purpose.
        alike = {name for name in alike if not re.search(r"\d|\bsp\.", name)}
        for name in get_close_matches(typed, alike, 3, _ALIKE_NAMES):
            ours, theirs = (each.rpartition(" ")[2] for each in (typed, name))
            if SequenceMatcher(None, ours, theirs).ratio() >= _ALIKE_EPITHETS:
                return name
        return None

    @cached_property
    def renamed(self) -> dict[str, Species]:
        """Each class as the taxonomy has it, under the model's name."""
        return {each.name: self._taxonomy.rename_species(each) for each in self._known}

    @cached_property
    def _genera_with_synonyms(self) -> set[str]:
        names = [each.name for each in self._known]
        taxa = filter(None, map(self._taxonomy.find, [*names, *map(without_lower_ranks, names)]))
        names += [name for taxon in taxa for name in taxon.synonyms]
        return self._genera | {parse_name(name).genus.casefold() for name in names}

    @cached_property
    def _translations(self) -> dict[str, set[str]]:
        names = defaultdict(set)
        for own in (each for each in self._known if each.common_names):
            for key in {key for name in every_name(own) for key in common_name_keys(name)}:
                names[key].add(self._synonyms.accepted(own.name).canonical)
        return names

    @cached_property
    def _by_ends(self) -> dict[str, list[str]]:
        """Only names that begin or end alike are compared, as there may be 10,000."""
        names: dict[str, list[str]] = defaultdict(list)
        own = [self._taxonomy.spelling(each.name) for each in self._known]
        for name in {*own, *(Name(name).genus for name in own)}:
            for end in _ends(name):
                names[end].append(name)
        return names

    def _families_of(self, name: Name) -> frozenset[str]:
        """The taxonomy's word is the only one. Otherwise the model's and the table's both hold."""
        found: Iterable[str | None]
        if name.rank == "family":
            is_known = is_family(name.canonical) or self._taxonomy.family_named(name.canonical)
            found = [name.canonical] if is_known else []
        elif family := self._taxonomy.family_of(name.canonical):
            found = [family]
        else:
            found = [*self._own_families.get(name.genus, ()), family_of(name.genus)]
        return frozenset(standard_family(family) for family in found if family)

    def _class_of(self, name: Name) -> str | None:
        """A variety or a cultivar falls under its species."""
        if name.key in self._by_key:
            return self._by_key[name.key]
        species = without_lower_ranks(name.canonical)
        words = species.split()
        is_trinomial = name.rank in ("subspecies", "other") and len(words) == 3
        if (is_trinomial or name.rank == "cultivar_group") and "×" not in words:
            species = " ".join(words[:2])
        elif name.rank == "species":
            # Only the model's names can tell the sign in "Platanus xhispanica" from a letter.
            species = species.replace(" x", " ", 1)
        return self._by_key.get(self._synonyms.accepted(species).key)

    def _equals_of(self, species: str | None) -> list[str]:
        if species is None:
            return []
        accepted = self._synonyms.accepted(species)
        return self._equals[accepted.key, accepted.qualifier]


_RESOLVERS: WeakKeyDictionary[Synonyms, Callable[[tuple[Species, ...]], Resolver]]
_RESOLVERS = WeakKeyDictionary()


def resolver_for(species: tuple[Species, ...], synonyms: Synonyms | None = None) -> Resolver:
    """Shared by callers that come again with the same model, for as long as `synonyms` lives."""
    synonyms = synonyms or NO_TAXONOMY
    if synonyms not in _RESOLVERS:
        # With the original, they would keep it alive.
        _RESOLVERS[synonyms] = lru_cache(32)(partial(Resolver, synonyms=copy(synonyms)))
    return _RESOLVERS[synonyms](species)


def _is_latin(name: Name) -> bool:
    return bool(family_of(name.genus)) and (name.rank == "genus" or looks_scientific(name))


def _ends(name: str) -> tuple[str, str]:
    return f"{name[:4]}-", f"-{name[-6:]}"


def _rank(name: Name) -> Rank | None:
    if name.placeholder:
        return None
    if name.rank in _RANKS:
        return _RANKS[name.rank]
    is_one_word = name.rank is not None and " " not in name.canonical.removeprefix("× ")
    return "higher" if is_one_word else "species"
