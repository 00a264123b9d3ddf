"""A client's uploads of determinations, and undoing one."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from leafset_platform.db.database import Database
from leafset_platform.db.tables.count_tables import totals, upload_counts
from leafset_platform.db.tables.determination_tables import determination_steps as steps
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound
from leafset_platform.ids import time_of
from leafset_platform.plants.determinations import undo_determinations
from leafset_platform.plants.listing import read_in_steps
from leafset_platform.plants.reading import Reading


@dataclass(frozen=True)
class UploadRecord:
    id: str
    name: str
    plants: int
    """Those whose determination by it has been neither undone nor withdrawn."""
    created_at: datetime


@dataclass(frozen=True)
class Undone:
    restored: int
    """Plants that are again as they were before the upload."""
    kept: int
    """Plants that have had another answer since, and keep that."""


def list_uploads(
    database: Database, client_id: str, before: str | None, limit: int
) -> list[UploadRecord]:
    """Newest first, starting after the upload whose id is `before`."""
    upload_id = upload_counts.c.upload_id
    query = totals(upload_counts, "upload_id", "upload_name").order_by(upload_id.desc())
    query = query.where(upload_counts.c.client_id == client_id)
    found = database.read((query.where(upload_id < before) if before else query).limit(limit))
    return [UploadRecord(x.upload_id, x.upload_name, x.plants, time_of(x.upload_id)) for x in found]


def undo_upload(deployment: Deployment, client_id: str, upload_id: str) -> Undone:
    """It takes a few plants at a time. If it is cut short, asking again does the rest."""
    database, reading = deployment.database, Reading(deployment, client_id, {})
    query = sa.select(steps.c.plant_id).filter_by(client_id=client_id, upload_id=upload_id)
    if not (ids := sorted(row.plant_id for row in database.read(query))):
        raise NotFound("upload_not_found", "there is no such upload, or it has been undone")
    found = restored = 0
    for some in read_in_steps(database, ids):
        plants = list(map(reading.of, some))
        with database.transaction() as connection:
            restored += undo_determinations(connection, plants, upload_id=upload_id)
        found += len(plants)
    return Undone(restored, found - restored)
