"""Sending a batch, following it, and taking its results."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import ConfigDict, Field

from leafset.exports.formats import ExportFormat
from leafset_gateway.batches.intake import FILES_SCHEMA, BatchForm, check_batch, file_limits
from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from leafset_gateway.http.reading import ListOptionChanges, OptionChanges
from leafset_gateway.http.uploads import multipart_body, receive_form
from leafset_gateway.identifications.exporting import FILE_RESPONSES, Blind, Publishing, download
from leafset_gateway.identifications.forms import (
    MODEL_HELP,
    IdempotencyKey,
    RecordId,
    StrictModel,
    chosen_model,
)
from leafset_gateway.identifications.observations import organ_of
from leafset_gateway.identifications.patches import ChecklistChange
from leafset_platform.batches import changes as batch_changes
from leafset_platform.batches import lifecycle, records
from leafset_platform.batches.lifecycle import NewBatch, accept_batch
from leafset_platform.batches.records import Batch, find_batch
from leafset_platform.batches.reidentifying import reidentify_batch
from leafset_platform.batches.shares import JointShare, share_of_batches
from leafset_platform.clients.submissions import Text
from leafset_platform.models.catalogue import NAME_PATTERN
from leafset_platform.plants.listing import Selection

PREFIX = "/v1/batches"

router = APIRouter(prefix=PREFIX, tags=["batches"])

_MAX_PARTS = 10_000
_BLIND_HELP = "Leaves the plants that wait for the audit out of `accepted` and the review counts."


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
        fields = form.parse(BatchForm)
        [archive] = form.files["archive"]
        [manifest] = form.files.get("manifest", [None])
        batch = NewBatch(
            request_id=request.state.request_id,
            idempotency_key=idempotency_key,
            fingerprint=fields.fingerprint(archive.digest, manifest and manifest.digest),
            field_headers=fields.columns,
            organ=organ_of(fields.organ, "organ"),
            **await asyncio.to_thread(fields.submission, deployment, caller),
        )
        batch_id = await asyncio.to_thread(lifecycle.find_repeated_batch, deployment, batch)
        if batch_id is None:
            leaves = await gateway.parse(check_batch, deployment.settings, batch, archive, manifest)
            batch_id = await gateway.store(
                accept_batch, deployment, batch, leaves, archive, manifest
            )
    response.headers["Location"] = f"{PREFIX}/{batch_id}"
    return await asyncio.to_thread(find_batch, deployment, caller.client_id, batch_id)


@router.get("")
def list_batches(
    gateway: GatewayContext,
    caller: ClientCaller,
    external_id: Annotated[Text | None, Query()] = None,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Page[Batch]:
    """List batches, newest first."""
    found = records.list_batches(
        gateway.deployment, caller.client_id, external_id, cursor, limit + 1
    )
    return Page(items=found[:limit], next_cursor=found[limit - 1].id if found[limit:] else None)


class Parts(StrictModel):
    batch_ids: list[Text] = Field(min_length=1, max_length=_MAX_PARTS)


@router.post("/unknown-share")
def get_joint_share(parts: Parts, gateway: GatewayContext, caller: ClientCaller) -> JointShare:
    """The share of a collection that was sent as several batches. Read their results with it."""
    return share_of_batches(gateway.deployment, caller.client_id, parts.batch_ids)


@router.get("/{id}")
def get_batch(
    id: RecordId,
    gateway: GatewayContext,
    caller: ClientCaller,
    changes: ListOptionChanges,
    blind: Annotated[bool, Query(description=_BLIND_HELP)] = False,
) -> Batch:
    """Its status and live counts. Its plants are at `/v1/identifications?batch_id=`."""
    return find_batch(gateway.deployment, caller.client_id, id, blind=blind, **changes)


@router.get("/{id}/results", response_class=Response, responses=FILE_RESPONSES)
def get_results(
    id: RecordId,
    gateway: GatewayContext,
    caller: ClientCaller,
    changes: OptionChanges,
    publishing: Publishing,
    format: ExportFormat = "jsonl",
    blind: Blind = None,
) -> Response:
    """The plants that have finished so far, in the manifest's order."""
    batch = records.find_batch_row(gateway.deployment.database, caller.client_id, id)
    if checklist := changes.get("checklist"):
        # Once the file has begun, it is too late to refuse.
        gateway.deployment.shortlists.narrowed(caller.client_id, checklist, batch.model_id)
    restarted = batch.change["reached"] if records.is_restarting(batch) else None
    finished = Selection(
        client_id=caller.client_id, batch_id=batch.id, finished=True, last_id=restarted
    )
    return download(
        gateway,
        finished,
        changes,
        name=f"batch-{batch.id}",
        format=format,
        columns=batch.passthrough or (),
        publishing=publishing,
        blind=blind,
    )


@router.post("/{id}/cancel")
def cancel_batch(id: RecordId, gateway: GatewayContext, caller: ClientCaller) -> Batch:
    """Stop the work. Finished plants keep their sets, and `retry` resumes the others.

    The answer comes once every plant has been stopped. The stopping goes on if you hang up.
    """
    batch_changes.cancel_batch(gateway.deployment, caller.client_id, id)
    return find_batch(gateway.deployment, caller.client_id, id)


@router.post("/{id}/retry")
def retry_batch(id: RecordId, gateway: GatewayContext, caller: ClientCaller) -> Batch:
    """Try failed and cancelled leaves again, with the batch's own model and options."""
    batch_changes.retry_batch(gateway.deployment, caller.client_id, id)
    return find_batch(gateway.deployment, caller.client_id, id)


class Reidentification(ChecklistChange):
    model_config = ConfigDict(json_schema_extra={"examples": [{"model": "starter"}]})

    model: str | None = Field(None, pattern=NAME_PATTERN, description=MODEL_HELP)


@router.post(
    "/{id}/reidentify",
    status_code=202,
    responses={200: {"model": Batch, "description": "It has this model and checklist already."}},
)
def reidentify(
    id: RecordId,
    request: Request,
    response: Response,
    gateway: GatewayContext,
    caller: ClientCaller,
    choice: Reidentification | None = None,
) -> Batch:
    """Identify its plants again, with another model or checklist. Their determinations stay.

    The plants of a large batch keep their old results until the restart reaches them.
    """
    deployment, choice = gateway.deployment, choice or Reidentification.model_validate({})
    model_id = chosen_model(deployment, caller, choice.model)
    checklist, request_id = choice.checklist_change(), request.state.request_id
    if not reidentify_batch(deployment, caller.client_id, id, model_id, checklist, request_id):
        response.status_code = 200
    response.headers["Location"] = f"{PREFIX}/{id}"
    return find_batch(deployment, caller.client_id, id)


@router.delete("/{id}", status_code=204)
def delete_batch(id: RecordId, gateway: GatewayContext, caller: ClientCaller) -> None:
    """Delete the batch, its archive and all of its identifications."""
    batch_changes.delete_batch(gateway.deployment, caller.client_id, id)
