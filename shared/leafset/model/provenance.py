"""Whose plants a model carries, and the model without some of them."""

import zlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from leafset.model.carried import encoded
from leafset.model.model import Model


def plant_key(plant_id: str | None) -> int:
    """It leaves out the folder that the plant was found in."""
    return zlib.crc32((plant_id or "").rpartition("/")[2].encode())


def observer_key(observer: str | None) -> int:
    return zlib.crc32(observer_name(observer).encode())


def observer_name(observer: str | None) -> str:
    return " ".join((observer or "").casefold().split())


def carried_plants(model: Model, plant_ids: Iterable[str], observer: str | None = None) -> set[str]:
    """Those whose features the model carries: any, or only the ones that `observer` saw."""
    if model.sample is None:
        return set()
    notes = model.sample.notes
    if observer:
        notes = notes[notes["observer_key"] == observer_key(observer)]
    carried = set(notes["plant_key"].tolist())
    return {plant_id for plant_id in plant_ids if plant_key(plant_id) in carried}


def without_plants(model: Model, plant_ids: Iterable[str]) -> Model:
    """It answers as before, but a model that extends it owes nothing to these plants."""
    keys, sample = list(map(plant_key, plant_ids)), model.sample
    if sample is None or not keys:
        return model
    dropped = np.isin(sample.notes["plant_key"], keys)
    rest = replace(
        sample,
        notes=sample.notes[~dropped],
        codes=encoded(sample.vectors()[~dropped], sample.grid),
        fitted_on=np.setdiff1d(sample.fitted_on, sample.notes["image_key"][dropped]),
    )
    theirs = {model.species[label].name for label in sample.notes["label"][dropped]}
    outlines = {name: own for name, own in model.outlines.items() if name not in theirs}
    return replace(model, sample=rest, outlines=outlines)
