"""Leaves and plants as the user gave them, before any image is opened."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, cast

from leafset.datasets.manifests.rows import NO_ROW, ManifestRow
from leafset.errors import ImageError, OptionError
from leafset.files.entries import Files, Readable
from leafset.files.limits import over_limit
from leafset.observations.marks import Marks
from leafset.observations.observation import NO_OBSERVATION, Observation, Organ, combined
from leafset.results.result import Notice
from leafset.wording import counted, listed

LIST_SEPARATOR = " | "


@dataclass(frozen=True, slots=True)
class Leaf:
    """One input: an image, a manifest row, or both. With a `problem` it cannot be read."""

    path: str
    files: Readable
    entry: str | None = None
    plant_id: str | None = None
    species: str | None = None
    marks: Marks | None = None
    problem: ImageError | None = None
    manifest_row: ManifestRow = NO_ROW
    observation: Observation = NO_OBSERVATION
    organ: Organ | None = None

    @property
    def row(self) -> int | None:
        return self.manifest_row.number

    @property
    def size(self) -> int:
        return 0 if self.entry is None else self.files.size(self.entry)

    def field(self, name: str) -> str | None:
        return self.manifest_row.field(name)

    def read(self) -> bytes:
        """Raises ImageError, with a message that does not name the file."""
        return self.files.read(self._readable_entry())

    def open(self) -> AbstractContextManager[IO[bytes]]:
        """For a file in a folder or a zip. Raises as `read` does."""
        return cast(Files, self.files).open(self._readable_entry())

    def _readable_entry(self) -> str:
        if self.problem or self.entry is None:
            raise self.problem or ImageError("missing_file", "there is no such file")
        self.check_size()
        return self.entry

    def check_size(self) -> None:
        if (size := self.size) > (limit := self.files.limits.max_image_bytes):
            raise ImageError("image_too_large", f"the file is {over_limit(size, limit)}")


@dataclass(frozen=True, slots=True)
class Plant:
    plant_id: str | None
    leaves: tuple[Leaf, ...]

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(leaf.species for leaf in self.leaves if leaf.species))

    @property
    def species(self) -> str | None:
        """The name that the plant already has: the first, should its rows disagree."""
        return next(iter(self.labels), None)

    @property
    def observation(self) -> Observation:
        return combined(leaf.observation for leaf in self.leaves)

    @property
    def columns(self) -> dict[str, str]:
        """The manifest's other columns. Values that differ between rows are listed."""
        values: dict[str, dict[str, None]] = {}
        for leaf in self.leaves:
            for name, value in leaf.manifest_row.columns.items():
                values.setdefault(name, {})[value] = None
        return {name: LIST_SEPARATOR.join(filter(None, seen)) for name, seen in values.items()}


@dataclass(frozen=True)
class Collection:
    leaves: tuple[Leaf, ...]
    columns: tuple[str, ...] = ()
    """The headers of the columns that pass through to exports."""
    notices: tuple[Notice, ...] = ()
    found_manifests: tuple[Path, ...] = ()
    """Those that lay in its folders, which no output may replace."""
    field_headers: Mapping[str, str] = field(default_factory=dict)
    """Which column was read as which field."""

    def plants(self) -> list[Plant]:
        """Every leaf is in exactly one plant. Plants are in the order of their first leaves."""
        # Two manifests may use one id for different plants.
        groups: dict[tuple[Readable, str | int], list[Leaf]] = {}
        for position, leaf in enumerate(self.leaves):
            groups.setdefault((leaf.files, leaf.plant_id or position), []).append(leaf)
        return [Plant(leaves[0].plant_id, tuple(leaves)) for leaves in groups.values()]

    def with_marks(self, marks: Sequence[Marks]) -> "Collection":
        """`marks` are in the order of the leaves."""
        if len(marks) != len(self.leaves):
            raise OptionError(
                "invalid_marks",
                f"--marks was given {counted(len(marks), 'time')} for "
                f"{counted(len(self.leaves), 'image')}; give it once for each, or use a manifest",
            )
        marked = zip(self.leaves, marks, strict=True)
        return replace(self, leaves=tuple(replace(leaf, marks=own) for leaf, own in marked))

    def with_organs(self, tags: Sequence[Organ | None]) -> "Collection":
        """One tag for all the untagged images, or one for each image in order."""
        if len(tags) < 2:
            return self.with_defaults(tags[0]) if tags else self
        if len(tags) != len(self.leaves):
            raise OptionError(
                "invalid_organ",
                f"{len(tags)} organs were given for {counted(len(self.leaves), 'image')}; "
                "give one for all, one for each, or a manifest with an organ column",
            )
        tagged = zip(self.leaves, tags, strict=True)
        return replace(self, leaves=tuple(replace(x, organ=tag or x.organ) for x, tag in tagged))

    def with_defaults(
        self, organ: Organ | None = None, observation: Observation = NO_OBSERVATION
    ) -> "Collection":
        """Fills each row's gaps from its plant's other rows, and then with these values."""
        changed: dict[int, Leaf] = {}
        for plant in self.plants():
            shared = combined([plant.observation, observation])
            for leaf in plant.leaves:
                seen, shows = combined([leaf.observation, shared]), leaf.organ or organ
                if (seen, shows) != (leaf.observation, leaf.organ):
                    changed[id(leaf)] = replace(leaf, observation=seen, organ=shows)
        return replace(self, leaves=tuple(changed.get(id(leaf), leaf) for leaf in self.leaves))

    def as_one_plant(self) -> Plant:
        ids = sorted({leaf.plant_id for leaf in self.leaves if leaf.plant_id})
        if len(ids) > 1:
            raise OptionError(
                "several_plants",
                f"--same-plant was given, but the manifest names several plants: {listed(ids)}",
            )
        return Plant(next(iter(ids), None), self.leaves)
