"""The Python API's verbs. Import them from `leafset`."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from leafset.conclusion import conclude_plant
from leafset.datasets.collection import Leaf
from leafset.datasets.files.folder import Folder
from leafset.datasets.reader import open_collection
from leafset.errors import ImageError, OptionError
from leafset.evaluation.cases import weigh_cases
from leafset.evaluation.metrics import Evaluation, evaluate_cases
from leafset.features.bulk.extraction import extract_many
from leafset.features.bulk.sources import LeafSource
from leafset.marks import Marks
from leafset.model import file as model_file
from leafset.model.model import Model
from leafset.names import Synonyms
from leafset.options import DEFAULT_OPTIONS, Background, Method, RecipeName
from leafset.results import Result
from leafset.workflows.labels import labelled_leaves
from leafset.workflows.weighing import weigh

if TYPE_CHECKING:
    from leafset.workflows.training import Training

PathName = str | os.PathLike[str]
Image = PathName | bytes


def load_model(path: PathName | None = None) -> Model:
    """A model file, or without a path the starter model."""
    return _starter() if path is None else model_file.load_model(Path(path))


def save_model(model: Model, path: PathName) -> None:
    model_file.save_model(model, Path(path))


def identify(
    images: Image | Sequence[Image],
    *,
    model: Model | None = None,
    confidence: float = DEFAULT_OPTIONS.confidence,
    method: Method = "ranked",
    background: Background = "auto",
    marks: Marks | Sequence[Marks | None] | None = None,
    unknown_share: float = DEFAULT_OPTIONS.unknown_share,
    max_error: float = DEFAULT_OPTIONS.max_error,
) -> Result:
    """The confidence set of one plant, from one or several image files or their bytes.

    `marks` are in the order of the images. Raises ImageError if no image is usable.
    """
    options = DEFAULT_OPTIONS.changed(
        confidence=confidence,
        method=method,
        background=background,
        unknown_share=unknown_share,
        max_error=max_error,
    )
    files = [images] if isinstance(images, str | bytes | os.PathLike) else list(images)
    if not files:
        raise OptionError("no_images", "give at least one image")
    marked = [marks] if isinstance(marks, Marks) else list(marks or [None] * len(files))
    if len(marked) != len(files):
        raise OptionError("invalid_marks", "give marks, or None, for each of the images")

    model = model or _starter()
    sources = list(map(_source, range(1, len(files) + 1), files, marked))
    extracted = extract_many(model.spec, sources, background=options.background)
    leaves = [weigh(model, s.name, item) for s, item in zip(sources, extracted, strict=True)]
    outcome = conclude_plant(model, leaves, options)
    if outcome.error:
        raise ImageError(outcome.error.code, outcome.error.message)
    assert outcome.result
    return outcome.result


def train(
    data: PathName,
    *,
    recipe: RecipeName = "default",
    seed: int = 0,
    holdout: float = 0.0,
    max_per_species: int | None = None,
    synonyms: Mapping[str, str] | None = None,
    keep_genera: bool = False,
    description: str = "",
    credit: str = "",
    pictures: bool = True,
) -> "Training":
    """Train on a manifest, a folder or a zip. `synonyms` maps names to accepted names."""
    # Identifying should not pay for loading what only fitting needs.
    from leafset.workflows.plan import TrainingOptions, plan_training
    from leafset.workflows.training import run_training

    options = TrainingOptions(
        recipe=recipe,
        seed=seed,
        holdout=holdout,
        max_per_species=max_per_species,
        synonyms=Synonyms(synonyms),
        keep_genera=keep_genera,
        description=description,
        credit=credit,
        pictures=pictures,
    )
    with open_collection([Path(data)], labelled=True) as collection:
        return run_training(plan_training(collection, options))


def evaluate(
    data: PathName,
    *,
    model: Model | None = None,
    confidence: float = DEFAULT_OPTIONS.confidence,
    method: Method = "ranked",
    per_plant: bool = False,
    synonyms: Mapping[str, str] | None = None,
    unknown_share: float = DEFAULT_OPTIONS.unknown_share,
    max_error: float = DEFAULT_OPTIONS.max_error,
) -> Evaluation:
    """Score a model on the labelled images of a manifest, a folder or a zip."""
    options = DEFAULT_OPTIONS.changed(
        confidence=confidence, method=method, unknown_share=unknown_share, max_error=max_error
    )
    model = model or _starter()
    with open_collection([Path(data)], labelled=True) as collection:
        cases = weigh_cases(model, labelled_leaves(collection, []), synonyms=Synonyms(synonyms))
    return evaluate_cases(model, cases, options, per_plant=per_plant)


@cache
def _starter() -> Model:
    return model_file.load_model()


def _source(number: int, image: Image, marks: Marks | None) -> LeafSource:
    if isinstance(image, bytes):
        return LeafSource(f"image {number}", lambda: image, marks, len(image))
    path = Path(image)
    leaf = Leaf(str(path), Folder(path.parent), path.name)
    return LeafSource(leaf.path, leaf.read, marks, leaf.size)
