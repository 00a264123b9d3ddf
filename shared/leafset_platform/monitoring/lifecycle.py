"""Counting an answer or a naming. These rows are locked after the plant's, sums before alarms."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from datetime import datetime
from functools import lru_cache

import sqlalchemy as sa

from leafset.evaluation.alarm import THRESHOLDS, Alarm, Promise
from leafset.results.result import Result
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import now
from leafset_platform.db.tables.audit_tables import alarms, monthly_sums
from leafset_platform.monitoring.sums import Sums, month_of
from leafset_platform.plants.records import PlantRecord

_KEY = ("client_id", "model_id", "month")


def count_answer(
    database: Database, connection: sa.Connection, plant: PlantRecord, moment: datetime, drawn: bool
) -> None:
    assert plant.result
    sums = Sums.of_answer(plant.result, plant.margins.vote if plant.margins else None, drawn)
    _add(database, connection, plant, moment, sums)


def recount_answer(
    database: Database, connection: sa.Connection, plant: PlantRecord, provisional: Result
) -> None:
    """The plant's answer takes the place of the provisional one, in the month of that."""
    assert plant.result
    assert plant.provisional_since
    after, before = (Sums.of_answer(each, None, False) for each in (plant.result, provisional))
    _add(database, connection, plant, plant.provisional_since, after - before)


def count_naming(database: Database, connection: sa.Connection, audit: Row, sums: Sums) -> None:
    """In the month of the answer."""
    _add(database, connection, audit, audit.drawn_at, sums)
    for promise, failed, promised_rate in _checks(sums):
        alarm, raised_at = _lock_alarm(database, connection, audit, promise)
        _store_alarm(connection, audit, alarm.after(failed, promised_rate), raised_at)


def count_correction(
    database: Database,
    connection: sa.Connection,
    audit: Row,
    change: Sums,
    read_namings: Callable[[], Iterable[Sums]],
) -> None:
    """An alarm depends on the order of the namings, so it is run again over them."""
    _add(database, connection, audit, audit.drawn_at, change)
    raised_at = {each: _lock_alarm(database, connection, audit, each)[1] for each in THRESHOLDS}
    replayed = {promise: Alarm(promise) for promise in THRESHOLDS}
    for sums in read_namings():
        for promise, failed, promised_rate in _checks(sums):
            replayed[promise] = replayed[promise].after(failed, promised_rate)
    for promise, alarm in replayed.items():
        _store_alarm(connection, audit, alarm, raised_at[promise])


def _checks(naming: Sums) -> Iterator[tuple[Promise, bool, float]]:
    """Each promise that was made for the plant, whether it failed, and how often it may."""
    if naming.named:
        yield "coverage", not naming.covered, 1 - naming.levels
    if naming.named_accepted:
        yield "accept_error", bool(naming.wrong), naming.max_errors
    if naming.taxa_named:
        yield "taxon_accept_error", bool(naming.taxa_wrong), naming.taxa_max_errors


def _add(
    database: Database,
    connection: sa.Connection,
    whose: PlantRecord | Row,
    answered_at: datetime,
    sums: Sums,
) -> None:
    key = dict(zip(_KEY, (whose.client_id, whose.model_id, month_of(answered_at)), strict=True))
    connection.execute(_adding(database), {**key, "last_answered_at": answered_at, **vars(sums)})


@lru_cache(maxsize=1)
def _adding(database: Database) -> sa.Executable:
    """Built once, as it runs for every plant."""
    insert, kept = database.upsert(monthly_sums), monthly_sums.c
    added = {each.name: kept[each.name] + insert.excluded[each.name] for each in fields(Sums)}
    is_answer = insert.excluded.answered > 0
    last = sa.case((is_answer, insert.excluded.last_answered_at), else_=kept.last_answered_at)
    return insert.on_conflict_do_update(
        index_elements=_KEY, set_={**added, "last_answered_at": last}
    )


def _lock_alarm(
    database: Database, connection: sa.Connection, audit: Row, promise: Promise
) -> tuple[Alarm, datetime | None]:
    """Also gives since when it has been raised."""
    key = {"client_id": audit.client_id, "model_id": audit.model_id, "promise": promise}
    # The idle update locks a row that is there already, and returns it.
    before = connection.execute(
        database.upsert(alarms)
        .values(**key, evidence=Alarm(promise).evidence)
        .on_conflict_do_update(index_elements=list(key), set_={"evidence": alarms.c.evidence})
        .returning(alarms)
    ).one()
    return Alarm(promise, before.evidence, bool(before.raised_at)), before.raised_at


def _store_alarm(
    connection: sa.Connection, audit: Row, alarm: Alarm, raised_at: datetime | None
) -> None:
    connection.execute(
        alarms.update()
        .filter_by(client_id=audit.client_id, model_id=audit.model_id, promise=alarm.promise)
        .values(evidence=alarm.evidence, raised_at=(raised_at or now()) if alarm.raised else None)
    )
