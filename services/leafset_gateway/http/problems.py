"""Every error leaves the gateway as an RFC 9457 problem document."""

import logging
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from leafset.errors import LeafsetError
from leafset_platform.errors import (
    Conflict,
    Forbidden,
    NotFound,
    Outage,
    TooLarge,
    TooManyRequests,
    Unavailable,
)
from leafset_platform.logs import log
from leafset_platform.pacing import Abandoned

MEDIA_TYPE = "application/problem+json"
RETRY_SECONDS = 5


class Malformed(LeafsetError):
    """The body cannot be parsed."""


class Unauthenticated(LeafsetError):
    """The key is missing, unknown or revoked."""


class Stalled(LeafsetError):
    """The rest of the body did not come."""


class UnsupportedMedia(LeafsetError):
    """The body has the wrong content type."""


_STATUSES: Mapping[type[LeafsetError], int] = {
    Malformed: 400,
    Unauthenticated: 401,
    Forbidden: 403,
    NotFound: 404,
    Stalled: 408,
    Conflict: 409,
    TooLarge: 413,
    UnsupportedMedia: 415,
    TooManyRequests: 429,
    Unavailable: 503,
}


class Problem(BaseModel):
    model_config = ConfigDict(extra="allow")

    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["confidence: Input should be less than or equal to 0.999"])
    code: str = Field(
        examples=["invalid_request"], description="Stable. See docs/reference/api.md."
    )


PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    statuses: {
        "description": description,
        "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
    for statuses, description in {
        "4XX": "The request is refused. `detail` names the field or file, and the cause.",
        "503": "Something is down or full, and nothing was accepted. See `Retry-After`.",
    }.items()
}


def problem(
    status: int,
    code: str,
    detail: str,
    headers: Mapping[str, str] | None = None,
    extensions: Mapping[str, Any] | None = None,
) -> JSONResponse:
    document = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail.encode(errors="replace").decode(),
        code=code,
        **(extensions or {}),
    )
    usual = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if status in (429, 503):
        usual["Retry-After"] = str(RETRY_SECONDS)
    return JSONResponse(
        document.model_dump(mode="json"), status, {**usual, **(headers or {})}, MEDIA_TYPE
    )


def problem_of(error: LeafsetError) -> JSONResponse:
    if isinstance(error, Outage):
        log(error.message, logging.WARNING, code=error.code, cause=error.__cause__)
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
    return problem(status, error.code, error.message)


def install_problem_handlers(app: FastAPI) -> None:
    @app.exception_handler(LeafsetError)
    async def refused(_: Request, error: LeafsetError) -> JSONResponse:
        return problem_of(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = error.errors()
        detail = "; ".join(f"{_field(fault['loc'])}: {fault['msg']}" for fault in faults[:10])
        return problem(422, "invalid_request", detail)

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> JSONResponse:
        # FastAPI wraps whatever is raised while it reads a JSON body.
        if isinstance(error.__cause__, LeafsetError):
            return problem_of(error.__cause__)
        code = HTTPStatus(error.status_code).name.lower()
        detail = f"{request.method} {request.scope['path']}: {error.detail}"
        return problem(error.status_code, code, detail, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def cut_short(_: Request, __: ClientDisconnect) -> JSONResponse:
        return problem(400, "malformed_body", "the connection closed before the body ended")

    @app.exception_handler(Abandoned)
    async def abandoned(_: Request, __: Abandoned) -> JSONResponse:
        return problem(400, "abandoned", "the connection closed before the answer was ready")


def _field(location: Iterable[str | int]) -> str:
    source, *path = location
    return ".".join(map(str, path)) or str(source)
