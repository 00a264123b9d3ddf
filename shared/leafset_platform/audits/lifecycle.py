"""Naming a drawn plant, which can be done once, and emptying the queue."""

import sqlalchemy as sa

from leafset.names.taxonomy import Taxonomy
from leafset.serialising import to_json
from leafset_platform.audits.records import AuditRecord, Naming, species_chosen_among
from leafset_platform.audits.scoring import score_answer
from leafset_platform.db.database import Database
from leafset_platform.db.locks import in_lock_order
from leafset_platform.db.tables import now, plants
from leafset_platform.db.tables.audit_tables import WAITING_AUDIT, audits
from leafset_platform.monitoring.lifecycle import count_naming
from leafset_platform.monitoring.sums import Sums
from leafset_platform.plants.determinations import Answer, write_determination
from leafset_platform.plants.records import PlantRecord


def name_plant(
    database: Database, audit: AuditRecord, plant: PlantRecord, given: Answer, taxonomy: Taxonomy
) -> None:
    """Does nothing unless the plant waits. The name also determines a plant that nobody has."""
    among = species_chosen_among(database, audit)
    score = score_answer(audit.answer, among, given.species, taxonomy) if given.species else None
    naming = Naming(**vars(given), named_at=now(), score=score)
    with database.transaction() as connection:
        release = plants.update().where(plants.c.id == plant.id, plants.c.audit_pending)
        if not connection.execute(release.values(audit_pending=False)).rowcount:
            return
        if score and plant.finished:
            write_determination(connection, plant, given, taxonomy, blind=True)
        row = connection.execute(
            audits.update()
            .where(audits.c.plant_id == plant.id)
            .values(status="named" if score else "skipped", naming=to_json(naming))
            .returning(audits)
        ).one()
        count_naming(database, connection, row, Sums.of_naming(audit.answer, score))


def empty_queue(database: Database, client_id: str) -> None:
    """The plants that wait count as lost."""
    waiting = (audits.c.client_id == client_id) & WAITING_AUDIT
    with database.transaction() as connection:
        theirs = plants.c.id.in_(sa.select(audits.c.plant_id).where(waiting))
        connection.execute(
            plants.update().where(in_lock_order(plants, theirs)).values(audit_pending=False)
        )
        # A plant that was drawn since the statement above goes on waiting.
        released = sa.exists().where(plants.c.id == audits.c.plant_id, ~plants.c.audit_pending)
        connection.execute(audits.update().where(waiting, released).values(status="lost"))
