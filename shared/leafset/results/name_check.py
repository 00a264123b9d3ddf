"""Whether the name that a plant already has agrees with its confidence set."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

NameStatus = Literal["in_set", "outside_set", "unknown_to_model"]


@dataclass(frozen=True)
class NameCheck:
    """`species` is the model's spelling of `label`. A lower probability is a likelier mislabel."""

    label: str
    species: str | None
    status: NameStatus
    probability: float | None
    consistent: bool = False
    """It is in the set, or the model lacks it and "another species" is in the set."""
    fits_group: Annotated[bool, Field(exclude_if=lambda fits: not fits)] = False
    """The labels of the plants that look like it bear it out."""
