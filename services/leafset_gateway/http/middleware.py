"""What happens around every request: its id, its log line, its limits and the local guard."""

import asyncio
import ipaddress
import logging
import re
import time
from collections.abc import Collection
from http import HTTPMethod, HTTPStatus
from urllib.parse import urlsplit

from prometheus_client import Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leafset.files.limits import over_limit
from leafset_gateway.http.problems import Stalled, problem
from leafset_platform.errors import TooLarge
from leafset_platform.ids import new_id
from leafset_platform.logs import log, log_exception

JSON_BODY_BYTES = 64_000

_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
# A person's name must not outlast their erasure in a log.
_OBSERVER = re.compile(r"(?<=^/v1/observers/).+", re.DOTALL)
_PROBES = {"/healthz", "/readyz", "/metrics"}
_OTHER_SITES = ("same-site", "cross-site")


class RequestFrame:
    """A route that takes uploads raises `request.state.body_limit` before it reads them."""

    def __init__(self, app: ASGIApp, request_seconds: Histogram) -> None:
        self._app = app
        self._request_seconds = request_seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        offered = Headers(scope=scope).get("x-request-id", "")
        state = scope.setdefault("state", {})
        state["request_id"] = offered if _REQUEST_ID.fullmatch(offered) else new_id()
        state["body_limit"] = JSON_BODY_BYTES
        status = received = 0
        patience: float | None = scope["app"].state.gateway.deployment.settings.upload_stall_seconds

        async def receive_within_limit() -> Message:
            nonlocal received, patience
            try:
                async with asyncio.timeout(patience):
                    message = await receive()
            except TimeoutError:
                cause = f"no more of the body came for {patience:g} s; send it again"
                raise Stalled("upload_stalled", cause) from None
            if not message.get("more_body"):
                # Any further call waits for the client to hang up, which may take any time.
                patience = None
            received += len(message.get("body", b""))
            if received > state["body_limit"]:
                excess = over_limit(received, state["body_limit"])
                raise TooLarge("body_too_large", f"the body is at least {excess}")
            return message

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers["X-Request-ID"] = state["request_id"]
                headers["X-Content-Type-Options"] = "nosniff"
                if status == HTTPStatus.REQUEST_TIMEOUT:
                    headers["Connection"] = "close"
            await send(message)

        try:
            await self._app(scope, receive_within_limit, send_with_id)
        except Exception:
            log_exception("request failed", request_id=state["request_id"])
            if not status:
                detail = f"the service failed; its log has more under {state['request_id']}"
                await problem(500, "internal_error", detail)(scope, receive, send_with_id)
        self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", "unknown")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self._request_seconds.labels(method, route, status).observe(seconds)
        # The query is left out: some protocols put the key there.
        log(
            "request",
            logging.DEBUG if route in _PROBES else logging.INFO,
            request_id=scope["state"]["request_id"],
            method=method,
            path=_OBSERVER.sub("{observer}", scope["path"])[:200],
            status=status,
            ms=round(seconds * 1000, 1),
            key_id=scope["state"].get("key_id"),
        )


class LocalOnly:
    """Without keys, keeps out other sites' pages, rebound DNS names and proxied strangers."""

    def __init__(self, app: ASGIApp, origins: Collection[str]) -> None:
        self._app = app
        self._origins = origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        fault = self._fault(Headers(scope=scope)) if scope["type"] == "http" else None
        if fault is None:
            await self._app(scope, receive, send)
            return
        detail = f"{fault}; to serve others, start with `leafset serve --require-keys`"
        await problem(403, "not_local", detail)(scope, receive, send)

    def _fault(self, headers: Headers) -> str | None:
        host = headers.get("host", "")
        try:
            local = is_loopback(urlsplit(f"//{host}").hostname or "")
        except ValueError:
            local = False
        if not local:
            return "Host: without keys, only localhost is served"
        if "origin" in headers and other_site(headers) not in (None, *self._origins):
            return "Origin: without keys, pages from other sites are refused"
        for name in headers:
            if name in ("forwarded", "via", "x-real-ip") or name.startswith("x-forwarded-"):
                return f"{name}: without keys, forwarded requests are refused"
        return None


def other_site(headers: Headers) -> str | None:
    """The origin of the page that sent a request, unless it is the service's own page."""
    if origin := headers.get("origin"):
        return None if origin == f"http://{headers.get('host')}" else origin
    # An <img> or a <script> does not say whose page it is on.
    embedded = headers.get("sec-fetch-mode") == "no-cors"
    return "null" if embedded and headers.get("sec-fetch-site") in _OTHER_SITES else None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
