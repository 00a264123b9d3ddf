"""Serves the page at `/` and the API reference at `/docs`. Neither needs a key."""

import json
import mimetypes
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles

from leafset.results.review import REASONS

router = APIRouter(include_in_schema=False)

# Windows takes these from its registry, which often calls scripts plain text.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")
mimetypes.add_type("image/svg+xml", ".svg")

_PAGE = StaticFiles(directory=Path(__file__).with_name("static"))
_REFERENCE = StaticFiles(directory=Path(__file__).with_name("reference"))
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)
_PAGE_POLICY = (
    *_POLICY,
    "style-src 'self'",
    # Pictures are fetched with the key, and shown from memory.
    "img-src 'self' blob:",
    # The browser then refuses to parse any string as HTML.
    "require-trusted-types-for 'script'",
)
_REFERENCE_POLICY = (*_POLICY, "style-src 'self' 'unsafe-inline'", "img-src 'self' blob: data:")


@router.api_route("/", methods=["GET", "HEAD"])
async def page(request: Request) -> Response:
    return await page_file("index.html", request)


@router.api_route("/static/review-reasons.js", methods=["GET", "HEAD"])
async def review_reasons() -> Response:
    """The library's table, as a module of the page."""
    table = {each.name: vars(each) | {"holds": None} for each in REASONS}
    module = f"export const REASONS = {json.dumps(table)};\n"
    return _guarded(Response(module, media_type="text/javascript"), _PAGE_POLICY)


@router.api_route("/static/{path:path}", methods=["GET", "HEAD"])
async def page_file(path: str, request: Request) -> Response:
    return _guarded(await _PAGE.get_response(path, request.scope), _PAGE_POLICY)


@router.api_route("/docs", methods=["GET", "HEAD"])
async def reference(request: Request) -> Response:
    return await reference_file("index.html", request)


@router.api_route("/docs/{path:path}", methods=["GET", "HEAD"])
async def reference_file(path: str, request: Request) -> Response:
    if not path:
        return RedirectResponse("../docs")
    return _guarded(await _REFERENCE.get_response(path, request.scope), _REFERENCE_POLICY)


def _guarded(response: Response, policy: tuple[str, ...]) -> Response:
    response.headers["Content-Security-Policy"] = "; ".join(policy)
    response.headers["Referrer-Policy"] = "same-origin"
    # Checked at every load, so that an upgrade never mixes old modules with new.
    response.headers["Cache-Control"] = "no-cache"
    return response
