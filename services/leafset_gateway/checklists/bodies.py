"""A checklist's names, from JSON or from a file that is the body or a part of it."""

from dataclasses import replace
from typing import Any

from pydantic import (
    AliasChoices,
    BaseModel,
    Field,
    TypeAdapter,
    ValidationError,
)

from leafset.datasets.lists.checklists import checklist_in, checklist_names
from leafset.errors import OptionError
from leafset.files.limits import LIST_LIMITS
from leafset.names.checklist import Checklist
from leafset.tables.table import TableFile
from leafset_gateway.http.contents import ListFile
from leafset_platform.errors import Malformed

MAX_NAMES = 250_000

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


def read_names(file: ListFile) -> Checklist:
    """Without the details, which the service does not keep."""
    if not file.is_json:
        limits = replace(LIST_LIMITS, max_entries=MAX_NAMES)
        found = checklist_in(TableFile.at(file.path, file.name), limits)
        return replace(found, details=())
    try:
        body = _JSON_BODY.validate_python(file.json())
    except (ValidationError, Malformed):
        raise OptionError(
            "invalid_checklist",
            'as JSON, send a list of names, or an object with one under "species" or "names"',
        ) from None
    items = body.names if isinstance(body, _Wrapped) else body
    if len(items) > MAX_NAMES:
        raise OptionError(
            "invalid_checklist", f"a checklist may have {MAX_NAMES:,} names, not {len(items):,}"
        )
    names = checklist_names(each if isinstance(each, str) else each.name for each in items if each)
    if not names:
        raise OptionError("invalid_checklist", "the checklist has no names")
    return Checklist(file.name, names)
