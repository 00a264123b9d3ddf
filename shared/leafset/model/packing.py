"""A model as named arrays, and back, with every shape and range checked."""

from dataclasses import fields
from functools import partial
from itertools import takewhile
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from leafset.errors import ModelError
from leafset.features.leaf import Framing
from leafset.features.spec import SPECS, ExtractorSpec
from leafset.legacy.specs import FIRST_DEFAULT
from leafset.model.calibration import LEAF_GROUPS, Calibration, HeldOutScores
from leafset.model.classifier import CUES, FAMILIARITY_MEASURES, Classifier
from leafset.model.hierarchy import Hierarchy
from leafset.model.model import Model
from leafset.model.network import GaussianNetwork
from leafset.model.novelty import LEAF_SIGNS, PLANT_SIGNS, NoveltyDetector
from leafset.model.open_set import HeldOutGroup, OpenSet, Queries
from leafset.model.recipes import DefaultRecipe, PaperRecipe, Recipe
from leafset.model.scorer import Contrast, Embedding, FrameGuess, NodeScorer
from leafset.model.species import Species
from leafset.options import METHODS

FORMAT_VERSION = 3
"""A model is written in the lowest format that holds it, so an older one keeps its id."""

Tensors = dict[str, NDArray[Any]]


class _Manifest(BaseModel):
    format: int
    extractor: ExtractorSpec
    species: Annotated[tuple[Species, ...], Field(min_length=2)]
    description: str
    credit: str
    calibrated_by_plant: bool
    highest_level: float | None
    leaf_correlation: Annotated[float, Field(ge=0, le=1)]
    untried_framings: tuple[Framing, ...]
    marks_tried: bool


def pack(model: Model) -> Tensors:
    classifier, calibration = model.classifier, model.calibration
    manifest = _Manifest(
        format=3 if model.open_set else 2 if classifier.contrast else 1,
        extractor=model.spec,
        species=model.species,
        description=model.description,
        credit=model.credit,
        calibrated_by_plant=calibration.by_plant,
        highest_level=calibration.highest_level,
        leaf_correlation=calibration.leaf_correlation,
        untried_framings=calibration.untried,
        marks_tried=calibration.marks_tried,
    )
    arrays: dict[str, NDArray[Any] | None] = {
        "manifest": np.frombuffer(manifest.model_dump_json().encode(), "u1"),
        "embedding.centres": classifier.embedding.centres,
        "embedding.axes": classifier.embedding.axes,
        "hierarchy.merges": classifier.hierarchy.merges,
        "hierarchy.heights": classifier.hierarchy.heights,
        "scorer.weights": classifier.scorer.weights,
        "scorer.biases": classifier.scorer.biases,
        "network.means": classifier.network.means,
        "network.deviations": classifier.network.deviations,
        "network.correlations": classifier.network.correlations,
        "centroids": classifier.centroids,
        "seen": classifier.seen,
        "blend": model.recipe.blend if isinstance(model.recipe, DefaultRecipe) else None,
        "familiar_above": model.familiar_above,
    }
    if any(calibration.threshold_offsets):
        arrays["strictness"] = np.array(calibration.threshold_offsets, np.float64)
    if guess := classifier.embedding.guess:
        arrays["guess.reduce"], arrays["guess.expand"] = guess.reduce, guess.expand
    if classifier.contrast:
        arrays["contrast.stretch"] = classifier.contrast.stretch
        arrays["contrast.means"] = classifier.contrast.means
    for (method, group), held_out in calibration.scores.items():
        arrays[f"surprises.{method}.{group}"] = np.stack([held_out.values, held_out.weights])
    if model.open_set:
        arrays |= _pack_open_set(model.open_set)
    for index, species in enumerate(model.species):
        for number, picture in enumerate(model.pictures.get(species.name, ())):
            arrays[f"picture.{index}.{number}"] = np.frombuffer(picture, "u1")
    return {
        name: np.ascontiguousarray(array) for name, array in arrays.items() if array is not None
    }


def _pack_open_set(open_set: OpenSet) -> Tensors:
    arrays = {"novelty.1": open_set.detector.leaf_weights}
    for number, group in open_set.groups.items():
        if number > 1:
            arrays[f"novelty.{number}"] = open_set.detector.plant_weights[number]
        arrays[f"unknown.{number}.species"] = np.array([group.unknown_species], np.float32)
        for method in METHODS:
            arrays[f"known.{number}.{method}"] = group.scores[method]
        for kind, queries in (("known", group.known), ("unknown", group.unknown)):
            for name, values in vars(queries).items():
                arrays[f"{kind}.{number}.{name}"] = values
    return arrays


def unpack(tensors: Tensors) -> Model:
    """Raises ValueError or KeyError unless the arrays make a model that can answer."""
    manifest = _Manifest.model_validate_json(tensors["manifest"].tobytes())
    if manifest.extractor not in (*SPECS.values(), FIRST_DEFAULT):
        raise ModelError(
            "unknown_extractor",
            "this model was trained on features that this release does not compute; "
            "upgrade Leafset, or train it again",
        )
    names = [species.name for species in manifest.species]
    _require(len(set(names)) == len(names) and all(name.strip() for name in names))
    return Model(
        spec=manifest.extractor,
        species=manifest.species,
        classifier=_classifier(tensors, len(names), manifest.extractor),
        recipe=_recipe(tensors, manifest),
        familiar_above=_array(tensors, "familiar_above", len(Framing), len(FAMILIARITY_MEASURES)),
        open_set=_open_set(tensors) if manifest.format >= 3 else None,
        description=manifest.description,
        credit=manifest.credit,
        pictures=_pictures(tensors, names),
    )


