"""Checklists as read from SQL."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field

from leafset.model.model import Model
from leafset.names.checklist import Checklist
from leafset.results.result import Notice
from leafset.serialising import Json, from_json
from leafset.wording import listed
from leafset_platform.checklists.packing import PackedChecklist
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import checklists
from leafset_platform.errors import NotFound

REPORTED_NAMES = 100


class Replaced(Exception):
    """The list was replaced or deleted between two queries."""


class ChecklistSummary(BaseModel):
    name: str = Field(examples=["herault"])
    count: int = Field(description="How many accepted names it holds.")
    updated_at: datetime
    version: str = Field(description="New each time that the list is stored.")


class ChecklistReport(BaseModel):
    """What a plant's record and a batch's say of their checklist."""

    checklist: str | None = Field(description="The list that the sets are cut among.")
    checklist_missing: list[str] | None = Field(
        description=f"The first {REPORTED_NAMES} listed names that the model lacks."
    )
    checklist_missing_count: int | None


_SUMMARIES = sa.select(
    *checklists.c["name", "updated_at", "version"], checklists.c.species_count.label("count")
)
_CONTENT = sa.select(
    *checklists.c["name", "synonyms", "left_out", "rest"], checklists.c.species.label("names")
)


def list_checklists(database: Database, client_id: str) -> list[ChecklistSummary]:
    rows = database.read(_SUMMARIES.where(checklists.c.client_id == client_id))
    found = (ChecklistSummary(**row._asdict()) for row in rows)
    return sorted(found, key=lambda each: each.name.casefold())


def find_checklist(database: Database, client_id: str, name: str) -> ChecklistSummary:
    for row in database.read(_SUMMARIES.where(named(client_id, name))):
        return ChecklistSummary(**row._asdict())
    raise checklist_not_found(name)


def read_checklist(database: Database, client_id: str, name: str) -> Checklist:
    for row in database.read(
        _CONTENT.add_columns(checklists.c.details).where(named(client_id, name))
    ):
        return _checklist(row).unpacked()
    raise checklist_not_found(name)


def read_version(database: Database, client_id: str, name: str, version: str) -> PackedChecklist:
    """Without its details. Raises Replaced."""
    for row in database.read(
        _CONTENT.where(named(client_id, name), checklists.c.version == version)
    ):
        return _checklist(row)
    raise Replaced


def _checklist(row: Row) -> PackedChecklist:
    fields = {field: x for field, x in row._asdict().items() if x is not None}
    rest = fields.pop("rest", b"")
    return PackedChecklist(**vars(from_json(Checklist, fields)), rest=rest)


def report_on(model: Model | None) -> Json:
    """The fields of a `ChecklistReport` that follow from the model."""
    if model is None or model.shortlist is None:
        return {"checklist_missing": None, "checklist_missing_count": None}
    missing, count = model.shortlist.missing[:REPORTED_NAMES], model.shortlist.missing_count
    return {"checklist_missing": missing, "checklist_missing_count": count}


def missing_warning(model: Model | None) -> Notice | None:
    if model is None or model.shortlist is None or not model.shortlist.missing:
        return None
    missing, count = model.shortlist.missing, model.shortlist.missing_count
    return Notice(
        "checklist_species_missing",
        f"The model lacks {count:,} of the checklist's species: {listed(missing, total=count)}. "
        'A set can hold them only as "another species".',
    )


def named(client_id: str, name: str) -> sa.ColumnElement[bool]:
    return (checklists.c.client_id == client_id) & (checklists.c.name == name)


def checklist_not_found(name: str) -> NotFound:
    return NotFound(
        "checklist_not_found", f"there is no checklist {name}; it may have been deleted"
    )
