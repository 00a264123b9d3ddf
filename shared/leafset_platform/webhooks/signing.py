"""Standard Webhooks signatures, with a random secret for each client."""

import base64
import hmac
import secrets
import time
from collections.abc import Sequence

import sqlalchemy as sa

from leafset_platform.db.database import Clock, Database
from leafset_platform.webhooks.tables import webhook_secrets

_PREFIX = "whsec_"
_OVERLAP_SECONDS = 24 * 3600


def signing_secrets(database: Database, client_id: str) -> list[str]:
    """The client's secret, made at first use, and then any that it replaced within a day."""
    columns = webhook_secrets.c
    previous = sa.case((columns.previous_until > Clock(), columns.previous))
    query = sa.select(columns.secret, previous).where(columns.client_id == client_id)
    while not (found := database.read(query)):
        insert = database.upsert(webhook_secrets).values(client_id=client_id, secret=_new_secret())
        database.write(insert.on_conflict_do_nothing())
    return [secret for secret in found[0] if secret]


def rotate_secret(database: Database, client_id: str) -> str:
    secret = _new_secret()
    database.write(
        database.upsert(webhook_secrets)
        .values(client_id=client_id, secret=secret)
        .on_conflict_do_update(
            index_elements=[webhook_secrets.c.client_id],
            set_={
                "secret": secret,
                "previous": webhook_secrets.c.secret,
                "previous_until": Clock() + _OVERLAP_SECONDS,
            },
        )
    )
    return secret


def signed_headers(webhook_id: str, body: str, client_secrets: Sequence[str]) -> dict[str, str]:
    timestamp = str(int(time.time()))
    content = f"{webhook_id}.{timestamp}.{body}".encode()
    keys = (base64.b64decode(secret.removeprefix(_PREFIX)) for secret in client_secrets)
    signatures = (base64.b64encode(hmac.digest(key, content, "sha256")).decode() for key in keys)
    return {
        "webhook-id": webhook_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(f"v1,{signature}" for signature in signatures),
    }


def _new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
