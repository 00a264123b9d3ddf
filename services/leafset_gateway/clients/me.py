"""Who a key belongs to, and what it may do."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import AnyCaller
from leafset_platform.clients.records import client_name
from leafset_platform.clients.roles import Role

router = APIRouter(prefix="/v1/me", tags=["keys"])


class Me(BaseModel):
    client: str = Field(examples=["herbarium"], description="The name of the records' owner.")
    role: Role
    key_id: str | None = Field(description="As in `leafset keys list`. Null if no key was needed.")


@router.get("")
def get_me(response: Response, gateway: GatewayContext, caller: AnyCaller) -> Me:
    response.headers["Cache-Control"] = "no-store"
    client = client_name(gateway.deployment.database, caller.client_id)
    return Me(client=client, role=caller.role, key_id=caller.key_id)
