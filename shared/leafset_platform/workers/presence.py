"""Which workers are alive, for readiness and metrics."""

import sqlalchemy as sa

from leafset_platform.database import Clock, Database
from leafset_platform.queues import Service
from leafset_platform.tables import workers


def report_alive(database: Database, worker_id: str, service: Service, seconds: float) -> None:
    alive = {"alive_until": Clock() + seconds}
    database.write(
        database.upsert(workers)
        .values(id=worker_id, service=service, **alive)
        .on_conflict_do_update(index_elements=[workers.c.id], set_=alive)
    )


def report_gone(database: Database, worker_id: str) -> None:
    database.write(workers.delete().where(workers.c.id == worker_id))


def count_workers(database: Database) -> dict[str, int]:
    query = (
        sa.select(workers.c.service, sa.func.count().label("live"))
        .where(workers.c.alive_until > Clock())
        .group_by(workers.c.service)
    )
    return {row.service: row.live for row in database.read(query)}
