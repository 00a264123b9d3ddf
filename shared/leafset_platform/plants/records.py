"""Plants and their leaves as read from SQL, and the result that their evidence gives."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import cached_property
from itertools import groupby
from typing import Any, Literal

import sqlalchemy as sa

from leafset.features.leaf import LeafFeatures
from leafset.model.model import Model
from leafset.names.parsing import Synonyms
from leafset.observations.observation import Observation, Organ, with_photos
from leafset.options import Options
from leafset.results.margins import Margins
from leafset.results.name_check import NameCheck
from leafset.results.outcome import Determination, LeafOutcome, Part, PlantOutcome
from leafset.results.result import Notice, Result
from leafset.results.review import REOPENED, Reason, label_stands, reasons_for, suffice
from leafset.scoring.evidence import Evidence
from leafset.serialising import Json, from_json
from leafset.workflows.conclusion import WeighedLeaf, conclude_plant, leaf_outcome
from leafset_platform.db.database import Database
from leafset_platform.db.tables import LIVE_PLANT, QUEUED, leaves, plants
from leafset_platform.pacing import paced
from leafset_platform.plants.provisional import ShareBasis, is_provisional, unaccepted
from leafset_platform.plants.search import keywords_of
from leafset_platform.queue.names import Stage

Status = Literal["queued", "running", "done", "failed", "cancelled"]
Basis = Literal["group", "label"]
"""How a plant was determined, if it was with many others."""

_REOPENED = Notice(REOPENED.name, "The leaves have changed since a person determined this plant.")


@dataclass(frozen=True)
class LeafVerdict:
    """What the conclusion said of a leaf. Its parts' outlines stay with its features."""

    unused_because: Notice | None = None
    parts: tuple[Part, ...] = ()

    @classmethod
    def of(cls, outcome: LeafOutcome) -> "LeafVerdict":
        parts = (replace(part, outline=None, landmarks=None) for part in outcome.parts)
        return cls(outcome.unused_because, tuple(parts))


_NO_VERDICT = LeafVerdict()


@dataclass(frozen=True)
class LeafRecord:
    id: str
    filename: str
    digest: str | None
    size: int
    entry: Json | None
    marks: Json | None
    organ: Organ | None
    left_out: list[int] | None
    taken: Observation | None
    stage: Stage | None
    lease: str | None
    decoded: bool
    features: bytes | None
    evidence: bytes | None
    error: Notice | None

    @property
    def started(self) -> bool:
        return self.decoded or self.lease is not None or self.stage is None

    @cached_property
    def seen(self) -> LeafOutcome:
        """Before its plant is concluded."""
        if self.features is None or self.error:
            return LeafOutcome(self.filename, error=self.error, organ=self.organ)
        features = LeafFeatures.from_bytes(self.features)
        return leaf_outcome(self.filename, features, self.organ, self.left_out or ())

    def weighed(self) -> WeighedLeaf:
        return WeighedLeaf(self.seen, Evidence.from_bytes(self.evidence) if self.evidence else None)


