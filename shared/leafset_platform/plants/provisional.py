"""Where a record's unknown share came from, and what it may say until it has one.

A collection is often sorted by species, so its first plants say little of the rest. Until all are
identified, its answers are cut as for a lone call and none is accepted.
"""

from dataclasses import replace
from typing import Literal

from leafset.calibration.unknown_share import ENOUGH_PLANTS
from leafset.model.model import Model
from leafset.options import LONE_CALL_SHARE, Options
from leafset.results.outcome import PlantOutcome
from leafset.results.result import Notice, Result
from leafset.serialising import Json

ShareBasis = Literal["given", "recent_plants", "batch", "too_few_plants", "provisional"]

_PROVISIONAL = Notice(
    "provisional",
    "No answer of a collection is accepted before all of its plants have been identified, as "
    "their share of unknown species is worked out from them.",
)


def is_provisional(options: Options) -> bool:
    """For the options of a record that has answers."""
    return options.unknown_share == "auto"


def basis_shown(options: Options, stored: ShareBasis | None) -> ShareBasis:
    return "provisional" if is_provisional(options) else stored or "given"


def basis_of(settled: Options, model: Model | None, votes: float, source: ShareBasis) -> ShareBasis:
    are_few = model is None or min(votes, model.calibration.plants) < ENOUGH_PLANTS
    return "too_few_plants" if are_few and settled.unknown_share == LONE_CALL_SHARE else source


def as_read(options: Options, changes: Json) -> Options:
    """A reader's `auto` keeps the share that the record has."""
    return options.changed(**{name: value for name, value in changes.items() if value != "auto"})


def unaccepted(outcome: PlantOutcome) -> PlantOutcome:
    leaves = tuple(
        replace(leaf, parts=tuple(replace(x, result=_unaccepted(x.result)) for x in leaf.parts))
        for leaf in outcome.leaves
    )
    return replace(outcome, result=_unaccepted(outcome.result), leaves=leaves)


def _unaccepted(result: Result | None) -> Result | None:
    if result is None:
        return None
    reasons = (_PROVISIONAL, *result.review_reasons)
    return replace(result, decision="review", accepted_taxon=None, review_reasons=reasons)
