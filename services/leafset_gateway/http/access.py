"""Who is calling, and what their role allows."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from inspect import iscoroutinefunction
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from leafset.names.common_names import browsers_language
from leafset_gateway.context import Gateway, GatewayContext
from leafset_gateway.http.middleware import other_site
from leafset_gateway.http.problems import Unauthenticated
from leafset_gateway.turns import current_request, request_pace
from leafset_platform.clients.records import find_caller
from leafset_platform.clients.roles import Caller, Role
from leafset_platform.errors import Forbidden, Outage
from leafset_platform.pacing import traffic

# A frozen server keeps its connections open, so only a deadline turns that into a quick 503.
DEADLINE_SECONDS = 4
# Any page of results takes less.
_SHORT_CALL_SECONDS = 0.2
# Enough to read a plant or a thumbnail.
_CROWDED_CALL_SECONDS = 0.02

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


@asynccontextmanager
async def serving(request: Request, gateway: Gateway, caller: Caller) -> AsyncIterator[None]:
    """Around a route. A plain function takes a thread, so it waits for its client's turn."""
    request.state.key_id, request.state.client_id = caller.key_id, caller.client_id
    current_request.set(request)
    traffic.note_call(caller.client_id)
    if iscoroutinefunction(request.scope["route"].endpoint):
        yield
        return
    turn, calls = gateway.plain_routes.own, gateway.plain_calls
    # Several short calls at once are long work too.
    allowance = _CROWDED_CALL_SECONDS if calls[caller.client_id] else _SHORT_CALL_SECONDS
    paced = request_pace(0 if turn.locked() else allowance, to_the_end=request.method != "GET")
    calls[caller.client_id] += 1
    try:
        async with paced as pace, turn:
            with pace.applied():
                yield
    finally:
        calls[caller.client_id] -= 1


def _allowing(*roles: Role) -> Any:
    async def allowed_caller(
        request: Request,
        gateway: GatewayContext,
        credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)],
    ) -> AsyncIterator[Caller]:
        key = credentials.credentials if credentials else None
        caller = await authenticate(request, gateway, key)
        async with serving(request, gateway, caller):
            if caller.role not in roles:
                raise Forbidden(
                    "role_forbidden",
                    f"this needs a key with the role {' or '.join(roles)}, not {caller.role}",
                )
            yield replace(
                caller, language=browsers_language(request.headers.get("accept-language", ""))
            )

    return Depends(allowed_caller, scope="function")


AnyCaller = Annotated[Caller, _allowing("admin", "client", "identify")]
ClientCaller = Annotated[Caller, _allowing("admin", "client")]
AdminCaller = Annotated[Caller, _allowing("admin")]
