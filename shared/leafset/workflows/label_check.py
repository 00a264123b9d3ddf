"""The training labels, checked against predictions made without each leaf's plant."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Any, Literal

import numpy as np

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.exports.spreadsheet import table_chunks
from leafset.options import Options
from leafset.training.fit import Fit
from leafset.workflows.labels import Specimen

_Verdict = Literal["in_set", "outside_set", "not_checked"]
# Every training leaf is of a species that the model knows.
_KNOWN_SPECIES = Options(unknown_share=0)
_MEANINGS = {
    "plant_id": "The plant's id, as it was given.",
    "paths": "The plant's images.",
    "path": "The leaf's image.",
    "species": "The label that it was trained under.",
    "name_check": "Whether a fit that never saw this plant has the label in its 95% set. "
    "not_checked: no other plant of that species could speak for it.",
    "name_probability": "That fit's belief in the label. The lower, the likelier a mislabel.",
    "top_species": "That fit's own choice.",
    "top_probability": "Its belief in that choice.",
    "confidence_set": "The species in its set, likeliest first.",
}


@dataclass(frozen=True)
class LeafCheck:
    """A leaf of a species with one plant is `not_checked`: no other plant can speak for it."""

    path: str
    plant_id: str | None
    species: str
    name_check: _Verdict
    name_probability: float | None = None
    top_species: str | None = None
    top_probability: float | None = None
    confidence_set: str | None = None


@dataclass(frozen=True)
class PlantCheck:
    """A plant's label, judged by all of its leaves together."""

    plant_id: str | None
    paths: str
    species: str
    name_check: _Verdict
    name_probability: float | None = None
    top_species: str | None = None
    top_probability: float | None = None
    confidence_set: str | None = None


def check_leaves(fit: Fit, specimens: Sequence[Specimen]) -> tuple[LeafCheck, ...]:
    """The likeliest mislabels first, with sets at the default level."""
    rows = (
        LeafCheck(
            each.leaf.path, each.leaf.plant_id, each.species, **_judged(fit, each.species, [at])
        )
        for at, each in enumerate(specimens)
    )
    return tuple(sorted(rows, key=_suspicion))


def check_plants(fit: Fit, specimens: Sequence[Specimen]) -> tuple[PlantCheck, ...]:
    """As `check_leaves`, by plant. A leaf with no id is a plant of its own."""
    plants: dict[str | int, list[int]] = {}
    for at, specimen in enumerate(specimens):
        plants.setdefault(specimen.plant or at, []).append(at)
    rows = []
    for members in plants.values():
        first = specimens[members[0]]
        paths = LIST_SEPARATOR.join(specimens[at].leaf.path for at in members)
        verdict = _judged(fit, first.species, members)
        rows.append(PlantCheck(first.leaf.plant_id, paths, first.species, **verdict))
    return tuple(sorted(rows, key=_suspicion))


def check_chunks(rows: Sequence[LeafCheck] | Sequence[PlantCheck]) -> Iterator[bytes]:
    return table_chunks(list(vars(rows[0])), map(astuple, rows))


def check_workbook(leaves: Sequence[LeafCheck], plants: Sequence[PlantCheck]) -> Iterator[bytes]:
    from leafset.exports.workbook import Sheet, workbook_chunks

    sheets = [
        Sheet("Plants", list(vars(plants[0])), map(astuple, plants)),
        Sheet("Leaves", list(vars(leaves[0])), map(astuple, leaves)),
    ]
    return workbook_chunks(sheets, _MEANINGS)


def _judged(fit: Fit, species: str, images: Sequence[int]) -> dict[str, Any]:
    """The columns that say how `species` fares as the name of the images at these positions."""
    if (posterior := fit.posterior(images)) is None:
        return {"name_check": "not_checked"}
    names, probabilities = [x.name for x in fit.model.species], np.exp(posterior.log_probabilities)
    members = np.flatnonzero(fit.model.plain_set(posterior, _KNOWN_SPECIES))
    held = [names[at] for at in members[np.argsort(-probabilities[members], kind="stable")]]
    return {
        "name_check": "in_set" if species in held else "outside_set",
        "name_probability": float(probabilities[names.index(species)]),
        "top_species": held[0],
        "top_probability": float(f"{probabilities[members].max():.6g}"),
        "confidence_set": LIST_SEPARATOR.join(held),
    }


def _suspicion(row: LeafCheck | PlantCheck) -> float:
    return math.inf if row.name_probability is None else row.name_probability
