"""The sums, alarms and names behind the figures. With no client, they are those of all clients."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import NamedTuple, TypeVar

import sqlalchemy as sa

from leafset.evaluation.alarm import Promise
from leafset.serialising import from_json
from leafset_platform.db.database import Database
from leafset_platform.db.tables import CHANGING, DELETED_PLANT, batches, now, plants
from leafset_platform.db.tables.audit_tables import (
    WAITING_AUDIT,
    alarms,
    audits,
    monthly_sums,
)
from leafset_platform.db.tables.count_tables import name_counts, totals, waiting_counts
from leafset_platform.db.tables.indexed import opaque
from leafset_platform.deployment import Deployment
from leafset_platform.monitoring.sums import Sums

_IN_USE_FOR = timedelta(days=7)
_MOST_NAMES = 2000

_Key = TypeVar("_Key", bound=Hashable)


class Period(NamedTuple):
    month: str
    model_id: str


@dataclass(frozen=True)
class RaisedAlarm:
    client_id: str
    model_id: str
    promise: Promise
    raised_at: datetime


class Tally(NamedTuple):
    sums: Sums = Sums()
    waiting: int = 0


def read_tallies(
    database: Database,
    client_id: str | None,
    key_of: Callable[[Period], _Key],
    first_month: str = "",
) -> dict[_Key, Tally]:
    """Periods with one key are added up. The keys are in the order of their first months."""
    sums, waiting = _read_sums(database, client_id, first_month), count_waiting(database, client_id)
    tallies: dict[_Key, Tally] = defaultdict(Tally)
    for period in sorted(sums):
        so_far = tallies[key := key_of(period)]
        tallies[key] = Tally(so_far.sums + sums[period], so_far.waiting + waiting.get(period, 0))
    return dict(tallies)


def _read_sums(
    database: Database, client_id: str | None, first_month: str = ""
) -> dict[Period, Sums]:
    columns = monthly_sums.c
    sums = (sa.func.sum(columns[each.name]).label(each.name) for each in fields(Sums))
    query = sa.select(columns.month, columns.model_id, *sums)
    query = query.where(_of_client(monthly_sums, client_id), columns.month >= first_month)
    return {
        Period(row.month, row.model_id): from_json(Sums, row._asdict())
        for row in database.read(query.group_by(columns.month, columns.model_id))
    }


def count_waiting(database: Database, client_id: str | None) -> dict[Period, int]:
    """How many drawn plants can still be named."""
    counted = totals(waiting_counts, "month", "model_id").where(
        _of_client(waiting_counts, client_id)
    )
    waiting = Counter({Period(*period): count for *period, count in database.read(counted)})
    # A deleted plant is counted until the collector has come to it.
    going = sa.select(batches.c.id).where(CHANGING, batches.c.deleted)
    drawn = plants.c.audit_pending & _of_client(plants, client_id)
    gone = sa.union(
        sa.select(plants.c.id).where(DELETED_PLANT, opaque([drawn])),
        sa.select(plants.c.id).where(plants.c.batch_id.in_(going), opaque([drawn])),
    )
    theirs = sa.select(*audits.c["month", "model_id"]).where(audits.c.plant_id.in_(gone))
    return waiting - Counter(
        Period(*x) for x in database.read(theirs.where(opaque([WAITING_AUDIT])))
    )


def raised_alarms(deployment: Deployment, client_id: str | None) -> list[RaisedAlarm]:
    """Of the models in use: a client's active one, and any that answered it in the last week."""
    used_lately = sa.exists().where(
        monthly_sums.c.client_id == alarms.c.client_id,
        monthly_sums.c.model_id == alarms.c.model_id,
        monthly_sums.c.last_answered_at > now() - _IN_USE_FOR,
    )
    query = sa.select(alarms, used_lately.label("used_lately")).order_by(alarms.c.raised_at)
    query = query.where(_of_client(alarms, client_id), alarms.c.raised_at.is_not(None))
    raised = [
        from_json(RaisedAlarm, row._asdict())
        for row in deployment.database.read(query)
        if row.used_lately or row.model_id == deployment.models.active_id(row.client_id)
    ]
    # Wrong species are wrong taxa too, and need one warning.
    told = {(x.client_id, x.model_id) for x in raised if x.promise == "accept_error"}
    return [
        each
        for each in raised
        if each.promise != "taxon_accept_error" or (each.client_id, each.model_id) not in told
    ]


def commonest_determinations(database: Database, client_id: str) -> Sequence[tuple[str, int]]:
    """Names, each with the number of plants that were given it."""
    query = totals(name_counts, "species").order_by(sa.desc("plants"), name_counts.c.species)
    query = query.where(name_counts.c.client_id == client_id, name_counts.c.species != "")
    return [(name, plants) for name, plants in database.read(query.limit(_MOST_NAMES))]


def _of_client(table: sa.Table, client_id: str | None) -> sa.ColumnElement[bool]:
    return table.c.client_id == client_id if client_id else sa.true()
