"""Recognises a request that was sent again with its `Idempotency-Key`."""

import hashlib
import json

import sqlalchemy as sa

from leafset.errors import OptionError
from leafset_platform.clients.submissions import Submission
from leafset_platform.db.database import Database


def fingerprint_of(*content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def find_repeated(database: Database, table: sa.Table, request: Submission) -> str | None:
    """The id of the record that the same request made before."""
    if request.idempotency_key is None:
        return None
    query = sa.select(table.c.id, table.c.fingerprint).where(
        table.c.client_id == request.client_id, table.c.idempotency_key == request.idempotency_key
    )
    for earlier in database.read(query):
        if earlier.fingerprint != request.fingerprint:
            raise OptionError(
                "idempotency_key_reused",
                "Idempotency-Key: it was already used for a request with other content",
            )
        return str(earlier.id)
    return None
