"""A taxonomy as the API shows it."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from pydantic import BaseModel, Field

from leafset.exports.spreadsheet import table_chunks
from leafset.model.model import Model
from leafset.names.resolver import Resolver
from leafset.names.taxonomy import Taxon, Taxonomy
from leafset_platform.plants.search import searchable

_HEADER = ("name", "taxon_id", "authorship", "family", "common_name", "synonyms")


class Renaming(BaseModel):
    name: str = Field(description="The accepted name.")
    model_species: list[str] = Field(description="Several if they are merged.")


class ModelFit(BaseModel):
    """What the taxonomy does to a model's species."""

    id: str
    listed: int
    renamed: list[Renaming]
    unlisted: list[str] = Field(description="They keep the model's names.")


class TaxonomySummary(BaseModel):
    count: int = Field(description="Accepted names. 0 if there is no taxonomy.")
    synonym_count: int
    updated_at: datetime | None
    rechecking: bool = Field(description="Filters, counts and search have yet to catch up with it.")
    model: ModelFit


class TaxonomyView(TaxonomySummary):
    taxa: list[Taxon]


class TaxaFound(BaseModel):
    match: Taxon | None = Field(description="The taxon of this name, synonym, common name or id.")
    items: list[Taxon] = Field(description="The match, and those whose names begin so.")


def fit_of(model: Model, taxonomy: Taxonomy) -> ModelFit:
    classes: dict[str | None, list[str]] = defaultdict(list)
    for species in model.species:
        taxon = taxonomy.find(species.name)
        classes[taxon.name if taxon else None].append(species.name)
    return ModelFit(
        id=model.id,
        listed=len(model.species) - len(classes[None]),
        renamed=[
            Renaming(name=name, model_species=own)
            for name, own in classes.items()
            if name and own != [name]
        ],
        unlisted=classes[None],
    )


def search_taxa(taxonomy: Taxonomy, text: str, limit: int) -> TaxaFound:
    name = Resolver((), taxonomy).accepted(text)
    match = (None if name.qualifier else taxonomy.find(name.canonical)) or taxonomy.with_id(
        text.strip()
    )
    starts = [f" {word}" for word in searchable(text).split() if word != "x"]

    def fits(name: str | None) -> bool:
        # Most names need no more than this, and there may be 100,000.
        spaced = f" {name}".lower() if (name or "").isascii() else searchable(f" {name}")
        return bool(name) and all(start in spaced for start in starts)

    others = (
        taxon
        for taxon in taxonomy.taxa
        if taxon is not match and any(map(fits, (taxon.name, taxon.common_name, *taxon.synonyms)))
    )
    found = [match] if match else []
    return TaxaFound(match=match, items=[*found, *islice(others, limit - len(found))])


def as_csv(taxonomy: Taxonomy) -> Iterator[bytes]:
    """In a form that can be sent again. Each old id has a row of its own."""

    def rows() -> Iterator[list[str | None]]:
        for taxon in taxonomy.taxa:
            details = [taxon.authorship, taxon.family, taxon.common_name, "|".join(taxon.synonyms)]
            yield [taxon.name, taxon.taxon_id, *details, "accepted", None]
            for old_id in taxon.synonym_ids:
                yield [taxon.name, old_id, *[None] * len(details), "synonym", taxon.name]

    return table_chunks((*_HEADER, "status", "accepted_name"), rows())
