"""A model as the API shows it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from fastapi import Path
from pydantic import BaseModel, Field

from leafset.calibration.table import Checked
from leafset.model.model import Model
from leafset.model.sources import Source
from leafset.names.common_names import Translation
from leafset.names.species import Species
from leafset.names.taxonomy import NO_TAXONOMY, Taxonomy
from leafset.observations.licences import parse_licence
from leafset.observations.observation import ORGANS, Organ
from leafset.scoring.fusion import LEAF_GROUPS
from leafset_platform.models.catalogue import NAME_PATTERN
from leafset_platform.models.records import Agreement, ModelSummary, why_not_extendable
from leafset_platform.trainings.pictures import Gallery

PREFIX = "/v1/models"

ModelId = Annotated[str, Path(pattern=NAME_PATTERN, description="A model's id or name.")]


class CreditView(BaseModel):
    credit: str = Field(description="Empty if the data did not state it, as is `licence`.")
    licence: str = Field(examples=["CC BY 4.0"])
    licence_url: str | None


class SourceView(CreditView):
    images: int


class OrganView(BaseModel):
    organ: Organ
    plants: int = Field(description="Training plants that showed it. 0 if the model cannot say.")
    weight: float = Field(description="How much its evidence counts when a plant's is fused.")


class SpeciesView(BaseModel):
    name: str = Field(examples=["Quercus ilex"])
    family: str | None
    common_name: str | None = Field(description="In a language, your taxonomy's comes first.")
    common_name_language: str | None = Field(description="If one was asked for, and it is known.")
    common_names: dict[str, list[str]] = Field(description="The model's own, by language.")
    authorship: str | None
    taxon_id: str | None
    gbif_id: str | None
    col_id: str | None = Field(description="In the Catalogue of Life.", examples=["72PQL"])
    plants: int = Field(description="Training plants. With only one, it cannot be calibrated.")
    leaves: int
    pictures: list[str] = Field(description="URLs of the reference pictures that you may see.")
    picture_credits: list[CreditView | None] = Field(description="To be shown with each picture.")
    outlines: list[str] = Field(description="URLs of typical outlines, as SVG.")


class TreeView(BaseModel):
    """Ward's tree of look-alikes. Node i is species i, and merge k makes node species_count + k."""

    merges: list[tuple[int, int]]
    heights: list[float]


class LeafGroupView(BaseModel):
    leaves: int = Field(description="The fewest leaves of a plant in this group.")
    plants: int
    highest_level: float | None


class CalibrationView(BaseModel):
    plants: int = Field(description="The held-out plants that the levels rest on.")
    highest_level: float | None = Field(description="Sets above it are not calibrated.")
    marked_photos: bool = Field(description="Whether they were checked on photos with marks.")
    checked: Checked | None = Field(description="Null if they are its training plants.")
    by_leaves: list[LeafGroupView] = Field(description="The same, by the number of leaves.")


class ListedModel(ModelSummary):
    agreement: Agreement | None = Field(description="Null for an identify key.")


class ModelView(ListedModel):
    credit: str
    sources: list[SourceView] = Field(description="Whose images it learned from.")
    is_starter: bool
    encoder: str | None = Field(examples=["facebook/dinov2-small"], description="Null for `paper`.")
    organs: list[Organ] = Field(description="Photos that are tagged otherwise are left out.")
    organs_seen: list[OrganView] = Field(description="What its training images were tagged as.")
    untagged_photos: bool = Field(description="It was also trained on photos of unstated organs.")
    uses_place: bool = Field(description="Whether a plant's place or date can be evidence.")
    extendable: bool = Field(description="Whether it can be the base of a training.")
    why_not_extendable: str | None
    tells_unknown_species: bool = Field(
        description="If not, its results have no `other_species`, and none is accepted."
    )
    single_plant_species: int = Field(description="How many have one plant, and so no level.")
    languages: list[str] = Field(description="Those of its common names and your taxonomy's.")
    species: list[SpeciesView]
    tree: TreeView
    calibration: CalibrationView


def describe(
    row: ModelSummary,
    model: Model,
    agreement: Agreement | None,
    gallery: Gallery,
    sources: Sequence[Source],
    taxonomy: Taxonomy,
    language: str | None,
) -> ModelView:
    names = taxonomy if language else NO_TAXONOMY
    return ModelView(
        **vars(row),
        agreement=agreement,
        credit=model.credit,
        sources=[SourceView(**vars(_credit(each)), images=each.images) for each in sources],
        is_starter=model.is_starter,
        encoder=model.spec.encoder_title if model.spec.encoder else None,
        organs=list(filter(model.organs.knows, ORGANS)),
        organs_seen=[
            OrganView(organ=organ, plants=seen.plants, weight=seen.weight)
            for organ, seen in model.organs.seen.items()
        ],
        untagged_photos=model.organs.untagged_photos,
        uses_place=model.places is not None,
        extendable=model.why_not_extendable is None,
        why_not_extendable=why_not_extendable(row, model),
        tells_unknown_species=bool(model.calibration.unknown_species),
        single_plant_species=len(model.unpromised_species),
        languages=sorted({*model.languages, *taxonomy.languages}),
        species=[
            _species(model, number, each, gallery, names.common_names(each, language))
            for number, each in enumerate(model.species)
        ],
        tree=TreeView(
            merges=model.hierarchy.merges.tolist(), heights=model.hierarchy.heights.tolist()
        ),
        calibration=CalibrationView(
            plants=model.calibration.plants,
            highest_level=model.calibration.highest_level,
            marked_photos=model.calibration.marks_tried,
            checked=model.calibration.checked,
            by_leaves=[
                LeafGroupView(
                    leaves=leaves,
                    plants=model.calibration.plants_with(leaves),
                    highest_level=model.calibration.highest_level_with(leaves),
                )
                for leaves in LEAF_GROUPS
            ],
        ),
    )


def _species(
    model: Model, number: int, species: Species, gallery: Gallery, common: Translation
) -> SpeciesView:
    pictures, url = gallery.get(species.name, {}), f"{PREFIX}/{model.id}/species/{number}"
    outlines = range(len(model.outlines.get(species.name, ())))
    return SpeciesView(
        **vars(replace(species, common_name=common.name)),
        common_name_language=common.language,
        pictures=[f"{url}/pictures/{at}" for at in pictures],
        outlines=[f"{url}/outlines/{at}" for at in outlines],
        picture_credits=[_credit(x.source) if x.source else None for x in pictures.values()],
    )


def _credit(source: Source) -> CreditView:
    licence = parse_licence(source.licence)
    url = licence.url if licence else None
    return CreditView(credit=source.credit, licence=source.licence, licence_url=url)
