"""Plants and their leaves as read from SQL, and the result that their evidence gives."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from itertools import groupby
from typing import Any, Literal

import sqlalchemy as sa

from leafset.features.leaf import LeafFeatures
from leafset.model.evidence import Evidence
from leafset.model.model import Model
from leafset.name_check import NameCheck, check_name
from leafset.options import Background, Method, Options
from leafset.outcome import Determination, LeafOutcome, PlantOutcome
from leafset.results import Notice, Result
from leafset_platform.db.database import Database
from leafset_platform.db.tables import QUEUED, leaves, plants
from leafset_platform.queue.names import Stage

Status = Literal["queued", "running", "done", "failed", "cancelled"]
Json = dict[str, Any]


@dataclass(frozen=True)
class Leaf:
    id: str
    filename: str
    digest: str | None
    size: int
    entry: Json | None
    marks: Json | None
    stage: Stage | None
    lease: str | None
    decoded: bool
    features: bytes | None
    evidence: bytes | None
    error: Json | None

    @property
    def started(self) -> bool:
        return self.decoded or self.lease is not None or self.stage is None

    @property
    def has_file(self) -> bool:
        return self.digest is not None

    def outcome(self, used: bool) -> LeafOutcome:
        error = Notice(**self.error) if self.error else None
        if self.features is None:
            return LeafOutcome(self.filename, error=error)
        seen = LeafFeatures.from_bytes(self.features)
        return LeafOutcome(
            self.filename, used, seen.background, seen.outline, seen.landmarks, error
        )


@dataclass(frozen=True)
class Plant:
    id: str
    client_id: str
    key_id: str | None
    request_id: str
    model_id: str
    confidence: float
    method: Method
    background: Background
    external_id: str | None
    metadata: Json | None
    batch_id: str | None
    label: str | None
    label_warnings: list[Json] | None
    passthrough: dict[str, str] | None
    callback_url: str | None
    status: Status
    revision: int
    result: Json | None
    error: Json | None
    used_leaves: list[str] | None
    name_check: Json | None
    doubtful: bool
    determined_at: datetime | None
    determined_species: str | None
    determined_in_set: bool | None
    shown_result: Json | None
    created_at: datetime
    updated_at: datetime
    leaves: tuple[Leaf, ...]

    @property
    def finished(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def needs_review(self) -> bool:
        return self.doubtful and self.determined_at is None

    def concluded(self, model: Model, confidence: float, method: Method) -> "Plant":
        """The plant with the result of its leaves' evidence. One leaf must have some."""
        weighed = {
            leaf.id: Evidence.from_bytes(leaf.evidence) for leaf in self.leaves if leaf.evidence
        }
        conclusion = model.conclude(
            list(weighed.values()), Options(confidence=confidence, method=method)
        )
        errors = (leaf.error["message"] for leaf in self.leaves if leaf.error)
        warnings = (
            *conclusion.result.warnings,
            *(Notice("leaf_failed", f"left out {message}") for message in errors),
            *(Notice(**notice) for notice in self.label_warnings or ()),
        )
        result = replace(conclusion.result, warnings=warnings)
        return replace(
            self,
            status="done",
            result=result.to_dict(),
            used_leaves=[id_ for id_, used in zip(weighed, conclusion.used, strict=True) if used],
            name_check=asdict(check_name(self.label, model, conclusion)) if self.label else None,
        )

    def outcome(self) -> PlantOutcome:
        """The form that exports take. Its `plant_id` is the caller's `external_id`."""
        unfinished = {"code": self.status, "message": f"the identification is {self.status}"}
        return PlantOutcome(
            id=self.id,
            plant_id=self.external_id,
            leaves=tuple(leaf.outcome(leaf.id in (self.used_leaves or ())) for leaf in self.leaves),
            result=Result.from_dict(self.result) if self.result else None,
            error=None if self.result else Notice(**(self.error or unfinished)),
            name_check=NameCheck(**self.name_check) if self.name_check else None,
            columns=self.passthrough or {},
            determination=Determination(
                self.determined_species, self.determined_at.isoformat(timespec="seconds")
            )
            if self.determined_at
            else None,
        )


_PLANT_COLUMNS = [plants.c[field.name] for field in fields(Plant) if field.name != "leaves"]
_LEAF_COLUMNS = [leaves.c[field.name] for field in fields(Leaf)]

_FIRST_LEAF = (
    sa.func.lag(leaves.c.id).over(partition_by=plants.c.id, order_by=leaves.c.position).is_(None)
)


def _once(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """Repeated beside each leaf, a plant's documents would grow with the square of its leaves."""
    return sa.case((_FIRST_LEAF, column)) if isinstance(column.type, sa.JSON) else column


# One statement, so that a plant's revision and its leaves are from the same moment.
_PLANTS = (
    sa.select(*map(_once, _PLANT_COLUMNS), *_LEAF_COLUMNS)
    .join_from(plants, leaves)
    .where(~leaves.c.deleted)
    .order_by(plants.c.id, leaves.c.position)
)
_SEVERAL_PLANTS = _PLANTS.where(plants.c.id.in_(sa.bindparam("ids", expanding=True)))
_ONE_PLANT = _PLANTS.where(plants.c.id == sa.bindparam("id"))


def load_plants(database: Database, ids: Sequence[str]) -> list[Plant]:
    """The plants that exist, in the order of `ids`."""
    split = len(_PLANT_COLUMNS)
    found = {}
    # A list is spelled into the SQL anew on every call.
    query, terms = (
        (_ONE_PLANT, {"id": ids[0]}) if len(ids) == 1 else (_SEVERAL_PLANTS, {"ids": ids})
    )
    for plant_id, group in groupby(database.read(query, terms), key=lambda row: row[0]):
        rows = list(group)
        values: list[Any] = [*rows[0][:split], tuple(Leaf(*row[split:]) for row in rows)]
        plant = Plant(*values)
        if plant.status == "queued" and any(leaf.started for leaf in plant.leaves):
            plant = replace(plant, status="running")
        found[plant_id] = plant
    return [found[plant_id] for plant_id in ids if plant_id in found]


# With a limit, so that the planner looks at one plant's leaves and never at the whole backlog.
ALL_SETTLED = (
    sa.select(leaves.c.id)
    .where(leaves.c.plant_id == plants.c.id, leaves.c.stage.is_not(None))
    .limit(1)
    .scalar_subquery()
    .is_(None)
)


def has_status(status: Status) -> sa.ColumnElement[bool]:
    started = sa.exists().where(
        leaves.c.plant_id == plants.c.id,
        ~leaves.c.deleted,
        leaves.c.decoded | leaves.c.lease.is_not(None) | leaves.c.stage.is_(None),
    )
    if status == "queued":
        return QUEUED & ~started
    return QUEUED & started if status == "running" else plants.c.status == status
