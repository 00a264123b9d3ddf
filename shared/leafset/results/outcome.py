"""What became of one plant: its set or the reason that it has none."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from leafset.observations.marks import Landmarks, Point
from leafset.observations.observation import NO_OBSERVATION, Observation, Organ
from leafset.options import Scene
from leafset.results.margins import Margins
from leafset.results.name_check import NameCheck
from leafset.results.result import Notice, Result
from leafset.results.review import label_stands, reasons_for, suffice
from leafset.serialising import Json, from_json, to_json

_ONLY_IF_SET = Field(exclude_if=lambda value: value is None)


@dataclass(frozen=True)
class Part:
    """One of several leaves in an image, with the set that it would get alone."""

    outline: tuple[Point, ...] | None
    landmarks: Landmarks | None
    used: bool = False
    left_out: bool = False
    """By a person."""
    result: Result | None = None


@dataclass(frozen=True)
class LeafOutcome:
    """One image of a plant. A repeated or unfamiliar leaf has no error, but is not `used`."""

    path: str
    used: bool = False
    background: Scene | None = None
    outline: tuple[Point, ...] | None = None
    landmarks: Landmarks | None = None
    error: Annotated[Notice | None, _ONLY_IF_SET] = None
    organ: Organ | None = None
    """As the user tagged it."""
    parts: tuple[Part, ...] = ()
    unused_because: Annotated[Notice | None, _ONLY_IF_SET] = None


@dataclass(frozen=True)
class Determination:
    """A person's final answer, with its time in ISO 8601. No `species` means "none of these"."""

    species: str | None
    determined_at: str
    determined_by: Annotated[str | None, _ONLY_IF_SET] = None
    taxon_id: Annotated[str | None, _ONLY_IF_SET] = None
    basis: Annotated[Literal["group", "label"] | None, _ONLY_IF_SET] = None
    """It was named with its whole group, or its label was confirmed with many others."""


@dataclass(frozen=True)
class PlantOutcome:
    """Has a `result` or an `error`. `columns` are the user's own, and `id` is the service's."""

    plant_id: str | None
    leaves: tuple[LeafOutcome, ...]
    result: Result | None = None
    error: Notice | None = None
    name_check: NameCheck | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    id: str | None = None
    determination: Determination | None = None
    margins: Margins | None = field(default=None, compare=False)
    """For cutting it again without its evidence. They are not exported."""
    observation: Observation = NO_OBSERVATION
    label: str | None = field(default=None, compare=False)
    """The name that the plant came with. Without a result, there is no `name_check` to hold it."""
    group: int | None = None
    """Of the plants of its collection that look like one species. 1 is the largest."""
    group_rank: int | None = None
    """1 is the group's typical member, and the last is the most doubtful."""
    group_name: str | None = None
    """Only a suggestion."""
    label_rank: int | None = None
    """1 is the collection's most suspect label."""
    thumbnail: bytes | None = field(default=None, compare=False, repr=False)
    """A JPEG, which only a workbook shows."""
    images_digest: str | None = field(default=None, compare=False, repr=False)
    """Of its files, from which an archive makes an id for a plant that has none."""

    @property
    def paths(self) -> list[str]:
        return [leaf.path for leaf in self.leaves]

    @property
    def has_failures(self) -> bool:
        return self.result is None or any(leaf.error for leaf in self.leaves)

    @property
    def needs_review(self) -> bool:
        found = self.result, self.name_check
        return suffice(reasons_for(*found), label_stands(*found))

    def to_dict(self) -> Json:
        """One line of JSON Lines, with the result's fields among the plant's own."""
        fields = to_json(self, exclude={"margins", "label", "thumbnail", "images_digest"})
        fields |= {name: v for name, v in fields.pop("observation").items() if v is not None}
        head = {"plant_id": fields.pop("plant_id"), "paths": self.paths}
        result, leaves = fields.pop("result") or {}, fields.pop("leaves")
        applicable = {name: value for name, value in fields.items() if value or value == 0}
        return head | result | applicable | {"leaves": leaves}

    @classmethod
    def from_dict(cls, fields: Json) -> "PlantOutcome":
        result = fields if "confidence_set" in fields else None
        return from_json(cls, fields | {"result": result, "observation": fields})
