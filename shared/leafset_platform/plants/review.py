"""Why a plant needs a person's eye, kept in columns so that lists and counts are quick."""

from collections.abc import Mapping
from typing import Literal

import sqlalchemy as sa

from leafset.outcome import PlantOutcome
from leafset_platform.db.tables import plants

Reason = Literal["several_species", "unfamiliar", "failed", "label_disagrees"]

DETERMINED = plants.c.determined_at.is_not(None)
NEEDS_REVIEW = plants.c.doubtful & ~DETERMINED
REASONS: Mapping[Reason, sa.ColumnElement[bool]] = {
    "several_species": plants.c.several_species,
    "unfamiliar": plants.c.unfamiliar,
    "failed": plants.c.status == "failed",
    "label_disagrees": plants.c.label_disagrees,
}

UNCONCLUDED: Mapping[str, object] = {
    "status": "queued",
    "result": None,
    "error": None,
    "used_leaves": None,
    "name_check": None,
    "doubtful": False,
    "several_species": False,
    "unfamiliar": False,
    "label_disagrees": False,
    "label_probability": None,
}
"""Takes back all that fusion wrote."""


def review_columns(outcome: PlantOutcome) -> Mapping[str, object]:
    result, check = outcome.result, outcome.name_check
    return {
        "doubtful": outcome.needs_review,
        "several_species": result is not None and len(result.confidence_set) > 1,
        "unfamiliar": result is not None and result.unfamiliar,
        "label_disagrees": check is not None and check.status != "in_set",
        "label_probability": check and check.probability,
    }
