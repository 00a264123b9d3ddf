"""Why an answer is not accepted."""

from collections.abc import Iterator, Sequence

from leafset.model import notices
from leafset.model.margins import Cutoffs, Margins
from leafset.model.open_set import NEVER_ACCEPTED
from leafset.results import Notice
from leafset.wording import percent

_UNFAMILIAR = Notice("unfamiliar", "This is unlike the leaves that the model was trained on.")
_NOT_CALIBRATED = Notice("not_calibrated", "The answer is not calibrated; its warnings say why.")
_OTHER_SPECIES = Notice("other_species", "It may be a species that this model does not know.")
_UNCERTAIN = Notice("uncertain_species", "The first species is not sure enough.")


def obstacles(doubts: Sequence[Notice], remarks: Sequence[Notice]) -> Iterator[Notice]:
    """What rules acceptance out at any error rate, from a result's warnings."""
    if notices.UNFAMILIAR in doubts:
        yield _UNFAMILIAR
    if set(doubts) - {notices.UNFAMILIAR}:
        yield _NOT_CALIBRATED
    if notices.LEAVES_DISAGREE in remarks:
        yield notices.LEAVES_DISAGREE


def shortfall(margins: Margins, cutoffs: Cutoffs, max_error: float) -> Iterator[Notice]:
    """Why the first species is too doubtful for the error rate, if it is."""
    if cutoffs.accept == NEVER_ACCEPTED:
        yield Notice(
            "too_few_plants",
            f"Too few held-out plants support an error rate of {percent(max_error)} for this "
            "number of leaves, so no such answer is accepted.",
        )
    elif not cutoffs.accepts(margins.first, margins.odds):
        # Both are doubts about the first species, relative to all that is known.
        unknown, other_known = margins.odds * cutoffs.prior_odds, 1 - margins.first
        yield _OTHER_SPECIES if unknown > other_known else _UNCERTAIN
