"""Standard Webhooks signatures, with a random secret for each client."""

import base64
import secrets
from collections.abc import Sequence

from standardwebhooks import Webhook

from leafset_platform.db.tables import now


def signed_headers(webhook_id: str, body: str, client_secrets: Sequence[str]) -> dict[str, str]:
    moment = now()
    signatures = (Webhook(secret).sign(webhook_id, moment, body) for secret in client_secrets)
    return {
        "webhook-id": webhook_id,
        "webhook-timestamp": str(int(moment.timestamp())),
        "webhook-signature": " ".join(signatures),
    }


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
