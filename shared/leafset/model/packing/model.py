"""The manifest and the known species' calibration, with all the other parts, as named arrays."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from leafset.calibration.table import LEAF_GROUPS, Calibration, HeldOutScores
from leafset.errors import ModelError
from leafset.features.leaf import Framing
from leafset.features.spec import ExtractorSpec, is_current
from leafset.legacy.specs import FIRST_DEFAULT
from leafset.model.model import Model
from leafset.model.packing.classifier import (
    pack_classifier,
    pack_second_look,
    unpack_classifier,
    unpack_second_look,
)
from leafset.model.packing.extras import Extras, has_extras, pack_extras, read_extras, with_extras
from leafset.model.packing.open_set import pack_open_set, unpack_open_set
from leafset.model.packing.tensors import Tensors, checked, require
from leafset.model.recipes import DefaultRecipe, PaperRecipe, Recipe
from leafset.names.species import Species
from leafset.options import METHODS
from leafset.scoring.classifier import CUES, FAMILIARITY_MEASURES

FORMAT_VERSION = 3
"""A model is written in the lowest format that holds it, so an older one keeps its id."""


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
        format=3 if model.open_set or has_extras(model) else 2 if classifier.contrast else 1,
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
        **pack_classifier(model.classifier),
        "blend": model.recipe.blend if isinstance(model.recipe, DefaultRecipe) else None,
        "familiar_above": model.familiar_above,
    }
    if any(calibration.threshold_offsets):
        arrays["strictness"] = np.array(calibration.threshold_offsets, np.float64)
    if model.second_look:
        arrays |= pack_second_look(model.second_look)
    for (method, group), held_out in calibration.scores.items():
        arrays[f"surprises.{method}.{group}"] = np.stack([held_out.values, held_out.weights])
    if model.open_set:
        arrays |= pack_open_set(model.open_set)
    if has_extras(model):
        arrays |= pack_extras(model)
    for index, species in enumerate(model.species):
        for number, picture in enumerate(model.pictures.get(species.name, ())):
            arrays[f"picture.{index}.{number}"] = np.frombuffer(picture, "u1")
    return {
        name: np.ascontiguousarray(array) for name, array in arrays.items() if array is not None
    }


def unpack(tensors: Tensors) -> Model:
    """Raises ValueError or KeyError unless the arrays make a model that can answer."""
    manifest = _Manifest.model_validate_json(tensors["manifest"].tobytes())
    if not is_current(manifest.extractor) and manifest.extractor != FIRST_DEFAULT:
        raise ModelError(
            "unknown_extractor",
            "this model was trained on features that this release does not compute; "
            "upgrade Leafset, or train it again",
        )
    names = [species.name for species in manifest.species]
    require(len(set(names)) == len(names) and all(name.strip() for name in names))
    extras, spec = read_extras(tensors), manifest.extractor
    model = Model(
        spec=spec,
        species=manifest.species,
        classifier=unpack_classifier(tensors, len(names), spec.dimensions, spec.encoder_dimensions),
        recipe=_recipe(tensors, manifest, extras),
        familiar_above=checked(tensors, "familiar_above", len(Framing), len(FAMILIARITY_MEASURES)),
        open_set=unpack_open_set(tensors, len(names)) if "novelty.1" in tensors else None,
        second_look=unpack_second_look(tensors, len(names), spec) if spec.second_encoder else None,
        description=manifest.description,
        credit=manifest.credit,
        pictures=_pictures(tensors, names),
    )
    return with_extras(model, extras, tensors) if extras else model


def _recipe(tensors: Tensors, manifest: _Manifest, extras: Extras | None) -> Recipe:
    calibration = _calibration(tensors, manifest)
    if extras:
        calibration = replace(
            calibration, crowds_tried=extras.crowds_tried, untraced_species=extras.untraced_species
        )
    if manifest.extractor.recipe == "paper":
        return PaperRecipe(calibration)
    cues = len(CUES) - ("contrast.means" not in tensors)
    return DefaultRecipe(calibration, checked(tensors, "blend", len(Framing), cues))


def _calibration(tensors: Tensors, manifest: _Manifest) -> Calibration:
    scores = {}
    for method in METHODS:
        for group in LEAF_GROUPS:
            if (name := f"surprises.{method}.{group}") in tensors:
                values, weights = checked(tensors, name, 2, None)
                require(np.all(np.diff(values) >= 0) and np.all(values >= -1))
                require(np.all((weights > 0) & (weights < 2)))
                scores[method, group] = HeldOutScores(values, weights)
    offsets = checked(tensors, "strictness", 2) if "strictness" in tensors else np.zeros(2)
    require(np.all(offsets >= 0))
    return Calibration(
        scores,
        manifest.calibrated_by_plant,
        manifest.leaf_correlation,
        manifest.untried_framings,
        manifest.marks_tried,
        (float(offsets[0]), float(offsets[1])),
    )


def _pictures(tensors: Tensors, names: list[str]) -> dict[str, tuple[bytes, ...]]:
    pictures: dict[str, tuple[bytes, ...]] = {}
    for index, name in enumerate(names):
        while (key := f"picture.{index}.{len(pictures.get(name, ()))}") in tensors:
            pictures[name] = (*pictures.get(name, ()), tensors[key].tobytes())
    return pictures
