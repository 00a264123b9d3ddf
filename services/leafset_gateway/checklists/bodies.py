"""A checklist's names, from JSON or from a file that is the body or a part of it."""

import asyncio
import codecs
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from fastapi import Request
from pydantic import (
    AliasChoices,
    BaseModel,
    Field,
    TypeAdapter,
    ValidationError,
)

from leafset.datasets.lists.checklists import checklist_names, parse_checklist
from leafset.errors import OptionError
from leafset.files.limits import Limits
from leafset_gateway.context import Gateway
from leafset_gateway.http.uploads import FileLimit, receive_file

NAME_READERS = ThreadPoolExecutor(2)
"""A long list takes a minute, for which neither uploads nor the checks of batches may wait."""

_FILE_LIMIT = FileLimit(1, 10)
_MAX_NAMES = 50_000

_NAMES_SCHEMA = {"type": "array", "items": {"type": "string"}}
_FILE_SCHEMA = {"type": "string", "format": "binary"}
BODY_SCHEMA: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {
                "schema": {
                    "anyOf": [
                        {"type": "object", "properties": {"species": _NAMES_SCHEMA}},
                        _NAMES_SCHEMA,
                    ]
                },
                "example": {"species": ["Quercus ilex", "Olea europaea L."]},
            },
            "text/plain": {"schema": {"type": "string"}},
            "multipart/form-data": {
                "schema": {"type": "object", "properties": {"file": _FILE_SCHEMA}}
            },
        },
    }
}


class _Taxon(BaseModel):
    name: str = Field(
        validation_alias=AliasChoices(
            "scientificNameWithoutAuthor", "scientificName", "scientific_name", "species", "name"
        )
    )


_Items = list[str | _Taxon | None]


class _Wrapped(BaseModel):
    names: _Items = Field(validation_alias=AliasChoices("species", "names"))


_JSON_BODY: TypeAdapter[_Wrapped | _Items] = TypeAdapter(_Wrapped | _Items)


async def receive_names(request: Request, gateway: Gateway) -> tuple[str, ...]:
    filename, data = await receive_file(request, gateway, ("file", "checklist"), _FILE_LIMIT)
    declared_json = "json" in request.headers.get("content-type", "").partition(";")[0]
    return await asyncio.get_running_loop().run_in_executor(
        NAME_READERS, _names, filename or "the checklist", data, declared_json
    )


def _names(filename: str, data: bytes, declared_json: bool) -> tuple[str, ...]:
    text = data.removeprefix(codecs.BOM_UTF8).lstrip()
    # curl calls every body a form, unless it is told otherwise.
    if not (declared_json or text.startswith((b"[", b"{"))):
        return parse_checklist(filename, data, Limits(max_entries=_MAX_NAMES)).names
    try:
        body = _JSON_BODY.validate_json(text)
    except ValidationError:
        raise OptionError(
            "invalid_checklist",
            'as JSON, send a list of names, or an object with one under "species" or "names"',
        ) from None
    items = body.names if isinstance(body, _Wrapped) else body
    if len(items) > _MAX_NAMES:
        raise OptionError(
            "invalid_checklist", f"a checklist may have {_MAX_NAMES:,} names, not {len(items):,}"
        )
    names = checklist_names(each if isinstance(each, str) else each.name for each in items if each)
    if not names:
        raise OptionError("invalid_checklist", "the checklist has no names")
    return names
