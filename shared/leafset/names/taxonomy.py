"""Somebody's accepted names, ids and synonyms, laid over the names that a model was fitted with."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from leafset.names.parsing import Name, Synonyms, common_name_keys, parse_name
from leafset.names.species import Species, as_accepted, common_taxon, taxon_at
from leafset.results.result import AcceptedTaxon, Candidate, Result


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
        taxon = self.find(species.name)
        if taxon is None:
            return replace(species, taxon_id=None) if self.has_ids else species
        same_name = _key(taxon.name) == parse_name(species.name).key
        return replace(
            species,
            name=taxon.name,
            family=taxon.family or species.family,
            common_name=taxon.common_name or species.common_name,
            # These belong to the name, and not to the plant.
            authorship=taxon.authorship or (species.authorship if same_name else None),
            gbif_id=species.gbif_id if same_name else None,
            taxon_id=taxon.taxon_id if self.has_ids else species.taxon_id,
        )

    def rename(self, result: Result) -> Result:
        """Species of the set that have one accepted name become one, with their probabilities."""
        if not self.taxa:
            return result
        merged: dict[str, Candidate] = {}
        for candidate in map(self._rename_candidate, result.confidence_set):
            if first := merged.get(candidate.species):
                total = min(float(f"{first.probability + candidate.probability:.6g}"), 1)
                candidate = replace(first, probability=total)
            merged[candidate.species] = candidate
        members = list(merged.values())
        # The decision to accept was made for the first species, so that one stays first.
        fixed = 1 if result.decision == "accept" else 0
        members[fixed:] = sorted(members[fixed:], key=lambda each: -each.probability)
        unlisted = result.unlisted_species
        return replace(
            result,
            confidence_set=tuple(members),
            common_taxon=common_taxon([Species(each.species, each.family) for each in members]),
            unlisted_species=unlisted and self._rename_candidate(unlisted),
            accepted_taxon=self._rename_accepted(result, members[0]),
        )

    def _rename_accepted(self, result: Result, first: Candidate) -> AcceptedTaxon | None:
        """A genus that the taxonomy splits or renames gives way to its family."""
        if (taxon := result.accepted_taxon) is None:
            return None
        if result.decision == "accept":
            return as_accepted(Species(first.species, first.family), first.probability)
        named = (Species(each.species, each.family) for each in result.confidence_set)
        held = [self.rename_species(x) for x in named if taxon_at(x, taxon.rank) == taxon.name]
        if taxon.rank == "genus" and all(each.genus == taxon.name for each in held):
            return taxon
        families = {taxon_at(each, "family") for each in held}
        family = families.pop() if len(families) == 1 else None
        return AcceptedTaxon("family", family, taxon.probability) if family else None

    def _rename_candidate(self, candidate: Candidate) -> Candidate:
        own_name = candidate.model_species or candidate.species
        species = self.rename_species(
            Species(own_name, candidate.family, candidate.common_name, taxon_id=candidate.taxon_id)
        )
        return replace(
            candidate,
            species=species.name,
            family=species.family,
            common_name=species.common_name,
            taxon_id=species.taxon_id,
            model_species=own_name if own_name != species.name else None,
        )


NO_TAXONOMY = Taxonomy()


def _key(name: str) -> str:
    """A taxon's names are already bare. Parsing them all again would take seconds."""
    return parse_name(name).key if "x" in name.split() else Name(name).key
