"""Somebody's accepted names, ids and synonyms, laid over the names that a model was fitted with."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache, partial
from pathlib import Path

from pydantic import TypeAdapter

from leafset.names.checklist import LeftOut
from leafset.names.common_names import CommonNames, Translation, every_name, merged, translated
from leafset.names.genera import family_of, standard_family
from leafset.names.index import Index, write_index
from leafset.names.parsing import Name, Synonyms, common_name_keys, parse_name
from leafset.names.species import Species

_REMEMBERED_LOOKUPS = 8192
_NEIGHBOURS = 100


@dataclass(frozen=True, slots=True)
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


@dataclass(frozen=True)
class _Summary:
    count: int = 0
    synonym_count: int = 0
    has_ids: bool = False
    languages: tuple[str, ...] = ()
    left_out: Sequence[LeftOut] = ()


class _Kind(IntEnum):
    """Of the keys that lead to a taxon. Stored taxonomies hold these numbers."""

    NAME = 0
    SYNONYM = 1
    ID = 2
    COMMON_NAME = 3
    NAME_BACKWARDS = 4
    GENUS = 5
    """To one that has the family that most of the genus's names are given."""
    FAMILY = 6


_TAXON, _SUMMARY = TypeAdapter(Taxon), TypeAdapter(_Summary)


def write_taxonomy(path: Path, taxa: Sequence[Taxon], left_out: Sequence[LeftOut] = ()) -> None:
    """A new file, for `Taxonomy(Index.open(path))`."""
    with closing(sqlite3.connect(path)) as connection:
        _index_taxa(connection, taxa, left_out)


def _index_taxa(
    connection: sqlite3.Connection, taxa: Sequence[Taxon], left_out: Sequence[LeftOut] = ()
) -> None:
    summary = _Summary(
        len(taxa),
        sum(len(each.synonyms) for each in taxa),
        any(each.taxon_id or each.synonym_ids for each in taxa),
        tuple(sorted({tag for each in taxa for tag in each.common_names})),
        left_out,
    )
    texts = ((each.name, *every_name(each), *each.synonyms) for each in taxa)
    records = map(_TAXON.dump_json, taxa)
    write_index(connection, records, _keys(taxa), texts, _SUMMARY.dump_json(summary))


def _keys(taxa: Sequence[Taxon]) -> Iterator[tuple[int, str, int]]:
    placings: Counter[tuple[str, str]] = Counter()
    examples: dict[str, int] = {}
    for number, taxon in enumerate(taxa):
        key = _key(taxon.name)
        keys = (
            (_Kind.NAME, [key]),
            (_Kind.NAME_BACKWARDS, [key[::-1]]),
            (_Kind.SYNONYM, map(_key, taxon.synonyms)),
            (_Kind.ID, filter(None, (taxon.taxon_id, *taxon.synonym_ids))),
            (_Kind.COMMON_NAME, {x for name in every_name(taxon) for x in common_name_keys(name)}),
        )
        yield from ((int(kind), each, number) for kind, own in keys for each in own)
        if taxon.family:
            placings[Name(taxon.name).genus, taxon.family] += 1
            examples[taxon.family] = number
    usual = {genus: family for (genus, family), _ in reversed(placings.most_common())}
    yield from ((_Kind.GENUS, genus, examples[family]) for genus, family in usual.items())
    yield from ((_Kind.FAMILY, standard_family(family), at) for family, at in examples.items())


def _look_up(index: Index, kind: _Kind, key: str) -> Taxon | None:
    return next(map(_TAXON.validate_json, index.find(kind, key)), None)


