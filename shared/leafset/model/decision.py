"""Whether an answer's level is calibrated, and whether its first species can be accepted."""

from collections.abc import Collection, Iterator, Sequence

from leafset.calibration.acceptance import NEVER_ACCEPTED
from leafset.calibration.guarantees import Cutoffs
from leafset.calibration.table import Calibration
from leafset.model import notices
from leafset.model.belief import Belief
from leafset.results.margins import Margins
from leafset.results.result import NO_STATISTICS, Notice
from leafset.scoring.evidence import Evidence
from leafset.scoring.organs import Organs


def uncalibrated_because(
    calibration: Calibration,
    organs: Organs,
    counted: Sequence[Evidence],
    belief: Belief,
    level: float,
) -> Iterator[Notice]:
    if belief.seen.unfamiliar:
        yield notices.unfamiliar(organs)
    if counted[0].untried_crowd:
        yield notices.UNTRIED_CROWD
    if all(notices.UNTRIED_KIND in leaf.warnings for leaf in counted):
        yield notices.UNTRIED_KIND
    if not any(organs.is_tried(leaf.organ) for leaf in counted):
        yield notices.untried_organs(str(leaf.organ) for leaf in counted)
    if calibration.basis == "posterior":
        yield notices.POSTERIOR_ONLY
    elif calibration.basis == "names":
        yield notices.NAMES_UNCHECKED
    elif calibration.basis == "images":
        yield notices.NO_PLANT_IDS
    elif not calibration.reaches(belief.seen.leaves, level):
        yield notices.too_few_plants(calibration, organs, belief.seen.leaves, level)
    elif belief.first in calibration.untraced_species:
        yield notices.UNTRACED_SPECIES


def obstacles(
    organs: Organs, belief: Belief, caveats: Sequence[Notice], remarks: Collection[Notice]
) -> Iterator[Notice]:
    """What rules acceptance out at any error rate. `caveats` are from `uncalibrated_because`."""
    unfamiliar, disagreement = notices.unfamiliar(organs), notices.leaves_disagree(organs)
    if unfamiliar in caveats:
        yield notices.unfamiliar_for_review(organs)
    elif belief.seen.suspect and not caveats:
        yield notices.OTHER_SPECIES
    if set(caveats) - {unfamiliar}:
        yield notices.NOT_CALIBRATED
    if disagreement in remarks:
        yield disagreement
    # Such files are refused now, but stored evidence may rest on the first page of one.
    yield from (remark for remark in remarks if remark.code == "several_pages")


def shortfall(
    organs: Organs, margins: Margins | None, cutoffs: Cutoffs, max_error: float
) -> Iterator[Notice]:
    """Why the first species is not sure enough for the error rate, if it is not."""
    if margins is None:
        yield NO_STATISTICS
    elif cutoffs.accept == NEVER_ACCEPTED:
        yield notices.too_few_to_accept(organs, max_error)
    elif not cutoffs.accepts(margins.first, margins.odds):
        # Both are relative to the probability that the species is known.
        unknown, other_known = margins.odds * cutoffs.accept_odds, 1 - margins.first
        yield notices.OTHER_SPECIES if unknown > other_known else notices.UNCERTAIN
