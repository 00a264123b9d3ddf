"""Sending a batch, following it, and taking its results."""

import asyncio
from collections.abc import Iterator
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from leafset.exports.formats import MEDIA_TYPES, SUFFIXES, ExportFormat, export
from leafset_gateway.access import ClientCaller
from leafset_gateway.batches.intake import FILES_SCHEMA, BatchForm, check_batch, file_limits
from leafset_gateway.context import GatewayContext
from leafset_gateway.identifications.forms import RecordId, Text
from leafset_gateway.identifications.pages import read_outcomes
from leafset_gateway.identifications.routes import IdempotencyKey, choose_model
from leafset_gateway.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from leafset_gateway.uploads import multipart_body, receive_form
from leafset_platform.batches import lifecycle
from leafset_platform.batches.lifecycle import NewBatch, accept_batch, delete_batches
from leafset_platform.batches.records import Batch, batch_not_found, load_batches, owned_by
from leafset_platform.clients.idempotency import find_repeated, fingerprint_of
from leafset_platform.clients.roles import Caller
from leafset_platform.db.tables import QUEUED, batches, plants
from leafset_platform.deployment import Deployment

PREFIX = "/v1/batches"

router = APIRouter(prefix=PREFIX, tags=["batches"])

_BLOCK_BYTES = 64 * 1024


@router.post("", status_code=202, openapi_extra=multipart_body(FILES_SCHEMA, BatchForm))
async def create_batch(
    request: Request,
    response: Response,
    gateway: GatewayContext,
    caller: ClientCaller,
    idempotency_key: IdempotencyKey = None,
) -> Batch:
    """Identify every plant in a zip. Without a manifest, each image is a plant."""
    deployment = gateway.deployment
    async with receive_form(request, gateway, file_limits(deployment.settings)) as form:
        options = form.parse(BatchForm)
        [archive] = form.files["archive"]
        [manifest] = form.files.get("manifest", [None])

        batch = NewBatch(
            client_id=caller.client_id,
            request_id=request.state.request_id,
            idempotency_key=idempotency_key,
            fingerprint=fingerprint_of(
                options.model_dump(), archive.digest, manifest and manifest.digest
            ),
            model_id=await asyncio.to_thread(choose_model, deployment, options.model),
            confidence=options.confidence,
            method=options.method,
            background=options.background,
            field_headers=options.columns,
            external_id=options.external_id,
            metadata=options.metadata,
            callback_url=options.checked_callback(deployment.settings, caller),
        )
        batch_id = await asyncio.to_thread(find_repeated, deployment.database, batches, batch)
        if batch_id is None:
            leaves = await gateway.parse(check_batch, deployment.settings, batch, archive, manifest)
            batch_id = await gateway.store(
                accept_batch, deployment, batch, leaves, archive, manifest
            )
    accepted = await asyncio.to_thread(_find, deployment, caller, batch_id)
    response.headers["Location"] = f"{PREFIX}/{accepted.id}"
    return accepted


@router.get("")
def list_batches(
    gateway: GatewayContext,
    caller: ClientCaller,
    external_id: Annotated[Text | None, Query()] = None,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Page[Batch]:
    """List batches, newest first."""
    query = sa.select(batches).where(owned_by(caller.client_id)).order_by(batches.c.id.desc())
    if external_id is not None:
        query = query.where(batches.c.external_id == external_id)
    if cursor:
        query = query.where(batches.c.id < cursor)
    found = load_batches(gateway.deployment.database, query.limit(limit + 1))
    return Page(items=found[:limit], next_cursor=found[limit - 1].id if found[limit:] else None)


@router.get("/{id}")
def get_batch(id: RecordId, gateway: GatewayContext, caller: ClientCaller) -> Batch:
    """Its status and live counts. Its plants are at `/v1/identifications?batch_id=`."""
    return _find(gateway.deployment, caller, id)


@router.get(
    "/{id}/results",
    response_class=Response,
    responses={200: {"content": {kind.partition(";")[0]: {} for kind in MEDIA_TYPES.values()}}},
)
def get_results(
    id: RecordId, gateway: GatewayContext, caller: ClientCaller, format: ExportFormat = "jsonl"
) -> StreamingResponse:
    """The plants that have finished so far, in the manifest's order."""
    batch = _find(gateway.deployment, caller, id)
    finished = (plants.c.batch_id == batch.id, ~plants.c.deleted, ~QUEUED)
    outcomes = read_outcomes(gateway.deployment.database, finished, "oldest")
    filename = f"batch-{batch.id}{SUFFIXES[format]}"
    return StreamingResponse(
        _in_blocks(export(format, outcomes, batch.columns)),
        media_type=MEDIA_TYPES[format],
        headers={"Content-Disposition": f'attachment; filename="{filename}"'},
    )


@router.post("/{id}/cancel")
def cancel_batch(id: RecordId, gateway: GatewayContext, caller: ClientCaller) -> Batch:
    """Stop the work. Finished plants keep their results, and `retry` resumes the others."""
    lifecycle.cancel_batch(gateway.deployment, caller.client_id, id)
    return _find(gateway.deployment, caller, id)


@router.post("/{id}/retry")
def retry_batch(id: RecordId, gateway: GatewayContext, caller: ClientCaller) -> Batch:
    """Try failed and cancelled leaves again, with the batch's own model and options."""
    lifecycle.retry_batch(gateway.deployment, caller.client_id, id)
    return _find(gateway.deployment, caller, id)


@router.delete("/{id}", status_code=204)
def delete_batch(id: RecordId, gateway: GatewayContext, caller: ClientCaller) -> None:
    """Delete the batch, its archive and all of its identifications."""
    with gateway.deployment.database.transaction() as connection:
        if not delete_batches(connection, batches.c.id == id, owned_by(caller.client_id)):
            raise batch_not_found()


def _find(deployment: Deployment, caller: Caller, batch_id: str) -> Batch:
    query = sa.select(batches).where(batches.c.id == batch_id, owned_by(caller.client_id))
    for batch in load_batches(deployment.database, query):
        return batch
    raise batch_not_found()


def _in_blocks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Each chunk costs a change of thread, which is more than a line is worth."""
    block = bytearray()
    for chunk in chunks:
        block += chunk
        if len(block) >= _BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    yield bytes(block)