class Taxonomy(Synonyms):
    """With no taxa it changes nothing. `version` is the same only for the same taxa."""

    def __init__(self, taxa: Sequence[Taxon] | Index = (), version: str | None = None) -> None:
        super().__init__()
        self.version = version
        self._index = index = taxa if isinstance(taxa, Index) else _in_memory(taxa)
        self._look_up = index and lru_cache(_REMEMBERED_LOOKUPS)(partial(_look_up, index))
        summary = _SUMMARY.validate_json(index.summary) if index else _Summary()
        self.count, self.synonym_count = summary.count, summary.synonym_count
        self.has_ids, self.languages = summary.has_ids, summary.languages
        self.left_out = summary.left_out

    def as_json(self, start: int, limit: int) -> list[bytes]:
        """So many taxa, in the order in which they were given."""
        return self._index.records(start, limit) if self._index else []

    def taxa(self, start: int, limit: int) -> list[Taxon]:
        return list(map(_TAXON.validate_json, self.as_json(start, limit)))

    def search(self, text: str, limit: int) -> list[Taxon]:
        """Those with a name, a synonym or a common name whose words begin with these."""
        found = self._index.search(text, limit) if self._index else ()
        return list(map(_TAXON.validate_json, found))

    def with_common_name(self, key: str) -> list[Taxon]:
        """Two at most, which is enough to tell that it is unclear."""
        found = self._index.find(_Kind.COMMON_NAME, key, 2) if self._index else ()
        return list(map(_TAXON.validate_json, found))

    def keys_like(self, key: str) -> list[str]:
        """Those of the accepted names that begin or end most like it."""
        if not self._index:
            return []
        backwards = self._index.keys_around(_Kind.NAME_BACKWARDS, key[::-1], _NEIGHBOURS)
        return [
            *self._index.keys_around(_Kind.NAME, key, _NEIGHBOURS),
            *(x[::-1] for x in backwards),
        ]

    def family_of(self, label: str) -> str | None:
        """The one that it gives the name, or else others of its genus."""
        if not self.count:
            return None
        taxon = self.find(label)
        if not (taxon and taxon.family):
            taxon = self._under(_Kind.GENUS, self.accepted(label).genus)
        return taxon.family if taxon else None

    def family_named(self, name: str) -> str | None:
        """Its own spelling of a family that it has."""
        member = self._under(_Kind.FAMILY, standard_family(name))
        return member.family if member else None

    def accepted(self, label: str) -> Name:
        given = parse_name(label)
        taxon = self.with_key(given.key) if self.count else None
        if taxon is None or _key(taxon.name) == given.key:
            return given
        return replace(parse_name(taxon.name), qualifier=given.qualifier)

    def find(self, label: str) -> Taxon | None:
        """The taxon of an accepted name or a synonym. A name in doubt has none."""
        if not self.count or (name := parse_name(label)).qualifier:
            return None
        return self.with_key(name.key)

    def with_key(self, key: str) -> Taxon | None:
        return self._under(_Kind.NAME, key) or self._under(_Kind.SYNONYM, key)

    def with_id(self, taxon_id: str) -> Taxon | None:
        return self._under(_Kind.ID, taxon_id)

    def spelling(self, label: str) -> str:
        taxon = self.find(label)
        return taxon.name if taxon else label

    def common_names(self, species: Species, language: str | None) -> Translation:
        """Its own before the model's."""
        return translated(language, *filter(None, [self.find(species.name)]), species)

    def rename_species(self, species: Species) -> Species:
        """Once a taxonomy has ids, they are the only ones: the model's could be taken for them."""
        taxon, genus = self.find(species.name), Name(self.spelling(species.name)).genus
        family = self.family_of(species.name) or species.family or family_of(genus)
        species = replace(species, family=family and (self.family_named(family) or family))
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
            col_id=species.col_id if same_name else None,
            taxon_id=taxon.taxon_id if self.has_ids else species.taxon_id,
        )

    def _under(self, kind: _Kind, key: str) -> Taxon | None:
        return self._look_up(kind, key) if self._look_up else None


def _in_memory(taxa: Sequence[Taxon]) -> Index | None:
    if not taxa:
        return None
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    _index_taxa(connection, taxa)
    return Index(connection)


NO_TAXONOMY = Taxonomy()


def _key(name: str) -> str:
    """A taxon's names are already bare. Parsing them all again would take seconds."""
    return parse_name(name).key if "x" in name.split() else Name(name).key
