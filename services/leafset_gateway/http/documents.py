"""Bodies that may be JSON or a table, whatever their content type says."""

from typing import Any

from fastapi import Request

from leafset_gateway.context import Gateway
from leafset_gateway.http.contents import Document
from leafset_gateway.http.uploads import FileLimit, allow_body, is_form, receive_one_file

_FILE_SCHEMA = {"type": "string", "format": "binary"}


async def receive_document(
    request: Request, gateway: Gateway, field: str, megabytes: float
) -> Document:
    """The whole body, or the file in a form's `file` or `field`."""
    limit = FileLimit(1, megabytes)
    if is_form(request):
        async with receive_one_file(request, gateway, field, limit) as upload:
            return Document(upload.filename, upload.read())
    allow_body(request, limit)
    with gateway.upload_slot(request.state.client_id):
        return Document("the body", await request.body())


def document_body(json_schema: dict[str, Any], example: object) -> dict[str, Any]:
    """OpenAPI for a route that calls `receive_document`, whose body FastAPI does not see."""
    form = {"type": "object", "properties": {"file": _FILE_SCHEMA}}
    content = {
        "application/json": {"schema": json_schema, "example": example},
        "text/csv": {"schema": {"type": "string"}},
        "multipart/form-data": {"schema": form},
    }
    return {"requestBody": {"required": True, "content": content}}
