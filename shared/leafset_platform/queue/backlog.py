"""Which work is let in, and when it leaves the backlog in SQL for the queues."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from leafset_platform.db.database import Clock, Database, Row
from leafset_platform.db.locks import in_lock_order
from leafset_platform.db.tables import (
    CHANGING,
    RELEASED,
    SUSPECT,
    UNSEALED,
    WAITING,
    batches,
    clients,
    leaves,
)
from leafset_platform.deployment import Deployment
from leafset_platform.errors import TooManyRequests, Unavailable
from leafset_platform.ids import new_id
from leafset_platform.pacing import traffic
from leafset_platform.queue.names import Lane, Stage, queue_of
from leafset_platform.settings import Settings


@dataclass(frozen=True)
class Chunk:
    """A few leaves that travel through the stages together."""

    id: str
    stage: Stage
    lane: Lane

    @property
    def queue(self) -> str:
        return queue_of(self.stage, self.lane)


def _own_and_all(table: sa.Table, total: sa.Function[int]) -> sa.Select[int, int]:
    own = total.filter(table.c.client_id == sa.bindparam("client_id"))
    return sa.select(own, total).select_from(table)


_LEAVES = _own_and_all(leaves, sa.func.count())
_INTERACTIVE_LEAVES = _LEAVES.where(RELEASED, leaves.c.lane == "interactive")
_RESERVED_LEAVES = _own_and_all(batches, sa.func.sum(batches.c.reserved_leaves)).where(
    batches.c.status.in_(("queued", "running")), batches.c.reserved_leaves > 0
)
# Leaves in the queues, in the backlog, and yet to be unpacked or restarted. One statement counts
# them all, or a leaf that moved on between two counts would be missed or counted twice.
_UNFINISHED_LEAVES = sa.union_all(
    _LEAVES.where(RELEASED),
    _LEAVES.where(WAITING),
    _RESERVED_LEAVES.where(UNSEALED),
    _RESERVED_LEAVES.where(CHANGING, batches.c.sealed),
)


def choose_lane(deployment: Deployment, client_id: str, count: int) -> Lane:
    """A client's first leaves are interactive. Beyond that allowance they take turns with bulk."""
    settings = deployment.settings
    own, total = deployment.database.read(_INTERACTIVE_LEAVES, {"client_id": client_id})[0]
    allowance = min(settings.interactive_leaves, settings.max_client_backlog)
    if own + count <= allowance and total + count <= settings.max_backlog:
        traffic.note_plant()
        return "interactive"
    with deployment.database.connection() as connection:
        check_room(connection, settings, client_id, count)
    return "bulk"


def check_room(connection: sa.Connection, settings: Settings, client_id: str, count: int) -> None:
    parts = connection.execute(_UNFINISHED_LEAVES, {"client_id": client_id})
    own, total = (sum(filter(None, column)) for column in zip(*parts, strict=True))
    if own + count > settings.max_client_backlog:
        raise TooManyRequests(
            "client_backlog_full",
            f"a client may have {settings.max_client_backlog} leaves waiting; "
            "send more when some have finished",
        )
    if total + count > settings.max_backlog:
        raise Unavailable(
            "backlog_full", f"the service has its limit of {settings.max_backlog} leaves waiting"
        )


def dispatch(deployment: Deployment, lane: Lane, chunks: Iterable[Chunk]) -> None:
    """Starts leaves that were just committed."""
    if lane == "bulk":
        # They are accepted, so a failure here must not reach the caller. The sweeper follows up.
        try:
            release(deployment)
        except Unavailable:
            return
    for chunk in chunks:
        deployment.broker.send(chunk.queue, chunk.id)


