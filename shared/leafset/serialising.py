"""Dataclasses to JSON and arrays and back, by their type annotations."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainValidator, TypeAdapter
from pydantic_core import core_schema

Json = dict[str, Any]
Tensors = dict[str, NDArray[Any]]
Vector = Annotated[NDArray[np.float32], PlainValidator(np.asarray)]

_Value = TypeVar("_Value")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True)
class Stored:
    """Annotates a field that is kept among the `tensors` beside the JSON, which has its name."""

    kind: str | np.dtype[np.void]
    """NumPy's letter for the kind of number, `bytes`, or the type of an array of records."""
    finite: bool = True

    def __get_pydantic_core_schema__(self, *_: object) -> core_schema.CoreSchema:
        write = core_schema.plain_serializer_function_ser_schema(
            lambda value, info: stored(value, info.context), info_arg=True
        )
        return core_schema.with_info_plain_validator_function(self._read, serialization=write)

    def _read(self, name: Any, info: core_schema.ValidationInfo) -> NDArray[Any] | bytes:
        tensors: Tensors = info.context or {}
        if not isinstance(self.kind, str):
            # A column that was added since is all zeros.
            records = np.zeros(max(len(tensors[own]) for own in dict(name).values()), self.kind)
            for column, own in dict(name).items():
                records[column] = tensors[own]
            return records
        array = tensors[name]
        if self.kind == "bytes":
            return array.tobytes()
        if array.dtype.kind != self.kind or (self.finite and not np.isfinite(array).all()):
            raise ValueError("an array holds the wrong kind of numbers")
        return array


Blob = Annotated[bytes, Stored("bytes")]


def stored(value: NDArray[Any] | bytes, tensors: Tensors) -> str | Json:
    """Adds an array to `tensors`, and gives its name. Records get one for each column."""
    array = np.frombuffer(value, "u1") if isinstance(value, bytes) else value
    if array.dtype.names:
        return {column: stored(array[column], tensors) for column in array.dtype.names}
    tensors[name := str(len(tensors))] = np.ascontiguousarray(array)
    return name


def to_json(
    value: object, *, exclude: set[str] | None = None, tensors: Tensors | None = None
) -> Json:
    adapter = _adapter(type(value))
    fields: Json = adapter.dump_python(value, mode="json", exclude=exclude, context=tensors)
    return fields


def from_json(kind: type[_Value], fields: object, tensors: Tensors | None = None) -> _Value:
    """Keys that `kind` does not have are ignored. Raises ValueError."""
    value: _Value = _adapter(kind).validate_python(fields, context=tensors)
    return value


def to_record(value: object, *vectors: str) -> bytes:
    """One line of JSON, then the fields named in `vectors` as little-endian float32.

    A field `parts` holds values of the same kind, whose records follow.
    """
    arrays = [np.asarray(getattr(value, name), "<f4") for name in vectors]
    parts = [to_record(part, *vectors) for part in getattr(value, "parts", ())]
    header = to_json(value, exclude={*vectors, "parts"})
    if any(map(len, arrays[1:])):
        header["starts"] = list(accumulate(map(len, arrays[:-1])))
    if parts:
        header["part_sizes"] = list(map(len, parts))
    line = json.dumps(header).encode()
    return b"".join([line, b"\n", *(array.tobytes() for array in arrays), *parts])


def from_record(kind: type[_Value], data: bytes, *vectors: str) -> _Value:
    """Raises ValueError."""
    line, _, body = data.partition(b"\n")
    header = json.loads(line)
    sizes = header.get("part_sizes", [])
    ends = list(accumulate(sizes, initial=len(body) - sum(sizes)))
    arrays = np.split(np.frombuffer(body[: ends[0]], "<f4"), header.get("starts", []))
    parts = [from_record(kind, body[start:end], *vectors) for start, end in pairwise(ends)]
    return from_json(kind, header | dict(zip(vectors, arrays, strict=False)) | {"parts": parts})
