"""Sorts a batch's plants into groups, ranks their labels, and keeps both up to date."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

import sqlalchemy as sa

from leafset.likeness.sorting import Names, Placing, sort_plants
from leafset.names.resolver import resolver_for
from leafset.names.taxonomy import Taxonomy
from leafset_platform.batches.lifecycle import finish_batches
from leafset_platform.db.database import Clock, Database, Row
from leafset_platform.db.tables import batches, plants
from leafset_platform.db.tables.likeness_tables import STALE_GROUPING, groupings, likenesses
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Unavailable
from leafset_platform.ids import new_id
from leafset_platform.logs import log, log_exception
from leafset_platform.plants.cards import NAMING_COLUMNS, names_in
from leafset_platform.plants.likenesses import UNGROUPED, as_matrix
from leafset_platform.similar.filing import supply
from leafset_platform.taxonomy.records import taxonomy_of
from leafset_platform.workers.child import Child
from leafset_platform.workers.leases import MAX_CRASHES, Changes, claiming
from leafset_platform.workers.worker import Worker

SMALL_BATCH = 2000
"""More plants are grouped by another thread, so no small batch waits."""
# More are grouped in a child process, as 2,000 take 90 MB.
_GROUPED_IN_PROCESS = 500
_LONGEST_SECONDS = 6 * 3600
_PLANTS_PER_STEP = 250
# Other processes poll for SQLite's one write lock, and must find it free.
_PAUSE_SECONDS = 0.04
# The groups are made anew once more than this share of the plants has none.
_MOST_NEWCOMERS = 0.1
# So a batch that is corrected without end takes a sixth of a worker's time.
_REST_PER_SECOND = 5

_IS_DUE = STALE_GROUPING & (groupings.c.due <= Clock())
_DUE = (
    sa.select(*batches.c["id", "client_id", "model_id", "unpacked"])
    .join_from(groupings, batches)
    .where(_IS_DUE)
    .order_by(batches.c.status != "running", batches.c.unpacked)
    .limit(1)
)
_CLAIM = claiming(
    groupings.update()
    .where(groupings.c.id == sa.bindparam("batch_id"), _IS_DUE)
    .values(crashes=groupings.c.crashes + 1)
    .returning(*groupings.c["id", "changes", "crashes"])
)
# Empty if it has yet to be worked out, and null if the plant has none.
_VECTOR = (
    sa.select(sa.func.coalesce(likenesses.c.vector, b""))
    .where(likenesses.c.id == plants.c.id)
    .label("vector")
)
_PLACE = plants.update().where(
    plants.c.id == sa.bindparam("plant_id"),
    plants.c.revision == sa.bindparam("read_revision"),
    ~plants.c.deleted,
)


class _Job(NamedTuple):
    batch_id: str
    client_id: str
    model_id: str
    lease: str


class _Member(NamedTuple):
    id: str
    revision: int
    placed: Changes
    group: int | None
    vector: bytes | None
    names: Names


def group_small(worker: Worker, batch_id: str | None = None) -> bool:
    """That batch, or else any. False if no small one is due."""
    chosen = _DUE.where(groupings.c.id == batch_id) if batch_id else _DUE
    return _group_first(worker, chosen.where(batches.c.unpacked <= SMALL_BATCH))


def group_large(worker: Worker) -> bool:
    return _group_first(worker, _DUE.where(batches.c.unpacked > SMALL_BATCH))


def _group_first(worker: Worker, due: sa.Executable) -> bool:
    deployment = worker.deployment
    if not (found := deployment.database.read(due)):
        return False
    [batch] = found
    with worker.leases.claim(_CLAIM, batch_id=batch.id) as lease:
        for claimed in lease.rows:
            started = time.monotonic()
            changes = _attempt(worker, batch, claimed, lease.token)
            rest = _REST_PER_SECOND * (time.monotonic() - started)
            if "status" not in changes:
                rest = deployment.settings.sweep_seconds
            worker.persist(partial(worker.leases.commit, lease, {batch.id: changes}, rest))
    finish_batches(deployment)
    deployment.signals.announce(batch.id)
    return True


def _attempt(worker: Worker, batch: Row, claimed: Row, lease: str) -> Changes:
    """Gives what changes in `groupings`. The claim has counted a crash, in case none is told."""
    ended = {"changes_seen": claimed.changes, "crashes": 0}
    if claimed.crashes > MAX_CRASHES:
        log("grouping given up", logging.WARNING, batch=batch.id)
        return ended | {"status": "failed"}
    job = _Job(batch.id, batch.client_id, batch.model_id, lease)
    try:
        if batch.unpacked <= _GROUPED_IN_PROCESS:
            _group(worker.deployment, job)
        else:
            with closing(Child(_LONGEST_SECONDS, background=True)) as child:
                child.call(_group_apart, worker.deployment.reopen, job)
    except Unavailable as outage:
        worker.report_outage(outage)
        return {"crashes": claimed.crashes - 1}
    except Exception:
        log_exception("grouping failed", batch=batch.id)
        return {}
    return ended | {"status": "done"}


def _group_apart(reopen: Callable[[], Deployment], job: _Job) -> None:
    _group(reopen(), job)


def _group(deployment: Deployment, job: _Job) -> None:
    taxonomy = taxonomy_of(deployment.database, job.client_id)
    members = list(_read_members(deployment, job.batch_id, taxonomy))
    seen = [member for member in members if member.vector]
    placings: dict[str, Placing] = {}
    if seen:
        kept = [member.group for member in seen]
        sorting = sort_plants(
            as_matrix(member.vector or b"" for member in seen),
            [member.names for member in seen],
            resolver_for(deployment.models.load(job.model_id).species, taxonomy),
            kept if kept.count(None) <= _MOST_NEWCOMERS * len(kept) else None,
        )
        placings = {member.id: its for member, its in zip(seen, sorting.placings, strict=True)}
    wanted = ((member, _columns(placings.get(member.id))) for member in members)
    moves = [(member, columns) for member, columns in wanted if columns != member.placed]
    # Newcomers come last: while they are many, work that was cut short starts anew.
    moves.sort(key=lambda move: move[0].group is None)
    for start in range(0, len(moves), _PLANTS_PER_STEP):
        if start and deployment.database.is_sqlite:
            time.sleep(_PAUSE_SECONDS)
        if not _write(deployment.database, job, moves[start : start + _PLANTS_PER_STEP]):
            return


def _read_members(deployment: Deployment, batch_id: str, taxonomy: Taxonomy) -> Iterator[_Member]:
    """A plant that is being concluded again is left as it is."""
    query = (
        sa.select(*plants.c["id", "revision", *UNGROUPED], *NAMING_COLUMNS, _VECTOR)
        .where(plants.c.batch_id == batch_id, ~plants.c.deleted, plants.c.status != "queued")
        .order_by(plants.c.id)
        .limit(_PLANTS_PER_STEP)
    )
    after = ""
    while rows := deployment.database.read(query.where(plants.c.id > after)):
        if missing := [row.id for row in rows if row.vector == b""]:
            supply(deployment, missing)
            continue
        for row in rows:
            placed = {name: getattr(row, name) for name in UNGROUPED}
            vector, names = row.vector if row.result else None, names_in(row, taxonomy)
            yield _Member(row.id, row.revision, placed, row.group_number, vector, names)
        after = rows[-1].id


def _columns(placing: Placing | None) -> Changes:
    if placing is None:
        return UNGROUPED
    return {
        "group_number": placing.group,
        "group_rank": placing.group_rank,
        "label_rank": placing.label_rank,
        "label_fits_group": placing.label_fits_group,
    }


def _write(database: Database, job: _Job, moves: Sequence[tuple[_Member, Changes]]) -> bool:
    """False if the lease is lost. A plant that has changed meanwhile asks for another grouping."""
    rows = [
        {"plant_id": member.id, "read_revision": member.revision, **columns}
        for member, columns in sorted(moves, key=lambda move: move[0].id)
    ]
    has_joined = any(member.group != columns["group_number"] for member, columns in moves)
    held = groupings.update().filter_by(id=job.batch_id, lease=job.lease)
    with database.transaction() as connection:
        connection.execute(_PLACE, rows)
        version = new_id() if has_joined else groupings.c.version
        if not (is_held := connection.execute(held.values(version=version)).rowcount):
            connection.rollback()
    return bool(is_held)
