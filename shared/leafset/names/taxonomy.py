"""Somebody's accepted names, ids and synonyms, laid over the names that a model was fitted with."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from leafset.names.common_names import CommonNames, merged
from leafset.names.genera import family_of, standard_family
from leafset.names.parsing import Name, Synonyms, common_name_keys, parse_name
from leafset.names.species import Species


@dataclass(frozen=True)
class Taxon:
    """An accepted name. Names are without their authors."""

    name: str
    taxon_id: str | None = None
    synonyms: tuple[str, ...] = ()
    synonym_ids: tuple[str, ...] = ()
    """Other ids that lead to it."""
    authorship: str | None = None
    family: str | None = None
    common_name: str | None = None
    """The one that is shown where no language is asked for."""
    common_names: CommonNames = field(default_factory=dict, hash=False)


class Taxonomy(Synonyms):
    """With no taxa it changes nothing. `version` is the same only for the same taxa."""

    def __init__(self, taxa: Iterable[Taxon] = (), version: str | None = None) -> None:
        super().__init__()
        self.taxa = tuple(taxa)
        self.version = version
        self._by_key = {_key(name): each for each in self.taxa for name in each.synonyms}
        self._by_key |= {_key(each.name): each for each in self.taxa}
        self._by_id = {
            taxon_id: each
            for each in self.taxa
            for taxon_id in (each.taxon_id, *each.synonym_ids)
            if taxon_id
        }

    @property
    def has_ids(self) -> bool:
        return bool(self._by_id)

    @cached_property
    def by_common_name(self) -> Mapping[str, set[str]]:
        """Accepted names, under the keys of their common names."""
        names = defaultdict(set)
        for taxon in self.taxa:
            for key in common_name_keys(taxon.common_name) if taxon.common_name else ():
                names[key].add(taxon.name)
        return names

    @cached_property
    def _family_by_genus(self) -> dict[str, str]:
        """The one that most of a genus's names are given."""
        pairs = Counter((Name(each.name).genus, each.family) for each in self.taxa)
        return {genus: family for (genus, family), _ in reversed(pairs.most_common()) if family}

    @cached_property
    def _families(self) -> dict[str, str]:
        """Its own spelling of each."""
        return {standard_family(each.family): each.family for each in self.taxa if each.family}

    def family_of(self, label: str) -> str | None:
        """The one that it gives the name, or else others of its genus."""
        if not self.taxa:
            return None
        taxon = self.find(label)
        return (taxon and taxon.family) or self._family_by_genus.get(self.accepted(label).genus)

    def has_family(self, name: str) -> bool:
        return standard_family(name) in self._families

    def accepted(self, label: str) -> Name:
        given = parse_name(label)
        taxon = self._by_key.get(given.key)
        if taxon is None or _key(taxon.name) == given.key:
            return given
        return replace(parse_name(taxon.name), qualifier=given.qualifier)

    def find(self, label: str) -> Taxon | None:
        """The taxon of an accepted name or a synonym. A name in doubt has none."""
        name = parse_name(label)
        return None if name.qualifier else self._by_key.get(name.key)

    def with_id(self, taxon_id: str) -> Taxon | None:
        return self._by_id.get(taxon_id)

    def spelling(self, label: str) -> str:
        taxon = self.find(label)
        return taxon.name if taxon else label

    def rename_species(self, species: Species) -> Species:
        """Once a taxonomy has ids, they are the only ones: the model's could be taken for them."""
        taxon, genus = self.find(species.name), Name(self.spelling(species.name)).genus
        family = self.family_of(species.name) or species.family or family_of(genus)
        species = replace(
            species, family=family and self._families.get(standard_family(family), family)
        )
        if taxon is None:
            return replace(species, taxon_id=None) if self.has_ids else species
        same_name = _key(taxon.name) == parse_name(species.name).key
        return replace(
            species,
            name=taxon.name,
            common_name=taxon.common_name or species.common_name,
            common_names=merged(taxon.common_names, species.common_names),
            # These belong to the name, and not to the plant.
            authorship=taxon.authorship or (species.authorship if same_name else None),
            gbif_id=species.gbif_id if same_name else None,
            taxon_id=taxon.taxon_id if self.has_ids else species.taxon_id,
        )


NO_TAXONOMY = Taxonomy()


def _key(name: str) -> str:
    """A taxon's names are already bare. Parsing them all again would take seconds."""
    return parse_name(name).key if "x" in name.split() else Name(name).key
