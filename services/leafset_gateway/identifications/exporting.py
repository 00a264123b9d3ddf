"""Plants as a file to download, in any of the export formats."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Annotated, Any

from fastapi import Depends, Query
from fastapi.responses import JSONResponse, Response
from pydantic import TypeAdapter

from leafset.errors import OptionError
from leafset.exports.darwin_core.privacy import Privacy, Withholding
from leafset.exports.eml import DatasetDescription
from leafset.exports.formats import MEDIA_TYPES, SUFFIXES, ExportFormat, export
from leafset.results.outcome import PlantOutcome
from leafset.results.result import Notice
from leafset.serialising import Json
from leafset_gateway.context import Gateway
from leafset_gateway.http.downloads import Download
from leafset_platform.clients.submissions import Text
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound
from leafset_platform.groups.records import Groups
from leafset_platform.pacing import paced
from leafset_platform.plants.listing import Selection, read_pages, read_plants
from leafset_platform.plants.reading import Reading
from leafset_platform.plants.records import PlantRecord

# A type of its own, so that a list's `application/json` stays a page.
_WITHHOLDING_TYPE = "application/vnd.leafset.withholding+json"
_SCHEMAS = {kind.partition(";")[0]: {"type": "string"} for kind in MEDIA_TYPES.values()} | {
    _WITHHOLDING_TYPE: TypeAdapter(Withholding).json_schema()
}
FILE_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"content": {kind: {"schema": schema} for kind, schema in _SCHEMAS.items()}}
}

Blind = Annotated[
    bool | None,
    Query(
        description="Plants that wait for the audit come with no answer or names, and are left out "
        "of whatever would tell of them. By default it holds for every download."
    ),
]

_WITHHELD = Notice("audit_pending", "this plant is withheld until it is named in the blind audit")


@dataclass(frozen=True)
class _Publishing:
    dataset: DatasetDescription
    privacy: Privacy
    dry_run: bool


def _for_archives(meaning: str) -> Any:
    return Query(description=f"For `dwca`: {meaning}")


async def _publishing(
    title: Annotated[Text | None, _for_archives("the data set's.")] = None,
    contact: Annotated[Text | None, _for_archives("`Name <address>`.")] = None,
    licence: Annotated[Text | None, _for_archives("CC0, CC-BY or CC-BY-NC.")] = None,
    exact_places: Annotated[
        bool, _for_archives("publish exact places and your other columns, unless they are marked.")
    ] = False,
    sensitive_column: Annotated[
        Text | None, _for_archives("a header of yours that marks the places to withhold.")
    ] = None,
    dry_run: Annotated[
        bool, _for_archives("in place of the archive, JSON that counts what it would withhold.")
    ] = False,
) -> _Publishing:
    dataset = DatasetDescription(title or None, contact or None, licence or None)
    return _Publishing(dataset, Privacy(exact_places, sensitive_column or None), dry_run)


Publishing = Annotated[_Publishing, Depends(_publishing)]


def download(
    gateway: Gateway,
    selection: Selection,
    changes: Json,
    *,
    name: str,
    format: ExportFormat,
    columns: Sequence[str],
    publishing: _Publishing,
    blind: bool | None,
) -> Response:
    """`changes` to the plants' options cut their sets again. `columns` are the user's own."""
    deployment, privacy = gateway.deployment, publishing.privacy
    if format != "dwca" and (publishing.dry_run or privacy.sensitive_column):
        raise OptionError(
            "invalid_format", f"only format=dwca withholds places; {format} keeps every column"
        )
    privacy.check(columns)
    reading = Reading(deployment, selection.client_id, changes)
    blind = blind is not False
    # Nothing is read before the download has its turn.
    shown = chain.from_iterable(
        read_pages(deployment.database, replace(selection, without_audit_pending=blind))
    )
    outcomes = _with_group_names(deployment, map(reading.of, paced(shown)), blind)
    if blind and format != "dwca" and not selection.tells_of_answers:
        outcomes = chain(outcomes, _withheld(deployment, selection))
    if publishing.dry_run:
        withholding = Withholding()
        deque(withholding.counting(outcomes, columns, privacy), maxlen=0)
        return JSONResponse(vars(withholding), media_type=_WITHHOLDING_TYPE)
    chunks = export(format, outcomes, columns, publishing.dataset, privacy)
    return Download(gateway, chunks, f"{name}{SUFFIXES[format]}", MEDIA_TYPES[format])


def _with_group_names(
    deployment: Deployment, plants: Iterator[PlantRecord], blind: bool
) -> Iterator[PlantOutcome]:
    groups = cache(lambda client_id, batch_id: Groups(deployment, client_id, batch_id, blind))
    suggestion = cache(lambda *batch, number: groups(*batch).suggestion(number))
    for plant in plants:
        its = None
        # The batch may have been deleted since the export began.
        with suppress(NotFound):
            if plant.group_number:
                its = suggestion(plant.client_id, plant.batch_id, number=plant.group_number)
        yield replace(plant.outcome(), group_name=its.name if its else None)


def _withheld(deployment: Deployment, selection: Selection) -> Iterator[PlantOutcome]:
    """They come last, as a plant's place among the others may give its species away."""
    if selection.audit_pending is not False:
        for plant in read_plants(deployment.database, replace(selection, audit_pending=True)):
            yield PlantOutcome(None, (), error=_WITHHELD, id=plant.id)
