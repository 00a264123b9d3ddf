"""Naming a whole group, or confirming many labels. Each is undone as an upload of names is."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Self

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, model_validator

from leafset.errors import OptionError
from leafset.results.result import Notice
from leafset.serialising import Json
from leafset_gateway.context import GatewayContext
from leafset_gateway.determinations.slips import Proofreader
from leafset_gateway.groups.routes import GroupNumber
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.reading import ListOptionChanges
from leafset_gateway.identifications.determinations import is_skip
from leafset_gateway.identifications.forms import RecordId, StrictModel
from leafset_gateway.identifications.naming import NameInput, Namer
from leafset_platform.batches.records import find_batch_row
from leafset_platform.clients.submissions import Text
from leafset_platform.deployment import Deployment
from leafset_platform.groups.records import Groups
from leafset_platform.ids import new_id
from leafset_platform.plants.determinations import Answer, Upload, determine_plants
from leafset_platform.plants.listing import LARGEST_NUMBER, Selection, read_in_steps, read_pages
from leafset_platform.plants.reading import Reading
from leafset_platform.plants.records import PlantRecord

router = APIRouter(prefix="/v1/batches/{id}", tags=["groups"])

_Ids = Annotated[set[Text], Field(max_length=10_000)]


class GroupName(NameInput, StrictModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"species": "Quercus ilex"}]})

    without: _Ids = Field(set(), description="The ids of the plants that were taken out.")
    only: _Ids | None = Field(None, description="In place of `without`: the ids of those to name.")
    version: Text | None = Field(None, description="Refused if plants have joined groups since.")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.says_species:
            raise ValueError("give species or taxon_id")
        if self.without and self.only is not None:
            raise ValueError("give either without or only")
        return self


class Confirmation(StrictModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{}]})

    group: int | None = Field(default=None, ge=1, le=LARGEST_NUMBER, description="Only in it.")
    without: _Ids = Field(default=set(), description="The ids of plants to leave as they are.")
    determined_by: Text | None = None


class Named(BaseModel):
    upload_id: str | None = Field(description="To undo it by. Null if nothing was recorded.")
    recorded: int
    kept: int = Field(description="Plants that stay as they were, such as those named singly.")
    species: str | None = Field(default=None, description="A group's name, as it was recorded.")
    warning: Notice | None = Field(default=None, description="A new or a doubted name.")


@router.post("/groups/{number}/determination")
async def name_group(
    id: RecordId,
    number: GroupNumber,
    given: GroupName,
    gateway: GatewayContext,
    caller: ClientCaller,
) -> Named:
    """Give the group's plants one name. Those that were determined by themselves keep theirs.

    If the request is cut short, repeat it; each attempt has its own `upload_id`. A plant that waits
    for the audit gets the name unseen, and its blind naming then checks it.
    """
    deployment, client_id = gateway.deployment, caller.client_id
    return await gateway.at_length(_name_group, deployment, client_id, id, number, given)


@router.post("/labels/confirm")
async def confirm_labels(
    id: RecordId,
    gateway: GatewayContext,
    caller: ClientCaller,
    changes: ListOptionChanges,
    choice: Confirmation | None = None,
) -> Named:
    """Determine as their labels the undetermined plants that need no review, as those agree."""
    choice = choice or Confirmation()
    deployment, client_id = gateway.deployment, caller.client_id
    return await gateway.at_length(_confirm_labels, deployment, client_id, id, choice, changes)


def _name_group(
    deployment: Deployment, client_id: str, batch_id: str, number: int, given: GroupName
) -> Named:
    groups = Groups(deployment, client_id, batch_id, blind=False)
    members = groups.member_ids(number, given.version)
    # With a mistyped id, a plant that was taken out would be named.
    if strays := (given.only or given.without).difference(members):
        raise OptionError("not_in_group", f"the plant {min(strays)} is not in group {number}")
    chosen = sorted(set(members) - given.without if given.only is None else given.only)
    recorder = _Recorder(deployment, client_id, groups.batch.model_id, {})
    answer, warning = recorder.answer(given)
    upload = Upload(new_id(), f"Group {number}: {answer.species or 'none of these'}", "group")
    named = recorder.record(read_in_steps(deployment.database, chosen), lambda _: answer, upload)
    return named.model_copy(update={"species": answer.species, "warning": warning})


def _confirm_labels(
    deployment: Deployment, client_id: str, batch_id: str, choice: Confirmation, changes: Json
) -> Named:
    batch = find_batch_row(deployment.database, client_id, batch_id)
    recorder = _Recorder(deployment, client_id, batch.model_id, changes)
    own = Selection(client_id=client_id, batch_id=batch.id, group=choice.group, audit_pending=False)
    agreeing = replace(
        own.recut(deployment, changes), label_agrees=True, needs_review=False, determined=False
    )

    def its_label(plant: PlantRecord) -> Answer | None:
        if plant.id not in choice.without:
            # Labels that are no names, such as "indet.", can agree with each other too.
            with suppress(OptionError):
                given = NameInput.model_construct(
                    species=plant.label, determined_by=choice.determined_by
                )
                return recorder.answer(given)[0]
        return None

    upload = Upload(new_id(), "Labels that agree", "label")
    return recorder.record(read_pages(deployment.database, agreeing), its_label, upload)


class _Recorder:
    def __init__(
        self, deployment: Deployment, client_id: str, model_id: str, changes: Json
    ) -> None:
        self._database = deployment.database
        self._reading = Reading(deployment, client_id, changes)
        model, taxonomy = deployment.models.load(model_id), self._reading.taxonomy
        self._namer, self._proofreader = Namer(model, taxonomy), Proofreader(model, taxonomy)

    def answer(self, given: NameInput) -> tuple[Answer, Notice | None]:
        answer = self._namer.answer(given)
        if is_skip(answer):
            raise OptionError("not_a_name", f"species: {answer.typed} is no name")
        return answer, self._proofreader.warning(answer.species)

    def record(
        self,
        steps: Iterable[list[PlantRecord]],
        answer_for: Callable[[PlantRecord], Answer | None],
        upload: Upload,
    ) -> Named:
        """A few plants at a time. If it is cut short, asking again does the rest."""
        recorded = total = 0
        for some in steps:
            if answers := list(self._changes(some, answer_for)):
                taxonomy = self._reading.taxonomy
                recorded += len(determine_plants(self._database, answers, taxonomy, upload))
            total += len(some)
        upload_id = upload.id if recorded else None
        return Named(upload_id=upload_id, recorded=recorded, kept=total - recorded)

    def _changes(
        self, plants: list[PlantRecord], answer_for: Callable[[PlantRecord], Answer | None]
    ) -> Iterator[tuple[PlantRecord, Answer]]:
        for plant in map(self._reading.of, plants):
            answer = answer_for(plant) if plant.finished else None
            if answer and not (plant.determined and plant.determined_species == answer.species):
                yield plant, answer
