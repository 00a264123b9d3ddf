"""A person's final answer (the paper's disambiguation), kept with the set that they saw."""

from typing import Annotated, Self

from fastapi import APIRouter, Query
from pydantic import AwareDatetime, ConfigDict, Field, model_validator

from leafset.names.parsing import is_none_of_these
from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.reading import READING_FIELDS, OptionChanges, OptionChangesBody
from leafset_gateway.identifications.answers import find_plant, view_plant
from leafset_gateway.identifications.forms import RecordId, StrictModel
from leafset_gateway.identifications.naming import NameInput, Namer
from leafset_gateway.identifications.views import PREFIX, Identification
from leafset_platform.errors import Conflict
from leafset_platform.plants.determinations import (
    Answer,
    determine_plants,
    undo_latest,
    withdraw_determination,
)
from leafset_platform.plants.reading import Reading
from leafset_platform.plants.records import PlantRecord

router = APIRouter(prefix=f"{PREFIX}/{{id}}/determination", tags=["identifications"])


class AnswerInput(NameInput):
    label_is_right: bool = Field(False, description="In place of `species`: the plant's label.")
    revision: int | None = Field(None, description="Refused if the plant has changed since.")

    @model_validator(mode="after")
    def _has_one_answer(self) -> Self:
        if self.label_is_right == self.says_species:
            raise ValueError("give either species or taxon_id, or else label_is_right")
        return self


class DeterminationInput(OptionChangesBody, AnswerInput, StrictModel):  # type: ignore[misc]
    """The options and `revision` say which set the person saw. By default, the stored one."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"species": "Quercus ilex"}]})


@router.put("")
def determine(
    id: RecordId, choice: DeterminationInput, gateway: GatewayContext, caller: ClientCaller
) -> Identification:
    """Record the species, genus or family that a person settled on. The model need not know it.

    Words for no name, such as "don't know", leave the plant as it is.
    """
    deployment = gateway.deployment
    plant = find_plant(deployment, caller, id)
    changes = choice.model_dump(include=set(READING_FIELDS))
    reading = Reading(deployment, caller.client_id, changes)
    namer = Namer(deployment.models.load(plant.model_id), reading.taxonomy)
    answer = answer_for(plant, choice, namer)
    answers = [(reading.of(plant), answer)]
    if not is_skip(answer) and not determine_plants(deployment.database, answers, reading.taxonomy):
        raise revision_changed()
    return view_plant(deployment, caller, id, **changes)


@router.post("/undo")
def undo(
    id: RecordId,
    gateway: GatewayContext,
    caller: ClientCaller,
    changes: OptionChanges,
    determined_at: Annotated[
        AwareDatetime | None, Query(description="Refused if the determination is another by now.")
    ] = None,
) -> Identification:
    """Take back the determination, and bring back the one that it replaced, if any."""
    deployment = gateway.deployment
    plant = Reading(deployment, caller.client_id, {}).of(find_plant(deployment, caller, id))
    if not undo_latest(deployment.database, plant, determined_at) and determined_at:
        raise Conflict("determination_changed", "the plant has had another answer since")
    return view_plant(deployment, caller, id, **changes)


@router.delete("")
def withdraw(
    id: RecordId, gateway: GatewayContext, caller: ClientCaller, changes: OptionChanges
) -> Identification:
    """Leave the plant with no determination."""
    deployment = gateway.deployment
    plant = Reading(deployment, caller.client_id, {}).of(find_plant(deployment, caller, id))
    withdraw_determination(deployment.database, plant)
    return view_plant(deployment, caller, id, **changes)


def answer_for(plant: PlantRecord, given: AnswerInput, namer: Namer) -> Answer:
    """Raises Conflict if the plant cannot be given it now."""
    if not plant.finished:
        raise Conflict("not_finished", "the identification has no result yet")
    if given.label_is_right and not plant.label:
        raise Conflict("no_label", "this plant came with no label")
    if given.revision not in (None, plant.revision):
        raise revision_changed()
    label = {"species": plant.label} if given.label_is_right else {}
    return namer.answer(given.model_copy(update=label))


def is_skip(answer: Answer) -> bool:
    """The person gave words for no name, and did not reject the set either."""
    return bool(answer.species is None and answer.typed and not is_none_of_these(answer.typed))


def revision_changed() -> Conflict:
    return Conflict("revision_changed", "revision: the leaves have changed; look at the new set")
