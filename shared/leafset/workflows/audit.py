"""The training labels, checked against predictions made without each leaf's plant."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from typing import Literal

import numpy as np

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.exports.spreadsheet import table_chunks
from leafset.model.evidence import Evidence
from leafset.training.fit import Fit
from leafset.workflows.labels import Specimen


@dataclass(frozen=True)
class AuditRow:
    """A leaf of a species with one plant is `not_checked`: no other plant can speak for it."""

    path: str
    plant_id: str | None
    species: str
    name_check: Literal["in_set", "outside_set", "not_checked"]
    name_probability: float | None = None
    top_species: str | None = None
    top_probability: float | None = None
    confidence_set: str | None = None


def audit_labels(fit: Fit, specimens: Sequence[Specimen]) -> tuple[AuditRow, ...]:
    """The likeliest mislabels first, with sets at the default level."""
    positions = {species.name: at for at, species in enumerate(fit.model.species)}
    rows = []
    for specimen, probabilities, offset in zip(
        specimens, fit.held_out, fit.threshold_offsets, strict=True
    ):
        named = (specimen.leaf.path, specimen.leaf.plant_id, specimen.species)
        if np.isnan(probabilities).any():
            rows.append(AuditRow(*named, "not_checked"))
            continue
        logarithms = np.log(np.maximum(probabilities, np.finfo("f4").tiny))
        evidence = Evidence(logarithms, fingerprint="", threshold_offset=offset)
        result = fit.model.conclude([evidence]).result
        rows.append(
            AuditRow(
                *named,
                "in_set" if specimen.species in result.species else "outside_set",
                float(probabilities[positions[specimen.species]]),
                result.species[0],
                result.confidence_set[0].probability,
                LIST_SEPARATOR.join(result.species),
            )
        )
    rows.sort(key=lambda row: math.inf if row.name_probability is None else row.name_probability)
    return tuple(rows)


def audit_chunks(rows: Iterable[AuditRow]) -> Iterator[bytes]:
    return table_chunks([field.name for field in fields(AuditRow)], map(astuple, rows))