def release(deployment: Deployment) -> None:
    """Fills the window of bulk chunks, one chunk per client in turn, and retries one suspect."""
    settings = deployment.settings
    with deployment.database.transaction(exclusive="release") as connection:
        suspects, chunks = _release_suspect(connection), []
        room = settings.bulk_window - connection.execute(_BULK_CHUNKS).scalar_one()
        turns = deque(connection.scalars(_CLIENTS_IN_TURN) if room > 0 else ())
        while turns and room:
            client_id = turns.popleft()
            found = connection.execute(
                _NEXT_LEAVES, {"client_id": client_id, "size": settings.chunk_size}
            )
            if next_up := [leaf for leaf in found if leaf.client_id == client_id]:
                same_stage = [leaf for leaf in next_up if leaf.stage == next_up[0].stage]
                chunks.append(_form_chunk(connection, same_stage))
                connection.execute(_TAKE_TURN, {"client_id": client_id})
                turns.append(client_id)
                room -= 1
    # Suspects are retried one after another. At the back of the queue, each of them would wait for
    # a whole window of chunks, so they go to its head.
    for chunk in suspects:
        deployment.broker.send(chunk.queue, chunk.id, first=True)
    for chunk in chunks:
        deployment.broker.send(chunk.queue, chunk.id)


def count_released(database: Database) -> dict[tuple[Stage, Lane], int]:
    """The leaves that are queued for each stage, or in it."""
    place = leaves.c["stage", "lane"]
    counts = database.read(sa.select(*place, sa.func.count()).where(RELEASED).group_by(*place))
    return {(stage, lane): count for stage, lane, count in counts}


def count_waiting(database: Database) -> int:
    return int(database.read(sa.select(sa.func.count()).where(WAITING))[0][0])


def _release_suspect(connection: sa.Connection) -> list[Chunk]:
    """A suspect is a leaf that was in hand during a crash. Only one is retried at a time in the
    whole deployment, so that the leaf which causes the crashes cannot fail an innocent one.
    """
    first = connection.execute(_SUSPECTS).first()
    return [_form_chunk(connection, [first])] if first and first.chunk is None else []


def _form_chunk(connection: sa.Connection, members: list[Row]) -> Chunk:
    chunk = Chunk(new_id(), members[0].stage, members[0].lane)
    connection.execute(_JOIN_CHUNK, {"ids": [leaf.id for leaf in members], "chunk_id": chunk.id})
    return chunk


_PLACE = leaves.c["id", "client_id", "stage", "lane", "chunk"]
_SUSPECTS = (
    sa.select(*_PLACE)
    .where(SUSPECT)
    .order_by(RELEASED.desc(), leaves.c.lane == "bulk", leaves.c.id)
    .limit(1)
)
_BULK_CHUNKS = sa.select(sa.func.count(leaves.c.chunk.distinct())).where(
    RELEASED, leaves.c.lane == "bulk"
)
# The next queries ask for `client_id >= X` in this order, which only the backlog's index can serve.
# Asked for `client_id = X`, PostgreSQL may walk through all leaves by id instead. A row of a later
# client means that X has nothing waiting.
_BACKLOG = sa.select(*_PLACE).where(WAITING, ~SUSPECT).order_by(leaves.c.client_id, leaves.c.id)
_NEXT_OWNER = _BACKLOG.with_only_columns(leaves.c.client_id).where(
    leaves.c.client_id >= clients.c.id
)
_CLIENTS_IN_TURN = (
    sa.select(clients.c.id)
    .where(_NEXT_OWNER.limit(1).scalar_subquery() == clients.c.id)
    .order_by(clients.c.turn, clients.c.id)
)
_NEXT_LEAVES = _BACKLOG.where(leaves.c.client_id >= sa.bindparam("client_id")).limit(
    sa.bindparam("size")
)
# This means the same as `WAITING`. Written that way, it would match the backlog's index, and the
# planner might scan the whole backlog instead of looking the few leaves up by id.
_STILL_WAITING = sa.func.coalesce(leaves.c.chunk, leaves.c.stage) == leaves.c.stage
_MEMBERS = leaves.c.id.in_(sa.bindparam("ids", expanding=True)) & _STILL_WAITING
# `release` locks leaves out of the usual order, so it must never wait for one.
_JOIN_CHUNK = (
    leaves.update()
    .where(in_lock_order(leaves, _MEMBERS, skip_locked=True))
    .values(chunk=sa.bindparam("chunk_id"), due=Clock())
)
_TAKE_TURN = (
    clients.update()
    .where(clients.c.id == sa.bindparam("client_id"))
    .values(turn=sa.select(sa.func.max(clients.alias().c.turn) + 1).scalar_subquery())
)
