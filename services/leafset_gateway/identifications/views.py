"""What callers get back."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field

from leafset.model.model import Model
from leafset.names.taxonomy import Taxonomy
from leafset.observations.marks import Landmarks, Point
from leafset.observations.observation import Context, Organ
from leafset.options import Scene
from leafset.results.name_check import NameCheck
from leafset.results.renaming import rename_result
from leafset.results.result import Notice, Result
from leafset.workflows.conclusion import conclude_plant
from leafset_gateway.identifications.forms import MarksInput
from leafset_platform.checklists.records import ChecklistReport, report_on
from leafset_platform.plants.provisional import ShareBasis, basis_shown
from leafset_platform.plants.records import Basis, LeafRecord, PlantRecord, Status
from leafset_platform.plants.review import ReasonName

PREFIX = "/v1/identifications"

_RESULT_EXAMPLE = {
    "confidence_set": [
        {"species": "Olea europaea", "probability": 0.9, "family": "Oleaceae"},
        {"species": "Phillyrea angustifolia", "probability": 0.07, "family": "Oleaceae"},
    ],
    "confidence": 0.95,
    "set_probability": 0.97,
    "method": "ranked",
    "calibrated": True,
    "unfamiliar": False,
    "common_taxon": {"rank": "family", "name": "Oleaceae"},
    "leaves_used": 1,
    "model": "0123456789ab",
    "warnings": [],
    "other_species": {"probability": 0.01, "in_set": False},
    "decision": "accept",
    "accepted_taxon": {"rank": "species", "name": "Olea europaea", "probability": 0.9},
    "review_reasons": [],
    "unknown_share": 0.1,
    "max_error": 0.05,
}
ResultView = Annotated[Result, Field(examples=[_RESULT_EXAMPLE])]


class LeafSummary(BaseModel):
    id: str
    filename: str = Field(examples=["leaf.jpg"])
    used: bool = Field(description="Whether the plant's result rests on this leaf.")
    marks: MarksInput | None
    organ: Organ | None = Field(description="As it was tagged.")
    part_count: int = Field(description="How many leaves a page holds. 0 for a single one.")
    left_out: list[int] = Field(description="The parts that a person left out, counted from 0.")
    error: Notice | None
    image_url: str
    thumbnail_url: str


class PartView(BaseModel):
    outline: tuple[Point, ...] | None = Field(description="In fractions of the whole image.")
    landmarks: Landmarks | None
    used: bool
    left_out: bool = Field(description="By a person.")
    result: ResultView | None = Field(description="What this part says by itself.")


class LeafView(LeafSummary):
    background: Scene | None = None
    outline: tuple[Point, ...] | None = Field(None, description="In the coordinates of marks.")
    landmarks: Landmarks | None = None
    result: ResultView | None = Field(None, description="What this leaf says by itself.")
    parts: list[PartView] = Field([], description="The leaves of a page, in reading order.")
    unused_because: Notice | None = None


class Determination(BaseModel):
    species: str | None = Field(description="Null for none of these.")
    taxon_id: str | None
    determined_by: str | None
    typed: str | None = Field(description="The name exactly as the person gave it.")
    label_confirmed: bool = Field(description="The answer is the plant's own label.")
    basis: Basis | None = Field(
        description="It was named with its group, or its label was confirmed with many others."
    )
    in_set: bool
    shown: ResultView | None = Field(description="The set that the person chose from, if any.")
    determined_at: datetime


class _Identification(BaseModel):
    id: str
    status: Status
    revision: int = Field(description="Rises each time that the plant is concluded anew.")
    result: ResultView | None
    unknown_share_basis: ShareBasis | None = Field(description="Where its result's share is from.")
    error: Notice | None
    needs_review: bool
    reasons: list[ReasonName] = Field(description="Why it needs review.")
    audit_pending: bool = Field(description="It waits to be named in the blind audit.")
    determination: Determination | None
    previous_determination: Determination | None = Field(
        description="One that no longer holds, because the leaves have changed since."
    )
    model: str
    checklist: str | None = Field(description="The list that its sets are cut among.")
    latitude: float | None
    longitude: float | None
    uncertainty: float | None = Field(description="Of the place, in metres.")
    date: str | None = Field(description="In ISO 8601, as far as it is known.")
    from_photo: list[Context] = Field(
        description="What was read from a photo's EXIF, as none was given. That is private: "
        "`identify` keys and the training set never get it, and archives only with `exact_places`."
    )
    observer: str | None
    licence: str | None = Field(description="Of its photos.")
    external_id: str | None
    metadata: dict[str, Any] | None
    batch_id: str | None
    label: str | None = Field(description="The name that came with the plant.")
    name_check: NameCheck | None = Field(description="How its label fares against the set.")
    label_agrees: bool = Field(description="With an accepted answer, or with its group.")
    label_rank: int | None = Field(description="1 is its batch's most suspect label.")
    group: int | None = Field(description="Of the plants of its batch that look like one species.")
    group_rank: int | None = Field(description="1 is the group's typical member.")
    columns: dict[str, str] | None = Field(description="The other columns of its manifest row.")
    created_at: datetime
    updated_at: datetime


class IdentificationSummary(_Identification):
    leaves: list[LeafSummary]


class Identification(ChecklistReport, _Identification):
    leaves: list[LeafView]


def summarise(plant: PlantRecord) -> IdentificationSummary:
    leaves = [_leaf_fields(plant, leaf) for leaf in plant.leaves]
    return IdentificationSummary.model_validate({**_plant_fields(plant), "leaves": leaves})


def describe(plant: PlantRecord, model: Model, taxonomy: Taxonomy) -> Identification:
    leaves = [
        {**_leaf_fields(plant, leaf), **_findings(plant, leaf, model, taxonomy)}
        for leaf in plant.leaves
    ]
    return Identification.model_validate(
        {**_plant_fields(plant), **report_on(model), "leaves": leaves}
    )


def _plant_fields(plant: PlantRecord) -> Mapping[str, object]:
    answer = plant.determined_at and {
        "species": plant.determined_species,
        "taxon_id": plant.determined_taxon_id,
        "determined_by": plant.determined_by,
        "typed": plant.determined_as_typed or plant.determined_species,
        "label_confirmed": plant.label is not None and plant.determined_as_typed == plant.label,
        "basis": plant.determined_basis,
        "in_set": plant.determined_in_set,
        "shown": plant.shown_result,
        "determined_at": plant.determined_at,
    }
    return {
        **vars(plant),
        **asdict(plant.observation),
        "model": plant.model_id,
        "columns": plant.passthrough,
        "unknown_share_basis": plant.result and basis_shown(plant.options, plant.share_basis),
        "needs_review": plant.needs_review,
        "reasons": plant.reasons,
        "name_check": plant.label_check,
        "label_agrees": plant.label_agrees,
        "group": plant.group_number,
        "determination": None if plant.reopened else answer,
        "previous_determination": answer if plant.reopened else None,
    }


def _leaf_fields(plant: PlantRecord, leaf: LeafRecord) -> Mapping[str, object]:
    url = f"{PREFIX}/{plant.id}/leaves/{leaf.id}"
    return {
        **vars(leaf),
        "used": leaf.id in (plant.used_leaves or ()),
        "part_count": len(leaf.seen.parts),
        "left_out": [position for position, part in enumerate(leaf.seen.parts) if part.left_out],
        "image_url": f"{url}/image",
        "thumbnail_url": f"{url}/thumbnail",
    }


def _findings(
    plant: PlantRecord, leaf: LeafRecord, model: Model, taxonomy: Taxonomy
) -> Mapping[str, object]:
    if not (leaf.features and leaf.evidence):
        return {}
    outcome, result = plant.leaf_outcome(leaf), plant.result
    if len(plant.leaves) > 1 or result is None:
        alone = conclude_plant(
            model, [leaf.weighed()], plant.options, observation=plant.observation
        )
        alone = plant.as_far_as_settled(alone)
        result = alone.result and rename_result(alone.result, taxonomy, plant.options.language)
    return {
        "background": outcome.background,
        "outline": outcome.outline,
        "landmarks": outcome.landmarks,
        "result": result,
        "parts": list(map(vars, outcome.parts)),
        "unused_because": outcome.unused_because,
    }
