"""A taxonomy as the API shows it."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel, Field

from leafset.exports.spreadsheet import table_chunks
from leafset.model.model import Model
from leafset.names.checklist import LeftOut
from leafset.names.resolver import Resolver
from leafset.names.taxonomy import Taxon, Taxonomy
from leafset_gateway.taxonomy.bodies import LANGUAGE_COLUMN

_HEADER = ("name", "taxon_id", "authorship", "family", "common_name", "synonyms")
_TAXA_PER_STEP = 200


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
    languages: list[str] = Field(description="Those in which it has common names.")
    left_out: list[LeftOut] = Field(description="The rows of its file that were not taken.")
    updated_at: datetime | None
    rechecking: bool = Field(description="Filters, counts and search have yet to catch up with it.")
    model: ModelFit


class TaxonomyView(TaxonomySummary):
    next_cursor: str | None = Field(description="Null on the last page.")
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
    others = (taxon for taxon in taxonomy.search(text, limit) if taxon != match)
    return TaxaFound(match=match, items=[*filter(None, [match]), *others][:limit])


def as_json(summary: TaxonomySummary, taxonomy: Taxonomy, start: int, end: int) -> Iterator[bytes]:
    """A `TaxonomyView`, in pieces."""
    next_cursor = str(end) if end < taxonomy.count else None
    view = TaxonomyView(**vars(summary), next_cursor=next_cursor, taxa=[])
    yield view.model_dump_json().encode().removesuffix(b"]}")
    for first in range(start, end, _TAXA_PER_STEP):
        taxa = taxonomy.as_json(first, min(_TAXA_PER_STEP, end - first))
        yield b"," * (first > start) + b",".join(taxa)
    yield b"]}"


def as_csv(taxonomy: Taxonomy, start: int, end: int) -> Iterator[bytes]:
    """In a form that can be sent again. Each old id has a row of its own."""

    def rows() -> Iterator[list[str | None]]:
        for first in range(start, end, _TAXA_PER_STEP):
            for taxon in taxonomy.taxa(first, min(_TAXA_PER_STEP, end - first)):
                details = [
                    taxon.authorship,
                    taxon.family,
                    taxon.common_name,
                    "|".join(taxon.synonyms),
                ]
                names = ["|".join(taxon.common_names.get(x, ())) for x in taxonomy.languages]
                yield [taxon.name, taxon.taxon_id, *details, "accepted", None, *names]
                for old_id in taxon.synonym_ids:
                    yield [
                        taxon.name,
                        old_id,
                        *[None] * len(details),
                        "synonym",
                        taxon.name,
                        *[None] * len(names),
                    ]

    languages = map(LANGUAGE_COLUMN.format, taxonomy.languages)
    return table_chunks((*_HEADER, "status", "accepted_name", *languages), rows())
