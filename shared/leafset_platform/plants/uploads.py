"""A client's uploads of determinations, and undoing one."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from leafset_platform.db.database import Database
from leafset_platform.db.tables.determination_tables import determination_steps as steps
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound
from leafset_platform.plants.determinations import undo_determination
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
    upload = steps.c["upload_id", "upload_name"]
    query = sa.select(*upload, sa.func.count(), sa.func.min(steps.c.made_at)).group_by(*upload)
    earlier = steps.c.upload_id < before if before else steps.c.upload_id.is_not(None)
    query = query.where(steps.c.client_id == client_id, earlier).order_by(steps.c.upload_id.desc())
    return [UploadRecord(*row) for row in database.read(query.limit(limit))]


def undo_upload(deployment: Deployment, client_id: str, upload_id: str) -> Undone:
    """It takes a few plants at a time. If it is cut short, asking again does the rest."""
    database, reading = deployment.database, Reading(deployment, client_id, {})
    query = sa.select(steps.c.plant_id).filter_by(client_id=client_id, upload_id=upload_id)
    if not (ids := sorted(row.plant_id for row in database.read(query))):
        raise NotFound("upload_not_found", "there is no such upload, or it has been undone")
    restored: list[bool] = []
    for some in read_in_steps(database, ids):
        plants = list(map(reading.of, some))
        with database.transaction() as connection:
            restored += [undo_determination(connection, x, upload_id=upload_id) for x in plants]
    return Undone(restored.count(True), restored.count(False))
