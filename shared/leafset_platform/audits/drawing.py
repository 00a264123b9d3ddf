"""Drawing plants for the audit, in the transaction that stores their first answer."""

import hashlib
import json
import secrets
from datetime import datetime

import sqlalchemy as sa

from leafset.model.model import Model
from leafset.results.result import Result
from leafset_platform.db.database import Database
from leafset_platform.db.tables import now, plants
from leafset_platform.db.tables.audit_tables import (
    WAITING_AUDIT,
    audit_settings,
    audits,
    species_lists,
)
from leafset_platform.monitoring.lifecycle import count_answer
from leafset_platform.monitoring.sums import month_of
from leafset_platform.plants.records import PlantRecord

_SHARE = sa.select(audit_settings.c.share).where(
    audit_settings.c.client_id == sa.bindparam("client_id"), audit_settings.c.enabled
)


def count_first_answer(
    database: Database, connection: sa.Connection, plant: PlantRecord, model: Model
) -> bool:
    """Call it with the plant locked. Gives whether the plant was drawn for the audit."""
    assert plant.result
    moment = now()
    drawn = _draw(database, connection, plant, plant.result, model, moment)
    count_answer(database, connection, plant, moment, drawn)
    return drawn


def _draw(
    database: Database,
    connection: sa.Connection,
    plant: PlantRecord,
    answer: Result,
    model: Model,
    moment: datetime,
) -> bool:
    """Gives whether its lot came up. People revise the doubtful plants, so it has no second one."""
    share = connection.scalar(_SHARE, {"client_id": plant.client_id}) or 0
    if secrets.SystemRandom().random() >= share:
        return False
    names = model.shortlist.species if model.shortlist else [each.name for each in model.species]
    list_id = hashlib.sha256(json.dumps(names).encode()).hexdigest()[:32]
    audit = {
        "plant_id": plant.id,
        "client_id": plant.client_id,
        "model_id": plant.model_id,
        "month": month_of(moment),
        # Shuffled within a day: a collection's own order gives away species, and groups mistakes.
        "place": f"{moment:%Y%m%d}{secrets.token_hex(8)}",
        "status": "waiting",
        "drawn_at": moment,
        "answer": answer.to_dict(),
        "leaf_ids": [leaf.id for leaf in plant.leaves if leaf.evidence],
        "species_list_id": list_id,
    }
    connection.execute(audits.insert(), audit)
    connection.execute(
        database.upsert(species_lists).on_conflict_do_nothing(), {"id": list_id, "names": names}
    )
    _set_pending(connection, plant, True)
    return True


def keep_waiting(connection: sa.Connection, plant: PlantRecord) -> bool:
    """Whether a revised plant still waits. With none of its first leaves, it may be another."""
    its_audit = (audits.c.plant_id == plant.id) & WAITING_AUDIT
    answered_by = connection.scalar(sa.select(audits.c.leaf_ids).where(its_audit)) or ()
    if any(leaf.id in answered_by for leaf in plant.leaves):
        return True
    connection.execute(audits.update().where(its_audit).values(status="lost"))
    _set_pending(connection, plant, False)
    return False


def _set_pending(connection: sa.Connection, plant: PlantRecord, pending: bool) -> None:
    connection.execute(plants.update().where(plants.c.id == plant.id).values(audit_pending=pending))
