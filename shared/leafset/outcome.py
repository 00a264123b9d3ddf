"""What became of one plant: its set or the reason that it has none."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from leafset.marks import Landmarks, Point
from leafset.name_check import NameCheck
from leafset.options import Scene
from leafset.results import Notice, Result


@dataclass(frozen=True)
class LeafOutcome:
    """One image of a plant. A repeated or unfamiliar leaf has no error, but is not `used`."""

    path: str
    used: bool = False
    error: Notice | None = None
    background: Scene | None = None
    outline: tuple[Point, ...] | None = None
    landmarks: Landmarks | None = None

    def to_dict(self) -> dict[str, Any]:
        found = self.landmarks
        fields = {
            "path": self.path,
            "used": self.used,
            "background": self.background,
            "outline": self.outline and [list(point) for point in self.outline],
            "landmarks": found
            and {"base": list(found.base), "apex": list(found.apex), "source": found.source},
        }
        return fields | ({"error": asdict(self.error)} if self.error else {})

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "LeafOutcome":
        outline, found = fields["outline"], fields["landmarks"]
        return cls(
            path=fields["path"],
            used=fields["used"],
            error=Notice(**fields["error"]) if "error" in fields else None,
            background=fields["background"],
            outline=outline and tuple((x, y) for x, y in outline),
            landmarks=found
            and Landmarks(tuple(found["base"]), tuple(found["apex"]), found["source"]),
        )


@dataclass(frozen=True)
class Determination:
    """A person's final answer, with its time in ISO 8601. No `species` means "none of these"."""

    species: str | None
    determined_at: str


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

    @property
    def paths(self) -> list[str]:
        return [leaf.path for leaf in self.leaves]

    @property
    def has_failures(self) -> bool:
        return self.result is None or any(leaf.error for leaf in self.leaves)

    @property
    def needs_review(self) -> bool:
        """It failed, is unfamiliar, has several species, or disagrees with its label."""
        return (
            self.result is None
            or self.result.unfamiliar
            or len(self.result.confidence_set) > 1
            or (self.name_check is not None and self.name_check.status != "in_set")
        )

    def to_dict(self) -> dict[str, Any]:
        """One line of JSON Lines. What does not apply is left out."""
        optional = {
            "error": self.error and asdict(self.error),
            "name_check": self.name_check and asdict(self.name_check),
            "columns": dict(self.columns),
            "id": self.id,
            "determination": self.determination and asdict(self.determination),
        }
        return {
            "plant_id": self.plant_id,
            "paths": self.paths,
            **(self.result.to_dict() if self.result else {}),
            **{name: value for name, value in optional.items() if value},
            "leaves": [leaf.to_dict() for leaf in self.leaves],
        }

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "PlantOutcome":
        determination = fields.get("determination")
        return cls(
            plant_id=fields["plant_id"],
            leaves=tuple(map(LeafOutcome.from_dict, fields["leaves"])),
            result=Result.from_dict(fields) if "confidence_set" in fields else None,
            error=Notice(**fields["error"]) if "error" in fields else None,
            name_check=NameCheck(**fields["name_check"]) if "name_check" in fields else None,
            columns=fields.get("columns", {}),
            id=fields.get("id"),
            determination=Determination(**determination) if determination else None,
        )
