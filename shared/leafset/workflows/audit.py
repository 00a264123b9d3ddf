"""The training labels, checked against predictions made without each leaf's plant."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, Literal

import numpy as np

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.exports.spreadsheet import table_chunks
from leafset.options import Options
from leafset.scoring.evidence import Evidence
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
class AuditRow:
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
class PlantAuditRow:
    """A plant's label, judged by all of its leaves together."""

    plant_id: str | None
    paths: str
    species: str
    name_check: _Verdict
    name_probability: float | None = None
    top_species: str | None = None
    top_probability: float | None = None
    confidence_set: str | None = None


def audit_labels(fit: Fit, specimens: Sequence[Specimen]) -> tuple[AuditRow, ...]:
    """The likeliest mislabels first, with sets at the default level."""
    judge = _Judge(fit)
    rows = (
        AuditRow(each.leaf.path, each.leaf.plant_id, each.species, **judge(each.species, [at]))
        for at, each in enumerate(specimens)
    )
    return tuple(sorted(rows, key=_suspicion))


def audit_plants(fit: Fit, specimens: Sequence[Specimen]) -> tuple[PlantAuditRow, ...]:
    """As `audit_labels`, by plant. A leaf with no id is a plant of its own."""
    plants: dict[str | int, list[int]] = {}
    for at, specimen in enumerate(specimens):
        plants.setdefault(specimen.plant or at, []).append(at)
    judge, rows = _Judge(fit), []
    for members in plants.values():
        first = specimens[members[0]]
        paths = LIST_SEPARATOR.join(specimens[at].leaf.path for at in members)
        verdict = judge(first.species, members)
        rows.append(PlantAuditRow(first.leaf.plant_id, paths, first.species, **verdict))
    return tuple(sorted(rows, key=_suspicion))


def audit_chunks(rows: Sequence[AuditRow] | Sequence[PlantAuditRow]) -> Iterator[bytes]:
    return table_chunks(list(vars(rows[0])), map(astuple, rows))


def audit_workbook(leaves: Sequence[AuditRow], plants: Sequence[PlantAuditRow]) -> Iterator[bytes]:
    from leafset.exports.workbook import Sheet, workbook_chunks

    sheets = [
        Sheet("Plants", list(vars(plants[0])), map(astuple, plants)),
        Sheet("Leaves", list(vars(leaves[0])), map(astuple, leaves)),
    ]
    return workbook_chunks(sheets, _MEANINGS)


class _Judge:
    def __init__(self, fit: Fit) -> None:
        self._fit = fit
        # These probabilities come with no novelty, which unknown species would need.
        self._model = replace(fit.model, open_set=None)
        self._positions = {species.name: at for at, species in enumerate(fit.model.species)}

    def __call__(self, species: str, leaves: Sequence[int]) -> dict[str, Any]:
        """The columns that say how `species` fares as the name of the leaves at these positions."""
        evidence = [self._evidence(at) for at in leaves if not np.isnan(self._fit.held_out[at, 0])]
        if not evidence:
            return {"name_check": "not_checked"}
        conclusion = self._model.conclude(evidence, _KNOWN_SPECIES)
        result = conclusion.result
        return {
            "name_check": "in_set" if species in result.species else "outside_set",
            "name_probability": float(conclusion.probabilities[self._positions[species]]),
            "top_species": result.species[0],
            "top_probability": result.confidence_set[0].probability,
            "confidence_set": LIST_SEPARATOR.join(result.species),
        }

    def _evidence(self, at: int) -> Evidence:
        logarithms = np.log(np.maximum(self._fit.held_out[at], np.finfo("f4").tiny))
        return Evidence(logarithms, str(at), threshold_offset=self._fit.threshold_offsets[at])


def _suspicion(row: AuditRow | PlantAuditRow) -> float:
    return math.inf if row.name_probability is None else row.name_probability