def _recipe(tensors: Tensors, manifest: _Manifest) -> Recipe:
    calibration = _calibration(tensors, manifest)
    if manifest.extractor.recipe == "paper":
        return PaperRecipe(calibration)
    cues = len(CUES) - ("contrast.means" not in tensors)
    return DefaultRecipe(calibration, _array(tensors, "blend", len(Framing), cues))


def _classifier(tensors: Tensors, species: int, spec: ExtractorSpec) -> Classifier:
    nodes, dimensions = 2 * species - 2, spec.dimensions
    merges = _array(tensors, "hierarchy.merges", species - 1, 2, kind="i")
    _require(np.array_equal(np.sort(merges, axis=None), np.arange(nodes)))
    _require(np.all(merges.max(axis=1) < np.arange(species, nodes + 1)))
    hierarchy = Hierarchy(merges, _array(tensors, "hierarchy.heights", species - 1))

    embedding = _embedding(tensors, dimensions, spec.encoder_dimensions)
    embedded = dimensions if embedding.axes is None else embedding.axes.shape[1]
    contrast = None
    if "contrast.means" in tensors:
        stretch = _array(tensors, "contrast.stretch", embedded)
        contrast = Contrast(stretch, _array(tensors, "contrast.means", species, embedded))

    deviations = _array(tensors, "network.deviations", None, nodes)
    correlations = _array(tensors, "network.correlations", len(deviations), nodes)
    _require(len(deviations) in (1, species))
    _require(np.all(deviations > 0) and np.all(np.abs(correlations) < 1))
    means = _array(tensors, "network.means", species, nodes)
    return Classifier(
        embedding=embedding,
        hierarchy=hierarchy,
        scorer=NodeScorer(
            _array(tensors, "scorer.weights", embedded, nodes),
            _array(tensors, "scorer.biases", nodes),
        ),
        network=GaussianNetwork(hierarchy.scored_parents, means, deviations, correlations),
        centroids=_array(tensors, "centroids", species, dimensions),
        seen=_array(tensors, "seen", 2, species, kind="b"),
        contrast=contrast,
    )


def _embedding(tensors: Tensors, dimensions: int, encoded: int | None) -> Embedding:
    centres = tensors["embedding.centres"]
    _require(centres.shape == (len(Framing), dimensions) and centres.dtype.kind == "f")
    # The frames are unknown to a model that was trained on cluttered photos alone.
    frames_unknown = np.isnan(centres[:, encoded:]).all()
    _require(np.isfinite(centres[:, : encoded if frames_unknown else None]).all())
    axes = guess = None
    if "embedding.axes" in tensors:
        axes = _array(tensors, "embedding.axes", dimensions, None)
    if "guess.reduce" in tensors:
        reduce = _array(tensors, "guess.reduce", encoded, None)
        frames = dimensions - len(reduce)
        guess = FrameGuess(reduce, _array(tensors, "guess.expand", reduce.shape[1], frames))
    return Embedding(centres, encoded, axes, guess)


def _calibration(tensors: Tensors, manifest: _Manifest) -> Calibration:
    scores = {}
    for method in METHODS:
        for group in LEAF_GROUPS:
            if (name := f"surprises.{method}.{group}") in tensors:
                values, weights = _array(tensors, name, 2, None)
                _require(np.all(np.diff(values) >= 0) and np.all(values >= -1))
                _require(np.all((weights > 0) & (weights < 2)))
                scores[method, group] = HeldOutScores(values, weights)
    offsets = _array(tensors, "strictness", 2) if "strictness" in tensors else np.zeros(2)
    _require(np.all(offsets >= 0))
    return Calibration(
        scores,
        manifest.calibrated_by_plant,
        manifest.leaf_correlation,
        manifest.untried_framings,
        manifest.marks_tried,
        (float(offsets[0]), float(offsets[1])),
    )


def _open_set(tensors: Tensors) -> OpenSet:
    read = partial(_array, tensors)

    def queries(prefix: str) -> Queries:
        weights = read(f"{prefix}.weights", None)
        _require(weights.sum() >= 0.5 and np.all(weights > 0))
        return Queries(*(read(f"{prefix}.{each.name}", len(weights)) for each in fields(Queries)))

    groups = {}
    for number in takewhile(lambda number: f"novelty.{number}" in tensors, LEAF_GROUPS):
        known = queries(f"known.{number}")
        scores = {each: read(f"known.{number}.{each}", len(known.weights)) for each in METHODS}
        (species,) = read(f"unknown.{number}.species", 1)
        _require(species >= 1)
        groups[number] = HeldOutGroup(known, scores, queries(f"unknown.{number}"), int(species))
    plant_weights = {n: read(f"novelty.{n}", len(PLANT_SIGNS)) for n in groups if n > 1}
    _require("contrast.means" in tensors)
    return OpenSet(NoveltyDetector(read("novelty.1", 2, len(LEAF_SIGNS)), plant_weights), groups)


def _pictures(tensors: Tensors, names: list[str]) -> dict[str, tuple[bytes, ...]]:
    pictures: dict[str, tuple[bytes, ...]] = {}
    for index, name in enumerate(names):
        while (key := f"picture.{index}.{len(pictures.get(name, ()))}") in tensors:
            pictures[name] = (*pictures.get(name, ()), tensors[key].tobytes())
    return pictures


def _array(tensors: Tensors, name: str, *shape: int | None, kind: str = "f") -> NDArray[Any]:
    array = tensors[name]
    _require(all(size in (None, actual) for size, actual in zip(shape, array.shape, strict=True)))
    _require(array.dtype.kind == kind and np.all(np.isfinite(array)))
    return array


def _require(condition: bool | np.bool_) -> None:
    if not condition:
        raise ValueError("inconsistent model")
