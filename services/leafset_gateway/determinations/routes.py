"""Many determinations in one request."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request

from leafset.names.parsing import as_typed
from leafset_gateway.context import GatewayContext
from leafset_gateway.determinations.recording import Report, Terms, record_rows
from leafset_gateway.determinations.rows import MAX_MEGABYTES, RowInput, read_rows
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.documents import document_body, receive_document
from leafset_platform.batches.records import find_batch
from leafset_platform.clients.submissions import Text

router = APIRouter(prefix="/v1/determinations", tags=["identifications"])

_ROWS = {"type": "array", "items": RowInput.model_json_schema()}
_BODY = document_body(
    {"anyOf": [{"type": "object", "properties": {"determinations": _ROWS}}, _ROWS]},
    {"determinations": [{"external_id": "H-0001", "species": "Quercus ilex"}]},
)


@router.post("", openapi_extra=_BODY)
async def determine_many(
    request: Request,
    gateway: GatewayContext,
    caller: ClientCaller,
    batch_id: Annotated[Text | None, Query(description="Look for plants only in it.")] = None,
    determined_by: Annotated[Text | None, Query(description="For rows that lack it.")] = None,
    dry_run: Annotated[bool, Query(description="Give the report, and record nothing.")] = False,
) -> Report:
    """Record up to 5,000 answers, from JSON, CSV or xlsx. A row that fails stops no other."""
    deployment = gateway.deployment
    if batch_id:
        await asyncio.to_thread(find_batch, deployment, caller.client_id, batch_id)
    document = await receive_document(request, gateway, "determinations", MAX_MEGABYTES)
    signed = as_typed(determined_by or "") or None
    terms = Terms(caller.client_id, batch_id or None, signed, dry_run)
    # The slot keeps one client's long requests from taking all the threads that store.
    with gateway.upload_slot(caller.client_id):
        rows = await gateway.parse(read_rows, document)
        return await gateway.store(record_rows, deployment, terms, rows)
