"""Dataclasses to JSON and back, by their type annotations."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

Json = dict[str, Any]

_Value = TypeVar("_Value")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def to_json(value: object, *, exclude: set[str] | None = None) -> Json:
    fields: Json = _adapter(type(value)).dump_python(value, mode="json", exclude=exclude)
    return fields


def from_json(kind: type[_Value], fields: object) -> _Value:
    """Keys that `kind` does not have are ignored. Raises ValueError."""
    value: _Value = _adapter(kind).validate_python(fields)
    return value
