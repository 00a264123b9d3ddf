"""Naming a drawn plant, correcting that on the record, and emptying the queue."""

from dataclasses import replace
from functools import partial

import sqlalchemy as sa

from leafset.names.taxonomy import Taxonomy
from leafset.serialising import from_json, to_json
from leafset_platform.audits.records import AuditRecord, Naming, species_chosen_among
from leafset_platform.db.database import Database, Row
from leafset_platform.db.locks import in_lock_order, locking
from leafset_platform.db.tables import now, plants
from leafset_platform.db.tables.audit_tables import WAITING_AUDIT, audits
from leafset_platform.errors import Conflict
from leafset_platform.monitoring.lifecycle import count_correction, count_naming
from leafset_platform.monitoring.scoring import score_answer
from leafset_platform.monitoring.sums import Sums
from leafset_platform.plants.determinations import (
    Answer,
    draft,
    undo_determinations,
    write_determinations,
)
from leafset_platform.plants.records import PlantRecord

# An alarm's evidence forgets far sooner than this.
_REPLAYED = 1000
_LOST_PER_STEP = 200


def naming_of(
    database: Database, audit: AuditRecord, given: Answer, taxonomy: Taxonomy, confirmed: bool
) -> Naming:
    among, name = species_chosen_among(database, audit), given.species
    score = score_answer(audit.answer, among, name, taxonomy, confirmed=confirmed) if name else None
    return Naming(**vars(given), named_at=now(), score=score)


def name_plant(
    database: Database, audit: AuditRecord, plant: PlantRecord, naming: Naming, taxonomy: Taxonomy
) -> None:
    """Does nothing unless the plant waits."""
    if plant.determined and plant.determined_basis == "group":
        naming = replace(naming, group_name=plant.determined_species)
    with database.transaction() as connection:
        release = plants.update().where(plants.c.id == plant.id, plants.c.audit_pending)
        if connection.execute(release.values(audit_pending=False)).rowcount:
            row = _store(connection, plant, naming, taxonomy)
            count_naming(database, connection, row, Sums.of_naming(audit.answer, naming.score))


def correct_naming(
    database: Database, plant: PlantRecord, naming: Naming, taxonomy: Taxonomy
) -> None:
    """The earlier naming stays on the record, and leaves the figures."""
    with database.transaction() as connection:
        connection.execute(locking(plants, plants.c.id == plant.id))
        found = connection.execute(sa.select(audits).where(audits.c.plant_id == plant.id)).first()
        audit = from_json(AuditRecord, found._asdict()) if found else None
        if audit is None or (old := audit.naming) is None:
            raise Conflict("not_named", "this plant has no naming to correct")
        if (old.species, old.score) == (naming.species, naming.score):
            return
        is_from_audit = plant.shown_result is None and plant.determined_species == old.species
        if old.score and is_from_audit:
            undo_determinations(connection, [plant], made_at=plant.determined_at)
        naming = replace(
            naming, earlier=(*old.earlier, replace(old, earlier=())), group_name=old.group_name
        )
        row = _store(connection, plant, naming, taxonomy)
        before, after = (Sums.of_naming(audit.answer, each.score) for each in (old, naming))
        change = after - before + Sums(corrected=int(not old.earlier))
        count_correction(database, connection, row, change, partial(_namings, connection, row))


def replace_answer(
    database: Database, connection: sa.Connection, plant: PlantRecord, taxonomy: Taxonomy
) -> None:
    """A locked plant's answer replaces the provisional one that it was drawn with, if it was."""
    its_audit = audits.c.plant_id == plant.id
    found = connection.execute(sa.select(audits).where(its_audit)).first()
    if found is None or plant.result is None:
        return
    before = from_json(AuditRecord, found._asdict())
    audit = replace(before, answer=plant.result)
    if (old := before.naming) and old.score:
        given = Answer(old.species, old.taxon_id, old.typed, old.determined_by)
        score = naming_of(database, audit, given, taxonomy, confirmed=True).score or old.score
        audit = replace(audit, naming=replace(old, score=score))
    naming = audit.naming and to_json(audit.naming)
    connection.execute(
        audits.update().where(its_audit).values(answer=plant.result.to_dict(), naming=naming)
    )
    if old and audit.naming:
        change = Sums.of_naming(audit.answer, audit.naming.score)
        change -= Sums.of_naming(before.answer, old.score)
        count_correction(database, connection, found, change, partial(_namings, connection, found))


def _store(
    connection: sa.Connection, plant: PlantRecord, naming: Naming, taxonomy: Taxonomy
) -> Row:
    """The name also determines the plant, unless a person has named it by itself."""
    if naming.score and plant.finished:
        answer = Answer(naming.species, naming.taxon_id, naming.typed, naming.determined_by)
        write_determinations(connection, [draft(plant, answer, taxonomy, blind=True)])
    return connection.execute(
        audits.update()
        .where(audits.c.plant_id == plant.id)
        .values(status="named" if naming.score else "skipped", naming=to_json(naming))
        .returning(audits)
    ).one()


def _namings(connection: sa.Connection, like: Row) -> list[Sums]:
    """The latest of one client and model, in the order in which they were first given."""
    query = sa.select(audits).filter_by(
        client_id=like.client_id, model_id=like.model_id, status="named"
    )
    rows = connection.execute(query.order_by(audits.c.drawn_at.desc()).limit(_REPLAYED))
    records = (from_json(AuditRecord, row._asdict()) for row in rows)
    named = [(each.naming, each.answer) for each in records if each.naming]
    named.sort(key=lambda pair: pair[0].first_named_at)
    return [Sums.of_naming(answer, naming.score) for naming, answer in named]


def empty_queue(database: Database, client_id: str) -> None:
    """The plants that wait count as lost."""
    waiting = (audits.c.client_id == client_id) & WAITING_AUDIT
    found = sorted(
        row.plant_id for row in database.read(sa.select(audits.c.plant_id).where(waiting))
    )
    for start in range(0, len(found), _LOST_PER_STEP):
        ids = found[start : start + _LOST_PER_STEP]
        with database.transaction() as connection:
            theirs = in_lock_order(plants, plants.c.id.in_(ids))
            connection.execute(plants.update().where(theirs).values(audit_pending=False))
            # Not `WAITING_AUDIT`, whose index would be read to its end.
            still = audits.c.plant_id.in_(ids) & (audits.c.status + "" == "waiting")
            connection.execute(audits.update().where(still).values(status="lost"))
