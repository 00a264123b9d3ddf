"""What a batch's request holds, and the checks that are cheap enough to refuse it at once."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, ClassVar

from pydantic import Field, Json

from leafset.datasets.manifests.columns import check_fields
from leafset.datasets.manifests.manifest import ManifestFile
from leafset.errors import DatasetError
from leafset.files.archive import Archive, check_declared_sizes
from leafset.files.entries import is_table
from leafset_gateway.http.uploads import FileLimit, Upload
from leafset_gateway.identifications.forms import MultipartForm, SubmissionForm, json_text
from leafset_gateway.identifications.observations import ORGAN_HELP
from leafset_platform.batches.contents import count_readable, read_contents
from leafset_platform.batches.lifecycle import NewBatch
from leafset_platform.clients.submissions import Text
from leafset_platform.errors import TooLarge
from leafset_platform.settings import Settings

FILES_SCHEMA = {
    "archive": {
        "type": "string",
        "format": "binary",
        "contentMediaType": "application/zip",
        "description": "A zip of images, which may hold its own manifest.",
    },
    "manifest": {
        "type": "string",
        "format": "binary",
        "description": "CSV, TSV, xlsx or Darwin Core. It replaces any manifest in the zip.",
    },
}

# About 3,000 entries and as many rows. Reading more would cost the gateway time and memory.
_CHECKED_DIRECTORY_BYTES = 250_000
_CHECKED_MANIFEST_BYTES = 1_000_000
_PAST_A_LIMIT = {
    "archive_too_large",
    "unpacked_too_large",
    "too_many_entries",
    "manifest_too_large",
}


class ColumnsForm(MultipartForm):
    columns: Annotated[
        Json[dict[Text, Text]] | None,
        json_text(
            'A JSON object that names the header for a field, or "" for none.',
            {"plant_id": "Arbre"},
        ),
    ] = None


class BatchForm(SubmissionForm, ColumnsForm):
    hashed_defaults: ClassVar[Mapping[str, object]] = {
        **SubmissionForm.hashed_defaults,
        "columns": None,
    }

    organ: Text | None = Field(None, description=f"For images whose rows have none: {ORGAN_HELP}.")


def file_limits(settings: Settings) -> dict[str, FileLimit]:
    return {
        "archive": FileLimit(1, settings.max_archive_gb * 1000),
        "manifest": FileLimit(1, settings.max_manifest_mb, required=False),
    }


def check_batch(
    settings: Settings, batch: NewBatch, archive: Upload, manifest: Upload | None
) -> int:
    """Gives the number of leaves to make room for.

    A small batch is read as the unpacker will read it; of a large one, only the zip's end.
    """
    check_fields(batch.field_headers or {})
    file, name, limits = archive.open_alone(), archive.filename, settings.batch_limits
    with limits_as_too_large():
        entries, _ = check_declared_sizes(file, name, limits)
        if not is_quick_to_read(settings, archive, manifest):
            return entries
        given = ManifestFile(manifest.filename, manifest.read()) if manifest else None
        return count_readable(read_contents(file, name, given, batch.field_headers, settings)[0])


def is_quick_to_read(settings: Settings, archive: Upload | None, manifest: Upload | None) -> bool:
    tables = manifest.size if manifest else 0
    if archive:
        file, name, limits = archive.open_alone(), archive.filename, settings.batch_limits
        _, directory_bytes = check_declared_sizes(file, name, limits)
        if directory_bytes > _CHECKED_DIRECTORY_BYTES:
            return False
        listed = Archive(file, name, limits)
        tables = tables or sum(listed.size(entry) for entry in listed.entries if is_table(entry))
    return tables <= _CHECKED_MANIFEST_BYTES


@contextmanager
def limits_as_too_large() -> Iterator[None]:
    try:
        yield
    except DatasetError as error:
        if error.code in _PAST_A_LIMIT:
            raise TooLarge(error.code, error.message) from None
        raise
