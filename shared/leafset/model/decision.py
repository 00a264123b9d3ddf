"""Whether a plant may be of another species, and whether its first species can be accepted."""

import math
from collections.abc import Container, Iterator, Sequence

import numpy as np

from leafset.arrays import Floats
from leafset.calibration.guarantees import NEVER_ACCEPTED, OpenSet
from leafset.calibration.table import leaf_group
from leafset.model import notices
from leafset.model.belief import Belief
from leafset.model.shortlist import novelty_among
from leafset.model.unknown_share import vote
from leafset.results.margins import ALWAYS, Cutoffs, Margins
from leafset.results.result import NO_STATISTICS, Notice
from leafset.scoring.classifier import Classifier
from leafset.scoring.evidence import Evidence
from leafset.scoring.novelty import plant_signs
from leafset.wording import percent

_UNFAMILIAR = Notice("unfamiliar", "This is unlike the leaves that the model was trained on.")
_NOT_CALIBRATED = Notice("not_calibrated", "The answer is not calibrated; its warnings say why.")
_OTHER_SPECIES = Notice("other_species", "It may be a species that this model does not know.")
_UNCERTAIN = Notice("uncertain_species", "The first species is not sure enough.")


def measure_margins(
    open_set: OpenSet,
    classifier: Classifier,
    sent: Sequence[Evidence],
    counted: Sequence[Evidence],
    belief: Belief,
    strengths: Floats,
) -> Margins:
    """`counted` are those of the leaves `sent` that the posterior rests on."""
    novelties = np.array([leaf.novelty for leaf in counted])
    first, group = belief.seen.log_probabilities.max(), open_set.leaf_group(len(counted))
    novelty = float(np.sort(novelties).mean())
    if group > 1:
        embedded = np.stack([leaf.embedded for leaf in counted])
        scenes = np.array([leaf.scene for leaf in counted])
        signs = plant_signs(classifier, novelties, embedded, scenes, first)
        novelty = open_set.detector.of_plant(signs, group)
    if belief.rescaled:
        novelty = float(novelty_among(novelty, belief.listed_mass, belief.listed))
    unlisted = belief.unlisted is not None
    # What is unlike every training leaf may well be another species, whatever its novelty.
    surely_other = counted[0].unfamiliar or unlisted
    return Margins(
        leaf_group=leaf_group(len(counted)),
        odds=math.exp(novelty),
        first=belief.first_probability,
        runner_up=float(np.partition(strengths, -2)[-2]),
        other=ALWAYS if surely_other else math.exp(novelty - belief.seen.threshold_offset),
        vote=1.0 if unlisted else vote(open_set.groups[1], sent),
    )


def obstacles(doubts: Sequence[Notice], remarks: Container[Notice]) -> Iterator[Notice]:
    """What rules acceptance out at any error rate, from a result's warnings."""
    if notices.UNFAMILIAR in doubts:
        yield _UNFAMILIAR
    if set(doubts) - {notices.UNFAMILIAR}:
        yield _NOT_CALIBRATED
    if notices.LEAVES_DISAGREE in remarks:
        yield notices.LEAVES_DISAGREE


def shortfall(margins: Margins | None, cutoffs: Cutoffs, max_error: float) -> Iterator[Notice]:
    """Why the first species is too doubtful for the error rate, if it is."""
    if margins is None:
        yield NO_STATISTICS
    elif cutoffs.accept == NEVER_ACCEPTED:
        yield Notice(
            "too_few_plants",
            f"The model's held-out plants or species are too few, or too often mistaken, for an "
            f"error rate of {percent(max_error)} for this many leaves at this unknown share.",
        )
    elif not cutoffs.accepts(margins.first, margins.odds):
        # Both are relative to the probability that the species is known.
        unknown, other_known = margins.odds * cutoffs.prior_odds, 1 - margins.first
        yield _OTHER_SPECIES if unknown > other_known else _UNCERTAIN
