"""The secret with which a client verifies its webhooks."""

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, Field

from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_platform.webhooks.lifecycle import rotate_secret
from leafset_platform.webhooks.records import signing_secrets


def _uncached(response: Response) -> None:
    response.headers["Cache-Control"] = "no-store"


router = APIRouter(
    prefix="/v1/webhook-secret", tags=["webhooks"], dependencies=[Depends(_uncached)]
)


class WebhookSecret(BaseModel):
    secret: str = Field(description="For any Standard Webhooks library. It starts with `whsec_`.")


@router.get("")
def get_webhook_secret(gateway: GatewayContext, caller: ClientCaller) -> WebhookSecret:
    """This client's secret, which is made at random when it is first needed."""
    return WebhookSecret(secret=signing_secrets(gateway.deployment.database, caller.client_id)[0])


@router.post("/rotate")
def rotate_webhook_secret(gateway: GatewayContext, caller: ClientCaller) -> WebhookSecret:
    """Replace the secret. For a day, webhooks carry a signature by the old one too."""
    return WebhookSecret(secret=rotate_secret(gateway.deployment.database, caller.client_id))
