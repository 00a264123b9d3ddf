"""How a batch's manifest would be read, for a person to check before the work starts."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from leafset.datasets.manifests.headers import FIELD_TITLES
from leafset.datasets.manifests.manifest import ManifestFile
from leafset.datasets.preview import Preview, preview_manifest
from leafset.errors import OptionError
from leafset.exports.formats import MEDIA_TYPES
from leafset.exports.spreadsheet import table_chunks
from leafset_gateway.batches.intake import (
    FILES_SCHEMA,
    ColumnsForm,
    file_limits,
    is_quick_to_read,
    limits_as_too_large,
)
from leafset_gateway.batches.routes import PREFIX
from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.http.uploads import Form, multipart_body, receive_form
from leafset_platform.errors import TooLarge
from leafset_platform.settings import Settings

router = APIRouter(prefix=PREFIX, tags=["batches"])

_EXAMPLE_HEADER = ("File name", "Catalogue number", "Scientific name", "Locality")
_EXAMPLE_ROWS = (
    ("oak-upper.jpg", "H-0001", "Quercus ilex L.", "Montpellier"),
    ("oak-lower.jpg", "H-0001", "Quercus ilex L.", "Montpellier"),
    ("maple.jpg", "H-0002", "Acer campestre", "Nîmes"),
    ("unnamed.jpg", "H-0003", "", "Sète"),
)
_BODY = multipart_body(FILES_SCHEMA, ColumnsForm)
# Either file will do.
del _BODY["requestBody"]["content"]["multipart/form-data"]["schema"]["required"]


class BatchPreview(BaseModel):
    manifest: Preview | None = Field(description="Null if the zip holds no table.")
    fields: dict[str, str] = Field(description="Each field that a column can hold, in plain words.")


@router.post("/preview", openapi_extra=_BODY)
async def preview_batch(request: Request, gateway: GatewayContext, _: ClientCaller) -> BatchPreview:
    """How `manifest`, or the one in `archive`, would be read. Nothing is stored.

    It also tells of rows and images that do not pair, if `archive` has up to about 3,000 images.
    """
    settings = gateway.deployment.settings
    limits = {name: replace(each, required=False) for name, each in file_limits(settings).items()}
    async with receive_form(request, gateway, limits) as form:
        preview = await gateway.parse(_preview, settings, form)
    return BatchPreview(manifest=preview, fields=FIELD_TITLES)


@router.get(
    "/example-manifest", response_class=Response, responses={200: {"content": {"text/csv": {}}}}
)
async def get_example_manifest() -> Response:
    """A sheet to fill in. Rows with one catalogue number are one plant."""
    return Response(
        b"".join(table_chunks(_EXAMPLE_HEADER, _EXAMPLE_ROWS)),
        media_type=MEDIA_TYPES["csv"],
        headers={"Content-Disposition": 'attachment; filename="manifest.csv"'},
    )


def _preview(settings: Settings, form: Form) -> Preview | None:
    columns = form.parse(ColumnsForm).columns
    [manifest] = form.files.get("manifest", [None])
    [archive] = form.files.get("archive", [None])
    if not (manifest or archive):
        raise OptionError("file_required", "manifest: attach a sheet, or a zip that holds one")
    with limits_as_too_large():
        if manifest and not is_quick_to_read(settings, archive, manifest):
            archive = None
        if not is_quick_to_read(settings, archive, manifest):
            raise TooLarge(
                "too_large_to_preview",
                "this is too large to preview; try a sheet with only its first rows",
            )
        return preview_manifest(
            ManifestFile(manifest.filename, manifest.read()) if manifest else None,
            archive.open_alone() if archive else None,
            columns,
            settings.batch_limits,
        )
