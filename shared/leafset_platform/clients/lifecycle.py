"""Clients, who own records, and their API keys, which come and go."""

import secrets

import sqlalchemy as sa

from leafset_platform.clients.records import digest_of, list_keys
from leafset_platform.clients.roles import DEFAULT_CLIENT, Role
from leafset_platform.db.database import Database
from leafset_platform.db.tables import api_keys, clients, now
from leafset_platform.errors import NotFound
from leafset_platform.ids import new_id


def ensure_client(database: Database, name: str) -> str:
    while not (found := database.read(sa.select(clients.c.id).where(clients.c.name == name))):
        insert = database.upsert(clients).values(id=new_id(), name=name)
        database.write(insert.on_conflict_do_nothing())
    return str(found[0].id)


def create_key(database: Database, client: str, role: Role) -> str:
    """The new key, which cannot be read again. Its id is the part between the underscores."""
    key_id = secrets.token_hex(6)
    key = f"leafset_{key_id}_{secrets.token_hex(24)}"
    client_id = ensure_client(database, client)
    database.write(
        api_keys.insert().values(id=key_id, client_id=client_id, role=role, digest=digest_of(key))
    )
    return key


def create_first_key(database: Database, client: str = DEFAULT_CLIENT) -> str | None:
    """An admin key, unless the deployment has ever had a key."""
    return None if list_keys(database) else create_key(database, client, "admin")


def revoke_key(database: Database, key_id: str) -> None:
    revoked = database.write(
        api_keys.update()
        .where(api_keys.c.id == key_id)
        .values(revoked_at=sa.func.coalesce(api_keys.c.revoked_at, now()))
        .returning(api_keys.c.id)
    )
    if not revoked:
        raise NotFound("key_not_found", "no key has that id; see `leafset keys list`")
