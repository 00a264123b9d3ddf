"""Whatever goes wrong under /v2 leaves in Pl@ntNet's shape, wherever it was raised."""

import json
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, Field
from starlette.datastructures import MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leafset_gateway.http.problems import MEDIA_TYPE

PREFIX = "/v2"


class PlantNetError(BaseModel):
    statusCode: int = Field(examples=[404])
    error: str = Field(examples=["Not Found"])
    message: str = Field(examples=["Species not found"])


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": PlantNetError, "description": "Refused, or (404) no species was found."},
    "503": {"model": PlantNetError, "description": "Busy or down. See `Retry-After`."},
}


class PlantNetErrors:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not f"{scope['path']}/".startswith(f"{PREFIX}/"):
            await self._app(scope, receive, send)
            return
        problem_headers: MutableHeaders | None = None
        started = False

        async def send_reshaped(message: Message) -> None:
            nonlocal problem_headers, started
            if message["type"] == "http.response.start":
                started = True
                if (headers := MutableHeaders(scope=message)).get("content-type") == MEDIA_TYPE:
                    del headers["content-type"], headers["content-length"]
                    problem_headers = headers
                    return
            if problem_headers is None:
                await send(message)
            else:
                problem = json.loads(message["body"])
                response = _error(problem["status"], problem["detail"], problem_headers)
                await response(scope, receive, send)

        try:
            await self._app(scope, receive, send_reshaped)
        except Exception:
            if not started:
                request_id = scope["state"]["request_id"]
                detail = f"the service failed; its log has more under {request_id}"
                await _error(500, detail)(scope, receive, send)
            raise


def _error(status: int, message: str, headers: MutableHeaders | None = None) -> JSONResponse:
    # Pl@ntNet has no 422.
    status = 400 if status == 422 else status
    body = PlantNetError(statusCode=status, error=HTTPStatus(status).phrase, message=message)
    return JSONResponse(body.model_dump(), status, headers)
