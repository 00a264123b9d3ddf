"""Dataclasses to JSON and back, by their type annotations."""

import json
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainValidator, TypeAdapter

Json = dict[str, Any]
Vector = Annotated[NDArray[np.float32], PlainValidator(np.asarray)]

_Value = TypeVar("_Value")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def to_json(value: object, *, exclude: set[str] | None = None) -> Json:
    fields: Json = _adapter(type(value)).dump_python(value, mode="json", exclude=exclude)
    return fields


def from_json(kind: type[_Value], fields: object) -> _Value:
    """Keys that `kind` does not have are ignored. Raises ValueError."""
    value: _Value = _adapter(kind).validate_python(fields)
    return value


def to_record(value: object, *vectors: str) -> bytes:
    """One line of JSON, then the fields named in `vectors` as little-endian float32."""
    arrays = [np.asarray(getattr(value, name), "<f4") for name in vectors]
    header = to_json(value, exclude=set(vectors))
    if len(arrays) > 1:
        header["starts"] = list(accumulate(map(len, arrays[:-1])))
    return b"".join([json.dumps(header).encode(), b"\n", *(array.tobytes() for array in arrays)])


def from_record(
    kind: type[_Value], data: bytes, *vectors: str, upgrade: Callable[[Any], Any] = dict
) -> _Value:
    """`upgrade` brings a header of an earlier release up to date. Raises ValueError."""
    line, _, values = data.partition(b"\n")
    header = upgrade(json.loads(line))
    arrays = np.split(np.frombuffer(values, "<f4"), header.get("starts", []))
    return from_json(kind, header | dict(zip(vectors, arrays, strict=False)))
