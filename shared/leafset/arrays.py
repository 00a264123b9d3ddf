"""Array types and the few numerical helpers that the engine shares."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from leafset.serialising import Stored

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Floats = Annotated[NDArray[np.floating[Any]], Stored("f")]
FloatsOrNaN = Annotated[NDArray[np.floating[Any]], Stored("f", finite=False)]
Ints = Annotated[NDArray[np.integer[Any]], Stored("i")]
Flags = Annotated[NDArray[np.bool_], Stored("b")]

_Columns = TypeVar("_Columns", bound="DataclassInstance")


def unit_length(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)
    return scaled


def log_normalise(log_weights: Floats) -> Floats:
    """Log probabilities along the last axis."""
    shifted = log_weights - log_weights.max(axis=-1, keepdims=True)
    normalised: Floats = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return normalised


def rows_of(columns: _Columns, chosen: Flags | Ints) -> _Columns:
    """Of a dataclass whose arrays all have a row for each of the same things."""
    return replace(columns, **{name: own[chosen] for name, own in _arrays(columns).items()})


def concatenated(parts: Sequence[_Columns]) -> _Columns:
    """The rows of several such dataclasses, in turn."""
    names = _arrays(parts[0]) if len(parts) > 1 else {}
    return replace(parts[0], **{x: np.concatenate([getattr(p, x) for p in parts]) for x in names})


def _arrays(columns: "DataclassInstance") -> dict[str, NDArray[Any]]:
    values = ((field.name, getattr(columns, field.name)) for field in fields(columns))
    return {name: value for name, value in values if isinstance(value, np.ndarray)}
