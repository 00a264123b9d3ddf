"""Who is calling, and what their role allows."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from leafset_gateway.context import Gateway, GatewayContext
from leafset_gateway.http.middleware import other_site
from leafset_gateway.http.problems import Unauthenticated
from leafset_platform.clients.records import find_caller
from leafset_platform.clients.roles import Caller, Role
from leafset_platform.errors import Forbidden, Outage

# A frozen server keeps its connections open, so only a deadline turns that into a quick 503.
DEADLINE_SECONDS = 4

bearer = HTTPBearer(auto_error=False, description="An API key from `leafset keys create`.")


async def authenticate(request: Request, gateway: Gateway, key: str | None) -> Caller:
    if key is None:
        if gateway.keyless_caller is None:
            raise Unauthenticated("key_required", "Authorization: send an API key, as `Bearer KEY`")
        if site := other_site(request.headers):
            # Its page is public, so it gets what a public key of its own would.
            return replace(gateway.keyless_caller, role="identify", key_id=site)
        return gateway.keyless_caller
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            caller = await asyncio.to_thread(find_caller, gateway.deployment.database, key)
    except TimeoutError:
        raise Outage("database") from None
    if caller is None:
        raise Unauthenticated("invalid_key", "Authorization: the API key is unknown or revoked")
    return caller


def _allowing(*roles: Role) -> Callable[..., Awaitable[Caller]]:
    async def allowed_caller(
        request: Request,
        gateway: GatewayContext,
        credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)],
    ) -> Caller:
        key = credentials.credentials if credentials else None
        caller = await authenticate(request, gateway, key)
        request.state.key_id, request.state.client_id = caller.key_id, caller.client_id
        if caller.role not in roles:
            raise Forbidden(
                "role_forbidden",
                f"this needs a key with the role {' or '.join(roles)}, not {caller.role}",
            )
        return caller

    return allowed_caller


AnyCaller = Annotated[Caller, Depends(_allowing("admin", "client", "identify"))]
ClientCaller = Annotated[Caller, Depends(_allowing("admin", "client"))]
AdminCaller = Annotated[Caller, Depends(_allowing("admin"))]
