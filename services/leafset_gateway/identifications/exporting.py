"""Plants as a file to download, in any of the export formats."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from fastapi import Depends, Query
from fastapi.responses import StreamingResponse

from leafset.exports.eml import DatasetDescription
from leafset.exports.formats import MEDIA_TYPES, SUFFIXES, ExportFormat, export
from leafset.serialising import Json
from leafset_platform.clients.submissions import Text
from leafset_platform.deployment import Deployment
from leafset_platform.plants.listing import Selection, read_plants
from leafset_platform.plants.reading import Reading

FILE_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {
        "content": {
            kind.partition(";")[0]: {"schema": {"type": "string"}} for kind in MEDIA_TYPES.values()
        }
    }
}

_BLOCK_BYTES = 64 * 1024


async def _dataset(
    title: Annotated[Text | None, Query(description="For `dwca`: the data set's.")] = None,
    contact: Annotated[Text | None, Query(description="For `dwca`: `Name <address>`.")] = None,
    licence: Annotated[
        Text | None, Query(description="For `dwca`: CC0, CC-BY or CC-BY-NC.")
    ] = None,
) -> DatasetDescription:
    return DatasetDescription(title or None, contact or None, licence or None)


Dataset = Annotated[DatasetDescription, Depends(_dataset)]


def download(
    deployment: Deployment,
    selection: Selection,
    changes: Json,
    *,
    name: str,
    format: ExportFormat,
    columns: Sequence[str],
    dataset: DatasetDescription,
) -> StreamingResponse:
    """`changes` to the plants' options cut their sets again. `columns` are the user's own."""
    reading = Reading(deployment, selection.client_id, changes)
    outcomes = (
        reading.of(plant).outcome() for plant in read_plants(deployment.database, selection)
    )
    return StreamingResponse(
        _in_blocks(export(format, outcomes, columns, dataset)),
        media_type=MEDIA_TYPES[format],
        headers={"Content-Disposition": f'attachment; filename="{name}{SUFFIXES[format]}"'},
    )


def _in_blocks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Starlette switches threads for every chunk, so small ones are joined."""
    block = bytearray()
    for chunk in chunks:
        block += chunk
        if len(block) >= _BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    yield bytes(block)
