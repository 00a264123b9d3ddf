"""The Python API's verbs. Import them from `leafset`."""

import datetime
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from inspect import signature
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leafset.datasets.collection import Leaf
from leafset.datasets.lists.checklists import checklist_of, read_checklist
from leafset.datasets.reader import open_collection
from leafset.errors import ImageError, OptionError
from leafset.evaluation.cases import check_some_are_new
from leafset.evaluation.metrics import Evaluation, evaluate_cases
from leafset.features.bulk.sources import LeafSource
from leafset.files.folder import Folder
from leafset.imaging.exif import read_taken
from leafset.model import file as model_file
from leafset.model.model import Model
from leafset.names.checklist import Checklist
from leafset.names.parsing import Synonyms
from leafset.observations.marks import Marks
from leafset.observations.observation import (
    Observation,
    Organ,
    parse_observation,
    parse_organ,
    with_photos,
)
from leafset.options import DEFAULT_OPTIONS, Background, Method, UnknownShare
from leafset.results.result import Result
from leafset.workflows.choices import TrainingChoices
from leafset.workflows.conclusion import conclude_plant
from leafset.workflows.labels import labelled_leaves
from leafset.workflows.photo_files import taken
from leafset.workflows.weighing import extract_sources, weigh, weigh_cases

if TYPE_CHECKING:
    from leafset.workflows.calibrating import Recalibration
    from leafset.workflows.curation import IdentifiedCollection
    from leafset.workflows.training import Training

PathName = str | os.PathLike[str]
Image = PathName | bytes
Names = PathName | Iterable[str]


def load_model(path: PathName | None = None) -> Model:
    """A model file, `starter` or `starter-careful`. Without a path, the starter model."""
    return _starter() if path is None else model_file.load_model(Path(path))


def save_model(model: Model, path: PathName) -> None:
    model_file.save_model(model, Path(path))


def identify(
    images: Image | Sequence[Image],
    *,
    model: Model | PathName | None = None,
    confidence: float = DEFAULT_OPTIONS.confidence,
    method: Method = "ranked",
    background: Background = "auto",
    marks: Marks | Sequence[Marks | None] | None = None,
    unknown_share: UnknownShare = DEFAULT_OPTIONS.unknown_share,
    max_error: float = DEFAULT_OPTIONS.max_error,
    checklist: Names | None = None,
    organs: str | Sequence[str | None] | None = None,
    latitude: float | None = None,
    longitude: float | None = None,
    date: str | datetime.date | None = None,
    language: str | None = None,
) -> Result:
    """The confidence set of one plant, from one or several image files or their bytes.

    `marks` and `organs` are in the order of the images. `checklist` is a file of names, or the
    names themselves. `language` is that of common names, such as `fr`, or `fr,en` for French or
    else English. Without a place or a date, a photo's own is used. Raises ImageError if no image
    is usable.
    """
    options = DEFAULT_OPTIONS.changed(
        confidence=confidence,
        method=method,
        background=background,
        unknown_share=unknown_share,
        max_error=max_error,
        language=language,
    )
    files = [images] if isinstance(images, str | bytes | os.PathLike) else list(images)
    if not files:
        raise OptionError("no_images", "give at least one image")
    marked = [marks] if isinstance(marks, Marks) else list(marks or [None] * len(files))
    if len(marked) != len(files):
        raise OptionError("invalid_marks", "give marks, or None, for each of the images")
    tags = [organs] * len(files) if organs is None or isinstance(organs, str) else list(organs)
    if len(tags) != len(files):
        raise OptionError("invalid_organ", "give an organ, or None, for each of the images")
    kinds = [parse_organ(tag) for tag in tags]
    day = None if date is None else str(date)
    observation = parse_observation(latitude=latitude, longitude=longitude, date=day)

    model = _loaded(model).within(_checklist(checklist))
    sources = list(map(_source, range(1, len(files) + 1), files, marked, kinds))
    extracted = extract_sources(model.spec, sources, options.background, model=model)
    leaves = list(map(partial(weigh, model), [s.name for s in sources], list(extracted), kinds))
    scenes = (leaf.outcome.background for leaf in leaves)
    observation = with_photos(observation, zip(map(_taken, files), scenes, strict=True))
    outcome = conclude_plant(model, leaves, options, observation=observation)
    if outcome.error:
        raise ImageError(outcome.error.code, outcome.error.message)
    assert outcome.result
    return outcome.result


def identify_collection(
    data: PathName | Sequence[PathName],
    *,
    model: Model | PathName | None = None,
    groups: bool = False,
    sort_into: PathName | None = None,
    thumbnails: bool = False,
    confidence: float = DEFAULT_OPTIONS.confidence,
    method: Method = "ranked",
    background: Background = "auto",
    unknown_share: UnknownShare = DEFAULT_OPTIONS.unknown_share,
    max_error: float = DEFAULT_OPTIONS.max_error,
    checklist: Names | None = None,
    synonyms: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    language: str | None = None,
) -> "IdentifiedCollection":
    """Every plant of some images, folders, zips or manifests. A bad image fails only its plant.

    `columns` maps a field to the manifest's header for it. `sort_into` implies `groups`.
    """
    from leafset.workflows.curation import IdentifiedCollection, curate
    from leafset.workflows.folders import SortedFolders

    options = DEFAULT_OPTIONS.changed(
        confidence=confidence,
        method=method,
        background=background,
        unknown_share=unknown_share,
        max_error=max_error,
        language=language,
    )
    known, paths = Synonyms(synonyms), _paths(data)
    model = _loaded(model).within(_checklist(checklist), known)
    with open_collection(paths, columns=columns or {}) as collection:
        folders = None if sort_into is None else SortedFolders(Path(sort_into), paths)
        outcomes = curate(
            model,
            collection.plants(),
            options,
            synonyms=known,
            groups=groups,
            folders=folders,
            thumbnails=thumbnails,
        )
        identified = IdentifiedCollection(tuple(outcomes), collection.columns, collection.notices)
        if folders:
            folders.copy()
    return identified


