"""Drawn plants as read from SQL."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from leafset.results.result import Result
from leafset.serialising import from_json
from leafset_platform.db.database import Database
from leafset_platform.db.tables.audit_tables import (
    LIVE_AUDITS,
    NAMED_AUDIT,
    WAITING_AUDIT,
    audits,
    species_lists,
)
from leafset_platform.db.tables.indexed import MISSED
from leafset_platform.errors import NotFound
from leafset_platform.monitoring import records as monitoring
from leafset_platform.monitoring.scoring import Score

AuditStatus = Literal["waiting", "named", "skipped", "lost"]


@dataclass(frozen=True)
class Naming:
    """What a person said. It has no `score` if they could not even tell the family."""

    species: str | None
    taxon_id: str | None
    typed: str | None
    determined_by: str | None
    named_at: datetime
    score: Score | None
    reason: str | None = None
    """Why it corrects the naming before."""
    earlier: tuple["Naming", ...] = ()
    """The namings that it corrects, from the blind one on."""
    group_name: str | None = None
    """The name that the plant had been given with its group, which this naming checks."""

    @property
    def first_named_at(self) -> datetime:
        return (*self.earlier, self)[0].named_at


@dataclass(frozen=True)
class AuditRecord:
    plant_id: str
    client_id: str
    model_id: str
    month: str
    place: str
    status: AuditStatus
    drawn_at: datetime
    answer: Result
    species_list_id: str
    naming: Naming | None


def find_audit(database: Database, client_id: str, plant_id: str) -> AuditRecord:
    for audit in _read(database, client_id, audits.c.plant_id == plant_id, 1):
        return audit
    raise audit_not_found()


def read_queue(
    database: Database, client_id: str, after: str | None, limit: int
) -> list[AuditRecord]:
    """Those that wait, from the one after the place `after`."""
    return _read(database, client_id, WAITING_AUDIT & (audits.c.place > (after or "")), limit)


def read_misses(
    database: Database, client_id: str, after: str | None, limit: int
) -> list[AuditRecord]:
    """Those whose set lacked the name that they were given, or whose accepted taxon was wrong."""
    missed = NAMED_AUDIT & (sa.literal_column("1") == MISSED)
    return _read(database, client_id, missed & (audits.c.place > (after or "")), limit)


def count_waiting(database: Database, client_id: str) -> int:
    return sum(monitoring.count_waiting(database, client_id).values())


def species_chosen_among(database: Database, audit: AuditRecord) -> Sequence[str]:
    query = sa.select(species_lists.c.names).where(species_lists.c.id == audit.species_list_id)
    return list(database.read(query)[0].names)


def audit_not_found() -> NotFound:
    return NotFound("audit_not_found", "no such plant was drawn for the audit")


def _read(
    database: Database, client_id: str, condition: sa.ColumnElement[bool], limit: int
) -> list[AuditRecord]:
    query = sa.select(audits).select_from(LIVE_AUDITS)
    query = query.where(audits.c.client_id == client_id, condition).order_by(audits.c.place)
    return [from_json(AuditRecord, row._asdict()) for row in database.read(query.limit(limit))]
