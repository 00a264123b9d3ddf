"""What the senders read: whether an event is due, and the secrets to sign it with."""

import sqlalchemy as sa

from leafset_platform.db.database import Clock, Database
from leafset_platform.db.tables import webhook_secrets, webhooks
from leafset_platform.webhooks.signing import new_secret


def any_due(database: Database) -> bool:
    return bool(database.read(sa.select(webhooks.c.id).where(webhooks.c.due <= Clock()).limit(1)))


def signing_secrets(database: Database, client_id: str) -> list[str]:
    """The client's secret, made at first use, and then any that it replaced within a day."""
    columns = webhook_secrets.c
    previous = sa.case((columns.previous_until > Clock(), columns.previous))
    query = sa.select(columns.secret, previous).where(columns.client_id == client_id)
    while not (found := database.read(query)):
        insert = database.upsert(webhook_secrets).values(client_id=client_id, secret=new_secret())
        database.write(insert.on_conflict_do_nothing())
    return [secret for secret in found[0] if secret]
