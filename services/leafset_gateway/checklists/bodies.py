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

from leafset.datasets.lists.checklists import checklist_in, checklist_of
from leafset.errors import OptionError
from leafset.names.checklist import Checklist
from leafset.names.parsing import parse_name
from leafset.tables.table import TableFile
from leafset_gateway.http.contents import ListFile
from leafset_platform.checklists.packing import PackedChecklist, packed
from leafset_platform.errors import Malformed

_NAMES_SCHEMA = {"type": "array", "items": {"type": "string"}}
_SYNONYMS_SCHEMA = {"type": "object", "additionalProperties": {"type": "string"}}
_FILE_SCHEMA = {"type": "string", "format": "binary"}
BODY_SCHEMA: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {
                "schema": {
                    "anyOf": [
                        {
                            "type": "object",
                            "properties": {"species": _NAMES_SCHEMA, "synonyms": _SYNONYMS_SCHEMA},
                        },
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
    synonyms: dict[str, str] = {}
    abridged: bool = False


_JSON_BODY: TypeAdapter[_Wrapped | _Items] = TypeAdapter(_Wrapped | _Items)


def read_names(file: ListFile) -> PackedChecklist:
    found = _from_json(file) if file.is_json else checklist_in(TableFile.at(file.path, file.name))
    return packed(found)


def _from_json(file: ListFile) -> Checklist:
    try:
        body = _JSON_BODY.validate_python(file.json())
    except (ValidationError, Malformed):
        raise OptionError(
            "invalid_checklist",
            'as JSON, send a list of names, or an object with one under "species" or "names"',
        ) from None
    if isinstance(body, _Wrapped) and body.abridged:
        raise OptionError("invalid_checklist", "this list is abridged; send the original file")
    items, given = (body.names, body.synonyms) if isinstance(body, _Wrapped) else (body, {})
    found = checklist_of(each if isinstance(each, str) else each.name for each in items if each)
    if not found.names:
        raise OptionError("invalid_checklist", "the checklist has no names")
    listed = set(found.names)
    pairs = (map(parse_name, pair) for pair in given.items())
    synonyms = {
        old.canonical: new.canonical
        for old, new in pairs
        if new.canonical in listed and old.canonical not in listed
    }
    names = (*found.names, *synonyms)
    return replace(found, names=names, synonyms={**found.synonyms, **synonyms})
