"""A worker owns the leaves of a chunk for as long as it renews their lease."""

import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from leafset.errors import ImageError
from leafset_platform.db.database import Clock, Database, Parameters, Row
from leafset_platform.db.precompiled import Precompiled
from leafset_platform.db.tables import leaves
from leafset_platform.plants.lifecycle import SETTLED
from leafset_platform.queue.names import Stage

MAX_CRASHES = 3

Changes = Mapping[str, object]
Columns = Sequence[sa.ColumnElement[Any]]

_UNDECODABLE = {
    *("empty_file", "not_an_image", "truncated_image", "image_too_small", "image_too_large"),
    *("unreadable_file", "image_lost", "processing_crashed"),
}
_EXPIRY = Clock() + sa.bindparam("seconds", type_=sa.Double)
_RENEW = Precompiled(
    leaves.update()
    .where(leaves.c.chunk == sa.bindparam("chunk_id"), leaves.c.lease == sa.bindparam("token"))
    .values(due=_EXPIRY)
)
_COMMIT = Precompiled(
    leaves.update()
    .where(leaves.c.id == sa.bindparam("leaf_id"), leaves.c.lease == sa.bindparam("token"))
    .values(due=Clock())
)


def claim_for(stage: Stage, needed: Columns = ()) -> Precompiled:
    """The statement that takes a chunk's leaves for a stage, and returns what it needs of them."""
    always = leaves.c["id", "plant_id", "request_id", "filename", "stage", "crashes"]
    return Precompiled(
        leaves.update()
        .where(
            leaves.c.chunk == sa.bindparam("chunk_id"),
            leaves.c.stage == stage,
            leaves.c.lease.is_(None),
        )
        .values(lease=sa.bindparam("token"), due=_EXPIRY)
        .returning(*always, *needed)
    )


@dataclass(frozen=True)
class Lease:
    token: str
    leaves: Sequence[Row]


class Leases:
    """The leases that one process holds."""

    def __init__(self, database: Database, seconds: float) -> None:
        self._database = database
        self._seconds = seconds
        self._held: dict[str, Parameters] = {}

    @contextmanager
    def claim(self, chunk_id: str, statement: Precompiled) -> Iterator[Lease]:
        """The lease has no leaves if the message was a duplicate."""
        token = secrets.token_hex(12)
        terms = {"chunk_id": chunk_id, "token": token, "seconds": self._seconds}
        claimed = self._database.write(statement, terms)
        self._held[token] = terms
        try:
            yield Lease(token, sorted(claimed, key=lambda leaf: leaf.id))
        finally:
            del self._held[token]

    def renew(self) -> None:
        for terms in list(self._held.values()):
            self._database.write(_RENEW, terms)

    def commit(self, lease: Lease, changes: Mapping[str, Changes]) -> None:
        """Changes those leaves that the lease still holds, and lets them go. Safe to repeat."""
        alike: dict[frozenset[str], list[Parameters]] = defaultdict(list)
        for leaf_id, values in changes.items():
            alike[frozenset(values)].append(
                {**values, "lease": None, "leaf_id": leaf_id, "token": lease.token}
            )
        for rows in alike.values():
            self._database.write(_COMMIT, rows)


def after_failure(leaf: Row, error: ImageError) -> Changes:
    named = error.naming(leaf.filename)
    reason = {"code": named.code, "message": named.message}
    # The features stage may be the first to decode a file in full.
    decoded = leaf.stage != "ingestion" and error.code not in _UNDECODABLE
    return {**SETTLED, "error": reason, "decoded": decoded}


def after_crash(leaf: Row) -> Changes:
    """Back to the backlog as a suspect, to be retried alone; or failed, after the last try."""
    if leaf.crashes + 1 < MAX_CRASHES:
        return {"chunk": None, "lease": None, "crashes": leaf.crashes + 1}
    cause = f"processing it crashed or hung {MAX_CRASHES} times; save it again as JPEG or PNG"
    return after_failure(leaf, ImageError("processing_crashed", cause))
