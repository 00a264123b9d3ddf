"""Which workers are alive, for readiness and metrics."""

from functools import cache

import sqlalchemy as sa

from leafset_platform.db.database import Clock, Database
from leafset_platform.db.tables import workers
from leafset_platform.queue.names import Service


def report_alive(database: Database, worker_id: str, service: Service, seconds: float) -> None:
    database.write(_reporting(database), {"id": worker_id, "service": service, "seconds": seconds})


def report_gone(database: Database, worker_id: str) -> None:
    database.write(workers.delete().where(workers.c.id == worker_id))


def count_workers(database: Database) -> dict[str, int]:
    query = (
        sa.select(workers.c.service, sa.func.count().label("live"))
        .where(workers.c.alive_until > Clock())
        .group_by(workers.c.service)
    )
    return {row.service: row.live for row in database.read(query)}


@cache
def _reporting(database: Database) -> sa.Executable:
    until = {"alive_until": Clock() + sa.bindparam("seconds", type_=sa.Double)}
    row = database.upsert(workers).values(until)
    return row.on_conflict_do_update(index_elements=[workers.c.id], set_=until)
