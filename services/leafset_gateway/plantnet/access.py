"""Pl@ntNet's clients put their key in the query. Every role may identify."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import APIKeyQuery, HTTPAuthorizationCredentials

from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import authenticate, bearer, serving
from leafset_gateway.http.problems import Unauthenticated
from leafset_platform.clients.roles import Caller

_query = APIKeyQuery(name="api-key", auto_error=False, description="For /v2 only.")


async def _caller(
    request: Request,
    gateway: GatewayContext,
    key: Annotated[str | None, Depends(_query)],
    credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)],
) -> AsyncIterator[Caller]:
    if gateway.keyless_caller and key and not key.startswith("leafset_"):
        # A client that changed only its URL still sends Pl@ntNet's key, where none is needed.
        key = None
    if credentials:
        key = credentials.credentials
    try:
        caller = await authenticate(request, gateway, key)
    except Unauthenticated as error:
        raise Unauthenticated(error.code, "api-key: it is missing, unknown or revoked") from None
    async with serving(request, gateway, caller):
        yield caller


PlantNetCaller = Annotated[Caller, Depends(_caller, scope="function")]
