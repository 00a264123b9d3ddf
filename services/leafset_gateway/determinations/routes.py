"""Many determinations in one request, and undoing such an upload."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse

from leafset.datasets.lists.determinations import UnclearColumn
from leafset.names.parsing import as_typed
from leafset.observations.observation import stated
from leafset_gateway.context import GatewayContext
from leafset_gateway.determinations.recording import Report, Terms, record_rows
from leafset_gateway.determinations.rows import MAX_MEGABYTES, RowInput, read_rows
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.documents import document_body, receive_document
from leafset_gateway.http.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from leafset_gateway.http.problems import problem
from leafset_gateway.identifications.forms import RecordId
from leafset_gateway.identifications.naming import resolver_of
from leafset_platform.batches.records import find_batch
from leafset_platform.clients.submissions import Text
from leafset_platform.ids import new_id
from leafset_platform.plants import uploads
from leafset_platform.plants.determinations import Upload
from leafset_platform.plants.uploads import Undone, UploadRecord

router = APIRouter(prefix="/v1/determinations", tags=["identifications"])

_ROWS = {"type": "array", "items": RowInput.model_json_schema()}
_BODY = document_body(
    {"anyOf": [{"type": "object", "properties": {"determinations": _ROWS}}, _ROWS]},
    {"determinations": [{"external_id": "H-0001", "species": "Quercus ilex"}]},
)


@router.post("", response_model=Report, openapi_extra=_BODY)
async def determine_many(
    request: Request,
    gateway: GatewayContext,
    caller: ClientCaller,
    batch_id: Annotated[Text | None, Query(description="Look for plants only in it.")] = None,
    determined_by: Annotated[Text | None, Query(description="For rows that lack it.")] = None,
    dry_run: Annotated[bool, Query(description="Give the report, and record nothing.")] = False,
    name_column: Annotated[Text | None, Query(description="The header of the answers.")] = None,
    skip_rows: Annotated[
        str, Query(pattern=r"^([0-9]{1,9}(,[0-9]{1,9})*)?$", description="Such as `4,17`.")
    ] = "",
    skip_doubtful: Annotated[bool, Query(description="Skip new and doubted names.")] = False,
) -> Report | JSONResponse:
    """Record up to 5,000 answers, from JSON, CSV or xlsx. A row that fails stops no other.

    The limit is 50 MB, and sending a file twice is harmless. A row names its plant by
    `identification_id`, `plant_id`, `external_id` or `path`, and fails with `ambiguous_plant` if
    several have that id. A ditto mark or a word such as "ok" fails with `not_a_name`.

    A column such as "New determination" is read in place of "Species". If neither is surely the
    answer, the sheet is refused with `ambiguous_column`. A doubt, also from `qualifier` or
    `identificationQualifier`, is kept with the warning `doubtful_name`, and an unknown name gets
    `new_name`. A row is skipped if it has no answer, or if `identificationIsCurrent`, `superseded`
    or a later `dateIdentified` supersedes it.
    """
    deployment = gateway.deployment
    model_id = None
    if batch_id:
        batch = await asyncio.to_thread(find_batch, deployment, caller.client_id, batch_id)
        model_id = batch.model
    resolver = await asyncio.to_thread(resolver_of, deployment, caller.client_id, model_id)
    document = await receive_document(request, gateway, "determinations", MAX_MEGABYTES)
    signed = as_typed(determined_by or "") or None
    upload = Upload(new_id(), stated(document.name[:255]) or "")
    skipped = {int(number) for number in skip_rows.split(",") if number}
    terms = Terms(
        caller.client_id, batch_id or None, signed, dry_run, upload, skipped, skip_doubtful
    )
    # The slot keeps the rows of one client's waiting requests from filling the memory.
    with gateway.upload_slot(caller.client_id):
        try:
            rows = await gateway.parse(read_rows, document, name_column, resolver)
        except UnclearColumn as error:
            return problem(422, error.code, error.message, extensions={"columns": error.columns})
        return await gateway.at_length(record_rows, deployment, terms, rows)


@router.get("/uploads")
def list_uploads(
    gateway: GatewayContext,
    caller: ClientCaller,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Page[UploadRecord]:
    """The uploads that can be undone, newest first."""
    found = uploads.list_uploads(gateway.deployment.database, caller.client_id, cursor, limit + 1)
    return Page(items=found[:limit], next_cursor=found[limit - 1].id if found[limit:] else None)


@router.post("/uploads/{id}/undo")
async def undo_upload(id: RecordId, gateway: GatewayContext, caller: ClientCaller) -> Undone:
    """Give each plant the determination that it had before, unless it has had another since."""
    return await gateway.at_length(uploads.undo_upload, gateway.deployment, caller.client_id, id)
