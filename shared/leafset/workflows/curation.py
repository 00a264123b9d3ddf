"""A whole collection's outcomes, with what a curator may ask for: groups, folders and pictures."""

import pickle
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from leafset.datasets.collection import Plant
from leafset.errors import ImageError, OptionError
from leafset.exports.formats import SUFFIXES, export
from leafset.files.outputs import write_output
from leafset.imaging.decode import decode_image, thumbnail
from leafset.likeness.sorting import Names, sort_plants
from leafset.likeness.vectors import likeness_dimensions, plant_vector
from leafset.model.model import Model
from leafset.names.parsing import Synonyms
from leafset.names.resolver import resolver_for
from leafset.options import Options
from leafset.results.outcome import PlantOutcome
from leafset.results.result import Notice
from leafset.workflows.folders import SortedFolders
from leafset.workflows.identification import Identified, identify_plants
from leafset.workflows.photo_files import images_digest
from leafset.workflows.progress import Progress, quietly

_THUMBNAIL_SIDE = 128


@dataclass(frozen=True, repr=False)
class IdentifiedCollection:
    plants: tuple[PlantOutcome, ...]
    """In the order of the input."""
    columns: tuple[str, ...] = ()
    """The manifest's own headers."""
    notices: tuple[Notice, ...] = ()
    """About how the files were read."""

    @cached_property
    def groups(self) -> dict[int, list[PlantOutcome]]:
        """By number, each from its typical member to its most doubtful."""
        groups: dict[int, list[PlantOutcome]] = {}
        for plant in sorted(self.plants, key=lambda x: (x.group or 0, x.group_rank or 0)):
            if plant.group:
                groups.setdefault(plant.group, []).append(plant)
        return groups

    @property
    def suspects(self) -> list[PlantOutcome]:
        """The labelled plants that need review, likeliest mislabels first."""
        ranked = (plant for plant in self.plants if plant.label_rank and plant.needs_review)
        return sorted(ranked, key=lambda plant: plant.label_rank or 0)

    def save(self, path: str | PathLike[str]) -> None:
        """As .xlsx, .csv or .jsonl. A file that someone has worked in is not overwritten."""
        suffix = Path(path).suffix.lower()
        format = next((name for name, own in SUFFIXES.items() if own == suffix), None)
        if format is None or format == "dwca":
            raise OptionError("invalid_format", f"{path} must end in .xlsx, .csv or .jsonl")
        write_output(Path(path), b"".join(export(format, self.plants, self.columns)))


def curate(
    model: Model,
    plants: Sequence[Plant],
    options: Options,
    *,
    synonyms: Synonyms | None = None,
    groups: bool = False,
    folders: SortedFolders | None = None,
    thumbnails: bool = False,
    digests: bool = False,
    progress: Progress = quietly,
) -> Iterator[PlantOutcome]:
    """One outcome per plant, in order. With groups, none comes until every plant is read.

    `folders`, which need groups too, are told of each plant. Their `copy` is left to the caller,
    so that a full disk does not cost the results. `digests`, which read the files again, are for an
    archive's made-up ids.
    """
    found = identify_plants(model, plants, options, synonyms=synonyms, progress=progress)
    if groups or folders:
        outcomes = _grouped(model, found, len(plants), synonyms, progress)
    else:
        outcomes = ((each.position, each.outcome) for each in found)
    for at, outcome in outcomes:
        if folders:
            folders.add(plants[at].leaves, outcome)
        if digests:
            outcome = replace(outcome, images_digest=images_digest(plants[at]))
        yield _with_thumbnail(plants[at], outcome) if thumbnails else outcome


def _grouped(
    model: Model,
    found: Iterator[Identified],
    count: int,
    synonyms: Synonyms | None,
    progress: Progress,
) -> Iterator[tuple[int, PlantOutcome]]:
    """The outcomes wait on disk, as their outlines would fill the memory."""
    vectors = np.empty((count, likeness_dimensions(model.spec)), np.float16)
    names: list[Names] = []
    read, interrupt = 0, None
    with tempfile.TemporaryFile() as spool:
        try:
            for each in found:
                if each.outcome.result:
                    vectors[len(names)] = plant_vector(model.spec, each.features)
                    names.append(Names.of(each.outcome))
                spool.write(pickle.dumps((each.position, each.outcome)))
                read += 1
        except KeyboardInterrupt as error:
            # What was read is still grouped.
            interrupt = error
        progress("Grouping plants", 0, 1)
        sorting = sort_plants(vectors[: len(names)], names, resolver_for(model.species, synonyms))
        progress("Grouping plants", 1, 1)
        placings = iter(sorting.placings)
        spool.seek(0)
        for _ in range(read):
            at, outcome = pickle.load(spool)
            if outcome.result:
                placing = next(placings)
                outcome = placing.applied(outcome, sorting.groups[placing.group - 1].suggestion)
            yield at, outcome
    if interrupt:
        raise interrupt


def _with_thumbnail(plant: Plant, outcome: PlantOutcome) -> PlantOutcome:
    """Of its first image that counted."""
    used = (leaf for leaf, own in zip(plant.leaves, outcome.leaves, strict=True) if own.used)
    try:
        image = decode_image(next(used, plant.leaves[0]).read())
    except ImageError:
        return outcome
    return replace(outcome, thumbnail=thumbnail(image, _THUMBNAIL_SIDE))
