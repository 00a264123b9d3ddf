"""Answers with Pl@ntNet's field names."""

from collections.abc import Sequence
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, Field

from leafset.model.model import Model
from leafset.names.species import AcceptedTaxon, Species
from leafset.names.taxonomy import Taxonomy
from leafset.results.result import Candidate, Notice, OtherSpecies, Result
from leafset_gateway.plantnet.doubt import scores

_LONGEST_NUMBER = 12


class Project(BaseModel):
    id: str = Field(examples=["all"])
    title: str
    description: str
    speciesCount: int


class Echo(BaseModel):
    project: str
    images: list[str] = Field(description="The SHA-256 of each.")
    organs: list[str]
    includeRelatedImages: bool
    noReject: bool


class Taxon(BaseModel):
    """What the model does not know is an empty string, as clients join these without looking."""

    scientificNameWithoutAuthor: str
    scientificNameAuthorship: str
    scientificName: str


class SpeciesTaxon(Taxon):
    genus: Taxon
    family: Taxon
    commonNames: list[str]


class ListedSpecies(Taxon):
    id: str = Field(description="The model's taxon id, or else the name.")
    genus: str
    family: str
    commonNames: list[str]
    gbifId: int | None
    powoId: None = None
    iucnCategory: None = None


class Quota(BaseModel):
    count: int
    total: int
    remaining: int


class DailyQuota(BaseModel):
    day: date
    quota: dict[str, Quota]


class Gbif(BaseModel):
    id: str = Field(description="A number in GBIF's backbone. `leafset enrich` adds it to a model.")


class Match(BaseModel):
    score: float = Field(description="The probability, lowered where it is not to be trusted.")
    species: SpeciesTaxon
    gbif: Gbif | None
    images: list[Any] = Field(description="Always empty.")


class PlantNetAnswer(BaseModel):
    query: Echo
    language: str = Field(description="That of the common names: `en` if there are none in `lang`.")
    preferedReferential: str = Field(description="The checklist's name, or else the model's.")
    bestMatch: str = Field(
        description="With `cf.` if it may well be another species, or just its genus or family."
    )
    results: list[Match] = Field(description="The confidence set, cut to `nb-results`.")
    predictedOrgans: list[Any] = Field(description="Always empty.")
    version: str = Field(description="The model's id.")
    remainingIdentificationRequests: int = Field(
        description="There is no quota. This is how many leaves a client may have waiting."
    )
    identificationId: str = Field(description="For /v1/identifications.")
    confidenceSet: list[Candidate] = Field(description="The whole set, as /v1 gives it.")
    confidence: float
    calibrated: bool
    unfamiliar: bool
    otherSpecies: OtherSpecies | None = Field(description="A species that the model lacks.")
    unlistedSpecies: Candidate | None = Field(description="A likely one that the checklist lacks.")
    decision: Literal["accept", "review"]
    acceptedTaxon: AcceptedTaxon | None = Field(description="It may be only a genus or a family.")
    reviewReasons: list[Notice]
    unknownShare: float | None
    maxError: float | None
    warnings: list[Notice]


def listed_species(species: Species, common_names: Sequence[str]) -> ListedSpecies:
    return ListedSpecies(
        **vars(_taxon(species.name, species.authorship or "")),
        id=species.taxon_id or species.name,
        genus=species.genus,
        family=species.family or "",
        commonNames=list(common_names),
        gbifId=_gbif_number(species),
    )


def matches_of(result: Result, model: Model, taxonomy: Taxonomy, language: str) -> list[Match]:
    known = (model.species_by_name[x.model_species or x.species] for x in result.confidence_set)
    return [
        _match(taxonomy.rename_species(each), taxonomy.common_names(each, language).names, score)
        for each, score in zip(known, scores(result), strict=True)
    ]


def _match(species: Species, common_names: Sequence[str], score: float) -> Match:
    return Match(
        score=score,
        species=SpeciesTaxon(
            **vars(_taxon(species.name, species.authorship or "")),
            genus=_taxon(species.genus),
            family=_taxon(species.family or ""),
            commonNames=list(common_names),
        ),
        gbif=Gbif(id=str(number)) if (number := _gbif_number(species)) else None,
        images=[],
    )


def _gbif_number(species: Species) -> int | None:
    """Clients cannot read a key of the Catalogue of Life, which GBIF's downloads have instead."""
    key = species.gbif_id or ""
    return int(key) if key.isdecimal() and len(key) <= _LONGEST_NUMBER else None


def _taxon(name: str, authorship: str = "") -> Taxon:
    return Taxon(
        scientificNameWithoutAuthor=name,
        scientificNameAuthorship=authorship,
        scientificName=f"{name} {authorship}".strip(),
    )
