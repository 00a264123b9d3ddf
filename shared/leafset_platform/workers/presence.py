"""Which workers are alive, for readiness and metrics."""

import sqlalchemy as sa

from leafset_platform.db.database import Clock, Database
from leafset_platform.db.precompiled import Precompiled
from leafset_platform.db.tables import workers
from leafset_platform.queue.names import Service

_STILL_ALIVE = Precompiled(
    workers.update()
    .where(workers.c.id == sa.bindparam("worker_id"))
    .values(alive_until=Clock() + sa.bindparam("seconds", type_=sa.Double))
    .returning(workers.c.id)
)


def report_alive(database: Database, worker_id: str, service: Service, seconds: float) -> None:
    terms = {"worker_id": worker_id, "seconds": seconds}
    if not database.write(_STILL_ALIVE, terms):
        database.write(
            workers.insert().values(id=worker_id, service=service, alive_until=Clock() + seconds)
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