def train(
    data: PathName | Sequence[PathName] = (),
    *,
    names: Names | None = None,
    base: Model | PathName | None = None,
    synonyms: Mapping[str, str] | None = None,
    **choices: Any,
) -> "Training":
    """Train on manifests, folders or zips, on a list of `names`, or on both.

    `names` is a file, or the names themselves. `synonyms` maps names to accepted names.
    """
    # Identifying should not pay for loading what only fitting needs.
    from leafset.workflows.plan import TrainingOptions, plan_training
    from leafset.workflows.training import run_training

    loaded = None if base is None else _loaded(base)
    options = TrainingOptions(
        base=loaded, names=_checklist(names), synonyms=Synonyms(synonyms), **choices
    )
    if not (paths := _paths(data)):
        return run_training(plan_training(None, options))
    extending = bool(loaded or options.names)
    with open_collection(paths, labelled=True, extending=extending) as collection:
        return run_training(plan_training(collection, options))


# So that `help` lists the choices.
*_own, _ = signature(train).parameters.values()
train.__signature__ = signature(train).replace(  # type: ignore[attr-defined]
    parameters=[*_own, *signature(TrainingChoices).parameters.values()]
)


def calibrate(
    model: Model | PathName,
    data: PathName | Sequence[PathName],
    *,
    confidence: float = DEFAULT_OPTIONS.confidence,
    method: Method = "ranked",
    background: Background = "auto",
    unknown_share: UnknownShare = DEFAULT_OPTIONS.unknown_share,
    max_error: float = DEFAULT_OPTIONS.max_error,
    synonyms: Mapping[str, str] | None = None,
    trust_ids: bool = False,
) -> "Recalibration":
    """Fit a model's guarantees on checked plants. Raises DatasetError if they are too few.

    The new model serves every level and error rate. Those that are given are reported on.
    """
    from leafset.workflows.calibrating import calibrate_on_collection

    options = DEFAULT_OPTIONS.changed(
        confidence=confidence,
        method=method,
        background=background,
        unknown_share=unknown_share,
        max_error=max_error,
    )
    loaded, paths = _loaded(model), _paths(data)
    with open_collection(paths, labelled=True, extending=True) as collection:
        return calibrate_on_collection(
            loaded, collection, paths, options, synonyms=Synonyms(synonyms), trust_ids=trust_ids
        )


def evaluate(
    data: PathName,
    *,
    model: Model | PathName | None = None,
    confidence: float = DEFAULT_OPTIONS.confidence,
    method: Method = "ranked",
    per_plant: bool = False,
    synonyms: Mapping[str, str] | None = None,
    unknown_share: UnknownShare = DEFAULT_OPTIONS.unknown_share,
    max_error: float = DEFAULT_OPTIONS.max_error,
    checklist: Names | None = None,
) -> Evaluation:
    """Score a model on the labelled images of a manifest, a folder or a zip."""
    known = Synonyms(synonyms)
    options = DEFAULT_OPTIONS.changed(
        confidence=confidence, method=method, unknown_share=unknown_share, max_error=max_error
    )
    model = _loaded(model).within(_checklist(checklist), known)
    with open_collection([Path(data)], labelled=True) as collection:
        cases = weigh_cases(model, labelled_leaves(collection, []), synonyms=known)
    check_some_are_new(cases)
    return evaluate_cases(model, cases, options, per_plant=per_plant)


@cache
def _starter() -> Model:
    return model_file.load_model()


def _loaded(model: Model | PathName | None) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def _paths(data: PathName | Sequence[PathName]) -> list[Path]:
    return [Path(data)] if isinstance(data, str | os.PathLike) else list(map(Path, data))


def _checklist(names: Names | None) -> Checklist | None:
    if isinstance(names, str | os.PathLike):
        return read_checklist(Path(names))
    return None if names is None else checklist_of(names)


def _source(number: int, image: Image, marks: Marks | None, organ: Organ | None) -> LeafSource:
    if isinstance(image, bytes):
        return LeafSource(f"image {number}", lambda: image, marks, len(image), organ)
    leaf = _leaf_at(Path(image))
    return LeafSource(leaf.path, leaf.read, marks, leaf.size, organ)


def _taken(image: Image) -> Observation:
    return read_taken(BytesIO(image)) if isinstance(image, bytes) else taken(_leaf_at(Path(image)))


def _leaf_at(path: Path) -> Leaf:
    return Leaf(str(path), Folder(path.parent), path.name)