@dataclass(frozen=True)
class PlantRecord:
    id: str
    client_id: str
    key_id: str | None
    request_id: str
    model_id: str
    options: Options
    share_basis: ShareBasis | None
    observation: Observation
    """With what its photos add to the stored one."""
    licence: str | None
    checklist: str | None
    checklist_id: str | None
    external_id: str | None
    metadata: Json | None
    batch_id: str | None
    label: str | None
    label_warnings: list[Notice] | None
    passthrough: dict[str, str] | None
    callback_url: str | None
    status: Status
    revision: int
    result: Result | None
    error: Notice | None
    used_leaves: list[str] | None
    leaf_verdicts: dict[str, LeafVerdict] | None
    name_check: NameCheck | None
    group_number: int | None
    group_rank: int | None
    label_rank: int | None
    label_fits_group: bool
    determined_at: datetime | None
    determined_species: str | None
    determined_in_set: bool | None
    determined_as_typed: str | None
    determined_taxon_id: str | None
    determined_by: str | None
    determined_basis: Basis | None
    shown_result: Result | None
    never_answered: bool
    provisional_since: datetime | None
    audit_pending: bool
    taxonomy_version: str | None
    reopened: bool
    created_at: datetime
    updated_at: datetime
    leaves: tuple[LeafRecord, ...]
    margins: Margins | None = None
    """Set only by `concluded`. The stored ones serve queries, and are not read back."""

    @property
    def finished(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def needs_review(self) -> bool:
        return suffice(self._reasons)

    @property
    def reasons(self) -> list[str]:
        """Why it needs review."""
        return [each.name for each in self._reasons if each.is_public and self.needs_review]

    @cached_property
    def _reasons(self) -> list[Reason]:
        is_open = self.status in ("done", "failed") and not self.determined
        found = reasons_for(self.result, self.name_check) if is_open else []
        if self.label_agrees:
            found = [reason for reason in found if not reason.doubts_name]
        return [*found, REOPENED] if self.reopened else found

    @property
    def label_check(self) -> NameCheck | None:
        """With what its group says, which is stored apart."""
        return self.name_check and replace(self.name_check, fits_group=self.label_fits_group)

    @property
    def label_agrees(self) -> bool:
        return label_stands(self.result, self.label_check)

    @property
    def determined(self) -> bool:
        return self.determined_at is not None and not self.reopened

    def keywords(self, *determination: str | None) -> str:
        """What a search finds the plant by."""
        result = self.result
        shown = filter(None, (result.confidence_set[0], result.unlisted_species)) if result else ()
        return keywords_of(
            *(self.external_id, self.label, self.passthrough, self.metadata, *determination),
            *(self.observation.observer, self.observation.date),
            [[each.species, each.model_species, each.common_name] for each in shown],
            [leaf.filename for leaf in self.leaves],
        )

    def concluded(self, model: Model, synonyms: Synonyms | None = None) -> "PlantRecord":
        """The plant with the result or the error that its leaves give under its options."""
        weighed = [leaf.weighed() for leaf in self.leaves]
        outcome = conclude_plant(
            model,
            weighed,
            self.options,
            self.label,
            self.label_warnings or (),
            synonyms,
            self.observation,
        )
        outcome = self.as_far_as_settled(outcome)
        pairs = list(zip(self.leaves, outcome.leaves, strict=True))
        verdicts = {
            leaf.id: LeafVerdict.of(seen)
            for leaf, seen in pairs
            if seen.parts or seen.unused_because
        }
        return replace(
            self,
            status="done" if outcome.result else "failed",
            result=outcome.result,
            error=outcome.error,
            used_leaves=[leaf.id for leaf, seen in pairs if seen.used],
            leaf_verdicts=verdicts or None,
            name_check=outcome.name_check,
            margins=outcome.margins,
        )

    def as_far_as_settled(self, outcome: PlantOutcome) -> PlantOutcome:
        return unaccepted(outcome) if is_provisional(self.options) else outcome

    def leaf_outcome(self, leaf: LeafRecord) -> LeafOutcome:
        verdict = (self.leaf_verdicts or {}).get(leaf.id, _NO_VERDICT)
        parts = tuple(
            replace(part, used=judged.used, result=judged.result)
            for part, judged in zip(leaf.seen.parts, verdict.parts, strict=False)
        )
        return replace(
            leaf.seen,
            used=leaf.id in (self.used_leaves or ()),
            unused_because=verdict.unused_because,
            parts=parts or leaf.seen.parts,
        )

    def outcome(self) -> PlantOutcome:
        """The form that exports take. Its `plant_id` is the caller's `external_id`."""
        unfinished = Notice(self.status, f"the identification is {self.status}")
        result = self.result
        if result and self.reopened:
            result = replace(result, warnings=(*result.warnings, _REOPENED))
        return PlantOutcome(
            id=self.id,
            plant_id=self.external_id,
            leaves=tuple(map(self.leaf_outcome, self.leaves)),
            result=result,
            error=None if self.result else self.error or unfinished,
            name_check=self.label_check,
            group=self.group_number,
            group_rank=self.group_rank,
            label_rank=self.label_rank,
            margins=self.margins,
            observation=self.observation,
            label=self.label,
            columns=self.passthrough or {},
            determination=Determination(
                self.determined_species,
                self.determined_at.isoformat(timespec="seconds"),
                self.determined_by,
                self.determined_taxon_id,
                self.determined_basis,
            )
            if self.determined_at and not self.reopened
            else None,
        )


_FIRST_LEAF = (
    sa.func.lag(leaves.c.id).over(partition_by=plants.c.id, order_by=leaves.c.position).is_(None)
)


def _once(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """A plant's JSON can be large, so it comes only in the row of its first leaf."""
    return sa.case((_FIRST_LEAF, column)) if isinstance(column.type, sa.JSON) else column


_PLANT_FIELDS = [field.name for field in fields(PlantRecord) if field.name in plants.c]
_LEAF_FIELDS = {field.name: f"leaf_{field.name}" for field in fields(LeafRecord)}
# One statement, so that a plant's revision and its leaves are from the same moment.
_PLANTS = (
    sa.select(
        *(_once(plants.c[name]).label(name) for name in _PLANT_FIELDS),
        *(leaves.c[name].label(label) for name, label in _LEAF_FIELDS.items()),
    )
    .join_from(plants, leaves)
    .where(plants.c.id.in_(sa.bindparam("ids", expanding=True)), LIVE_PLANT, ~leaves.c.deleted)
    .order_by(plants.c.id, leaves.c.position)
)


def load_plants(database: Database, ids: Sequence[str]) -> list[PlantRecord]:
    """The plants that exist, in the order of `ids`."""
    found = {}
    stored = database.read(_PLANTS, {"ids": ids})
    for plant_id, group in paced(groupby(stored, key=lambda row: row.id)):
        rows = [row._asdict() for row in group]
        its_leaves = [{name: row[label] for name, label in _LEAF_FIELDS.items()} for row in rows]
        plant = from_json(PlantRecord, rows[0] | {"leaves": its_leaves})
        if plant.status == "queued" and any(leaf.started for leaf in plant.leaves):
            plant = replace(plant, status="running")
        photos = [(leaf.taken, leaf.seen.background) for leaf in plant.leaves if leaf.taken]
        if (seen := with_photos(plant.observation, photos)) is not plant.observation:
            plant = replace(plant, observation=seen)
        found[plant_id] = plant
    return [found[plant_id] for plant_id in ids if plant_id in found]


# NOT EXISTS would say the same, but PostgreSQL may then read every unfinished leaf to answer it.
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
