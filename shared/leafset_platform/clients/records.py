"""API keys as read from SQL, and the caller that a key stands for."""

import hashlib
from collections.abc import Sequence

import sqlalchemy as sa

from leafset_platform.clients.roles import Caller
from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import api_keys, clients
from leafset_platform.errors import NotFound


def client_name(database: Database, client_id: str) -> str:
    [client] = database.read(sa.select(clients.c.name).where(clients.c.id == client_id))
    return str(client.name)


def find_client(database: Database, name: str) -> str:
    for client in database.read(sa.select(clients.c.id).where(clients.c.name == name)):
        return str(client.id)
    raise NotFound("client_not_found", f"there is no client {name}; see `leafset keys list`")


def list_keys(database: Database) -> Sequence[Row]:
    query = sa.select(api_keys, clients.c.name.label("client")).join(clients)
    return database.read(query.order_by(api_keys.c.created_at))


_CALLER = sa.select(api_keys.c.client_id, api_keys.c.role, api_keys.c.id.label("key_id")).where(
    api_keys.c.digest == sa.bindparam("digest"), api_keys.c.revoked_at.is_(None)
)


def find_caller(database: Database, key: str) -> Caller | None:
    """Not cached, so that a revocation holds at once on every gateway."""
    rows = database.read(_CALLER, {"digest": digest_of(key)})
    return Caller(**rows[0]._asdict()) if rows else None


def digest_of(key: str) -> str:
    # A key has 192 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(key.encode()).hexdigest()


def all_client_ids(database: Database) -> list[str]:
    return [row.id for row in database.read(sa.select(clients.c.id))]
