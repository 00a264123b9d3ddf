"""What format 3 adds besides unknown species: organs, places, sources and the carried sample."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from leafset.features.leaf import Framing
from leafset.model.carried import LEAF_NOTE, UNTAGGED, CarriedSample
from leafset.model.model import Model
from leafset.model.packing.tensors import Tensors, checked, require, within
from leafset.model.places import CELLS, NO_CELL, Places, Sightings
from leafset.model.sources import Source
from leafset.observations.observation import ORGANS, Organ
from leafset.scoring.organs import LEAVES_ONLY, Organs, SeenOrgan

_Weight = Annotated[float, Field(ge=0, le=10)]


class Extras(BaseModel):
    organs: dict[Organ, SeenOrgan] | None
    """None for a model that an earlier release fitted."""
    untagged_photos: bool
    crowds_tried: bool
    untraced_species: tuple[int, ...]
    place_and_date_weights: tuple[_Weight, _Weight] | None
    sources: tuple[Source, ...]
    picture_credits: Mapping[str, tuple[Source | None, ...]]
    settings: int | None


def has_extras(model: Model) -> bool:
    return model.organs is not LEAVES_ONLY or bool(model.sources or model.picture_credits)


def pack_extras(model: Model) -> Tensors:
    organs, places, sample = model.organs, model.places, model.sample
    extras = Extras(
        organs=None if organs is LEAVES_ONLY else dict(organs.seen),
        untagged_photos=organs.untagged_photos,
        crowds_tried=model.calibration.crowds_tried,
        untraced_species=model.calibration.untraced_species,
        place_and_date_weights=(places.place_weight, places.date_weight) if places else None,
        sources=model.sources,
        picture_credits=model.picture_credits,
        settings=sample.settings if sample else None,
    )
    arrays: Tensors = {"extras": np.frombuffer(extras.model_dump_json().encode(), "u1")}
    if organs.means is not None:
        arrays["organs.means"] = organs.means
    if places:
        for name, seen in (("places.cells", places.cells), ("places.months", places.months)):
            arrays[name] = np.stack([seen.species, seen.bins, seen.plants], dtype=np.int32)
    if sample:
        arrays["sample.notes"] = np.frombuffer(sample.notes.tobytes(), "u1")
        arrays["sample.grid"] = sample.grid
        arrays["sample.codes"] = np.frombuffer(sample.codes, "u1")
        arrays["sample.fitted_on"] = sample.fitted_on
    return arrays


def read_extras(tensors: Tensors) -> Extras | None:
    return Extras.model_validate_json(tensors["extras"].tobytes()) if "extras" in tensors else None


def with_extras(model: Model, extras: Extras, tensors: Tensors) -> Model:
    species, places = len(model.species), None
    if extras.place_and_date_weights:
        cells = _sightings(tensors, "places.cells", species, range(CELLS))
        months = _sightings(tensors, "places.months", species, range(1, 13))
        places = Places(cells, months, *extras.place_and_date_weights)
    return replace(
        model,
        picture_credits=extras.picture_credits,
        sources=extras.sources,
        organs=_organs(tensors, extras, model),
        places=places,
        sample=_sample(tensors, extras, model) if "sample.notes" in tensors else None,
    )


def _organs(tensors: Tensors, extras: Extras, model: Model) -> Organs:
    if extras.organs is None:
        return LEAVES_ONLY
    require(all(0 < organ.weight < 10 for organ in extras.organs.values()))
    means = None
    if "organs.means" in tensors:
        width = model.spec.encoder_dimensions or model.spec.dimensions
        means = checked(tensors, "organs.means", len(extras.organs), None)
        require(len(means) > 1 and means.shape[1] <= width)
    return Organs(extras.organs, extras.untagged_photos, means)


def _sightings(tensors: Tensors, name: str, species_count: int, allowed: range) -> Sightings:
    species, bins, plants = checked(tensors, name, 3, None, kind="i")
    require(within(species, range(species_count)) and within(bins, allowed))
    require(np.all(plants > 0))
    return Sightings(species, bins, plants, species_count)


def _sample(tensors: Tensors, extras: Extras, model: Model) -> CarriedSample:
    notes = np.frombuffer(tensors["sample.notes"].tobytes(), LEAF_NOTE)
    allowed = {
        "label": range(len(model.species)),
        "plant": range(len(notes)),
        "framing": range(len(Framing)),
        "organ": range(UNTAGGED, len(ORGANS)),
        "cell": range(NO_CELL, CELLS),
        "month": range(13),
    }
    require(len(notes) > 0 and all(within(notes[name], allowed[name]) for name in allowed))
    grid = checked(tensors, "sample.grid", 2, model.spec.dimensions + model.spec.second_dimensions)
    require(np.all(grid[1] > 0))
    fitted_on = checked(tensors, "sample.fitted_on", None, kind="u")
    return CarriedSample(notes, grid, tensors["sample.codes"].tobytes(), fitted_on, extras.settings)
