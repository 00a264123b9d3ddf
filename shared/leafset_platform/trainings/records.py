"""Trainings as read from SQL."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel, Field

from leafset.evaluation.comparison import Comparison
from leafset.evaluation.recalibration import CalibrationReport
from leafset.evaluation.verdict import TrainingVerdict
from leafset.results.result import Notice
from leafset.serialising import from_json
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import model_names
from leafset_platform.db.tables.training_tables import trainings
from leafset_platform.errors import NotFound
from leafset_platform.plants.records import Status
from leafset_platform.workers.presence import count_workers

_NO_WORKER = Notice(
    "no_training_worker",
    "no training worker is running, so this waits; start one with `leafset worker training`",
)


Kind = Literal["extension", "calibration", "names"]
NameReader = Literal["siglip", "bioclip", "bioclip-2"]
"""The service downloads nothing else that a client names."""


@dataclass(frozen=True, kw_only=True)
class Order:
    """What a training is to do."""

    client_id: str
    base_id: str
    kind: Kind = "extension"
    batch_id: str | None = None
    holdout: float = 0
    confirmed_names: Literal["all"] | tuple[str, ...] | None = None
    """The names that may become species, though the base and the taxonomy lack them."""
    group_names: bool = True
    """Whether the plants that were named with their whole group count."""
    names: str | None = None
    """The checklist that a model of names is made from."""
    encoder: NameReader | None = None

    @classmethod
    def of(cls, training: Row) -> "Order":
        return from_json(cls, training._asdict())


class Learned(NamedTuple):
    """How a model learned a plant."""

    species: str
    determined: bool
    """If not, by its label."""


class TrainingProgress(BaseModel):
    stage: str = Field(examples=["Fitting"], description="For people to read.")
    done: int = Field(description="The steps of this stage that are done.")
    total: int


class Usage(BaseModel):
    """What became of the client's plants."""

    plants: int = Field(description="Those that the new model was fitted on.")
    images: int = Field(description="The images of those.")
    held_out: int = Field(description="Those that were kept out of it, for the comparison.")
    images_read_again: int = Field(description="Their stored features did not suit the base.")


class Training(BaseModel):
    id: str
    kind: Kind = Field(
        description="A `calibration` fits only the guarantees, on the blind audit. `names` makes a "
        "model from a checklist."
    )
    status: Status
    progress: TrainingProgress
    base: str = Field(description="The model that it starts from or, with `names`, the active one.")
    names: str | None = Field(description="The checklist whose names it reads.")
    encoder: NameReader | None
    batch_id: str | None = Field(description="The batch whose labels count.")
    holdout: float
    confirmed_names: Literal["all"] | list[str] | None
    group_names: bool
    model: str | None = Field(description="The new model's id, when done. It is not activated.")
    model_name: str | None = Field(description="Null also once that model has been removed.")
    verdict: TrainingVerdict | None = Field(description="Whether the new model is usable.")
    calibration: CalibrationReport | None = Field(description="What a calibration has changed.")
    comparison: Comparison | None
    used: Usage | None
    warnings: list[Notice]
    error: Notice | None
    created_at: datetime
    updated_at: datetime


_STAGES = {"queued": "Waiting", "running": "Starting"}
_MODEL_NAME = (
    sa.select(model_names.c.name)
    .where(
        model_names.c.model_id == trainings.c.model_id,
        model_names.c.client_id.is_(None) | (model_names.c.client_id == trainings.c.client_id),
        ~model_names.c.former,
    )
    .order_by(model_names.c.client_id.is_(None))
    .limit(1)
    .scalar_subquery()
)
_TRAININGS = sa.select(
    *(column for column in trainings.c if column is not trainings.c.learned),
    _MODEL_NAME.label("model_name"),
)


def find_training(database: Database, client_id: str, training_id: str) -> Training:
    for training in _read(database, client_id, _TRAININGS.where(trainings.c.id == training_id)):
        return training
    raise training_not_found()


def list_trainings(
    database: Database, client_id: str, model_id: str | None, before: str | None, limit: int
) -> list[Training]:
    """Newest first, starting after the training whose id is `before`."""
    query = _TRAININGS.order_by(trainings.c.id.desc()).limit(limit)
    if model_id:
        query = query.where(trainings.c.model_id == model_id)
    return _read(database, client_id, query.where(trainings.c.id < before) if before else query)


def read_training(connection: sa.Connection, training_id: str) -> Training:
    return _training(connection.execute(_TRAININGS.where(trainings.c.id == training_id)).one())


def learned_by(database: Database, client_id: str, model_id: str) -> dict[str, Learned]:
    """By plant id. Empty unless this client trained the model."""
    made = (trainings.c.client_id == client_id) & (trainings.c.model_id == model_id)
    rows = database.read(sa.select(trainings.c.learned).where(made).limit(1))
    return {plant_id: Learned(*how) for row in rows for plant_id, how in row.learned.items()}


def training_not_found() -> NotFound:
    return NotFound("training_not_found", "there is no such training")


def _read(database: Database, client_id: str, query: sa.Select[*tuple[Any, ...]]) -> list[Training]:
    found = list(map(_training, database.read(query.where(trainings.c.client_id == client_id))))
    unfinished = [training for training in found if training.status in _STAGES]
    if unfinished and "training" not in count_workers(database):
        for training in unfinished:
            training.warnings.append(_NO_WORKER)
    return found


def _training(row: Row) -> Training:
    derived = {
        "progress": row.progress
        or {"stage": _STAGES.get(row.status, "Ended"), "done": row.status == "done", "total": 1},
        "base": row.base_id,
        "model": row.model_id,
        "warnings": row.warnings or [],
    }
    return Training.model_validate(row._asdict() | derived)
