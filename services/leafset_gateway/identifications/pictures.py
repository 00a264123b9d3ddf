"""A leaf's original file and its thumbnail, served through the gateway."""

import asyncio
import re
from itertools import chain
from urllib.parse import quote

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.identifications.answers import find_plant
from leafset_gateway.identifications.forms import RecordId
from leafset_gateway.identifications.views import PREFIX
from leafset_platform.clients.roles import Caller
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound, Unavailable
from leafset_platform.plants.lifecycle import leaf_not_found
from leafset_platform.plants.records import LeafRecord
from leafset_platform.queue.names import THUMBNAILS
from leafset_platform.storage.blobs import read_blob
from leafset_platform.storage.images import StoredImage, stream_original

router = APIRouter(prefix=f"{PREFIX}/{{id}}/leaves/{{leaf}}", tags=["leaves"])

_THUMBNAIL_WAIT_SECONDS = 20
_HEADERS = {
    "Cache-Control": "private, max-age=3600",
    # Or a browser would show what it has cached to whoever signs in next.
    "Vary": "Authorization",
    "Content-Security-Policy": "sandbox",
}
# The type comes from the file's first bytes. Anything else is a download, never a page.
_SIGNATURES = {
    rb"\xff\xd8\xff": "image/jpeg",
    rb"\x89PNG": "image/png",
    rb"II[*+]\0|MM\0[*+]": "image/tiff",
    rb"RIFF....WEBP": "image/webp",
    rb"....ftypavi[fs]": "image/avif",
    rb"....ftyp(hei[cx]|mif1)": "image/heic",
    rb"\0\0\0\x0cjP  ": "image/jp2",
    rb"GIF8": "image/gif",
    rb"BM": "image/bmp",
}


@router.get("/image", response_class=Response, responses={200: {"content": {"*/*": {}}}})
def get_image(
    id: RecordId, leaf: RecordId, gateway: GatewayContext, caller: ClientCaller
) -> StreamingResponse:
    """The file exactly as it was uploaded, with its metadata."""
    found = _find_leaf(gateway.deployment, caller, id, leaf)
    if found.digest is None:
        raise NotFound("no_file", "the leaf has no file")
    pieces = stream_original(gateway.deployment.blobs, caller.client_id, found.digest, found.entry)
    head = next(pieces, b"")
    kinds = (kind for pattern, kind in _SIGNATURES.items() if re.match(pattern, head, re.DOTALL))
    return StreamingResponse(
        chain([head], pieces),
        media_type=next(kinds, "application/octet-stream"),
        headers={
            **_HEADERS,
            "Content-Length": str(found.size),
            "Content-Disposition": f"inline; filename*=UTF-8''{quote(found.filename, safe='')}",
        },
    )


@router.get("/thumbnail", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
async def get_thumbnail(
    id: RecordId, leaf: RecordId, gateway: GatewayContext, caller: ClientCaller
) -> Response:
    """An upright JPEG of at most 640 pixels, with no metadata."""
    deployment = gateway.deployment
    found = await asyncio.to_thread(_find_leaf, deployment, caller, id, leaf)
    if found.error and not (found.decoded and found.digest):
        raise NotFound("no_thumbnail", found.error.message)
    name = StoredImage(caller.client_id, str(found.digest)).thumbnail
    with gateway.watch(name) as watch:
        if stored := await _stored_thumbnail(deployment, name):
            return stored
        await asyncio.to_thread(deployment.broker.send, THUMBNAILS, found.id)
        async for attempted in watch.chances(_THUMBNAIL_WAIT_SECONDS):
            if stored := await _stored_thumbnail(deployment, name):
                return stored
            if attempted:
                raise NotFound("no_thumbnail", f"{found.filename}: it is missing or is no image")
    raise Unavailable("thumbnail_pending", "no ingestion worker has made the thumbnail yet")


async def _stored_thumbnail(deployment: Deployment, name: str) -> Response | None:
    try:
        jpeg = await asyncio.to_thread(read_blob, deployment.blobs, name)
    except NotFound:
        return None
    return Response(jpeg, media_type="image/jpeg", headers=_HEADERS)


def _find_leaf(deployment: Deployment, caller: Caller, plant_id: str, leaf_id: str) -> LeafRecord:
    for leaf in find_plant(deployment, caller, plant_id).leaves:
        if leaf.id == leaf_id:
            return leaf
    raise leaf_not_found()
