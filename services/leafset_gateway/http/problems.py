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
    Malformed,
    NotFound,
    Outage,
    TooLarge,
    TooManyRequests,
    Unavailable,
)
from leafset_platform.logs import log
from leafset_platform.pacing import Abandoned, traffic

MEDIA_TYPE = "application/problem+json"
RETRY_SECONDS = 5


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
    """An error. `detail` gives its cause in words. The codes, by status:

    - 400, 405, 408, 415: `malformed_body`, `method_not_allowed`, `upload_stalled`, `not_multipart`.
    - 401, 403: `key_required`, `invalid_key`, `role_forbidden`, and `not_local` for a foreign or
      forwarded request to a service without keys.
    - 404, also for another client's record: `not_found` and codes that end so, `no_thumbnail`,
      `no_file`, and `blob_missing` for a lost file, which sending it again restores.
    - 409, when a record's state forbids it: `last_leaf`, `last_part`, `no_label`, `not_finished`,
      `revision_changed`, `not_waiting`, `batch_finished`, `batch_not_finished`, `not_grouped`,
      `groups_changed`, `model_in_use`, `model_name_taken`, `no_earlier_model`, `nothing_to_learn`,
      `too_few_plants`, `too_few_species`, `too_many_names`, `base_not_extendable`,
      `training_finished`, `too_many_checklists`.
    - 413: `file_too_large`, `body_too_large`, `too_many_entries`, `too_large_to_preview`. An
      ordinary JSON body may have 64 kB, and a form field 16 kB.
    - 422: `invalid_request` and codes that begin so, `file_required`, `too_many_images`,
      `too_many_files`, `too_many_fields`, `idempotency_key_reused`, `model_not_found`,
      `checklist_not_found`, `checklist_without_species`, `callback_not_allowed`, `not_in_group`,
      `unknown_taxon_id`, and those of images and manifests in docs/results.md.
    - 429, for your client's limits: `client_backlog_full`, `too_many_uploads`,
      `too_many_trainings`, `too_many_downloads`.
    - 500: `internal_error`.
    - 503: `backlog_full`, `too_many_uploads`, `thumbnail_pending`, `not_ready`, `stopping`,
      `database_unavailable`, `storage_unavailable`, `model_unavailable`.
    """

    model_config = ConfigDict(extra="allow")

    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["confidence: Input should be less than or equal to 0.999"])
    code: str = Field(examples=["invalid_request"], description="Stable.")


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
        if traffic.is_closing:
            return problem(503, "stopping", "the gateway is stopping; send the request again")
        return problem(400, "abandoned", "the connection closed before the answer was ready")


def _field(location: Iterable[str | int]) -> str:
    source, *path = location
    return ".".join(map(str, path)) or str(source)
