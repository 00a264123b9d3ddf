"""Plants as a classifier sees them that lacks their species, beside plants of species it has."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from leafset.arrays import Flags, Ints
from leafset.calibration.queries import HeldOutPlant
from leafset.scoring.classifier import FAMILIARITY_MEASURES, Classifier
from leafset.scoring.scorer import Scorer
from leafset.training.crossfit import held_out_plants, on_every_core
from leafset.training.sample import Sample
from leafset.training.second_look import second_look

FOLDS = 6
MIN_SPECIES = 4
"""With fewer, a classifier that lacks one is too unlike the final one."""

# Of each kind in a fold. More would cost time, and hardly move the cut-offs.
_MOST_PLANTS = 300


def species_folds(species_count: int, rng: np.random.Generator) -> Ints:
    return rng.permutation(species_count) % FOLDS


def hold_out_species(
    sample: Sample, folds: Ints, left_out: Ints, fit: Callable[[Sample], Classifier], final: Scorer
) -> list[HeldOutPlant]:
    """Each fold loses the species that `left_out` puts in it, and the other plants of `folds`."""

    def score_fold(fold: int) -> list[HeldOutPlant]:
        kept, totals = left_out != fold, sample.plants_per_species
        unknown, held = ~kept[sample.labels], kept[sample.labels] & (folds == fold)
        rest = sample.subset(~unknown & ~held)
        labels = (np.cumsum(kept) - 1)[rest.labels]
        scorer = _refitted(final, replace(rest, labels=labels, species_count=int(kept.sum())), fit)
        plants: list[HeldOutPlant] = []
        for rows in (_some_plants(sample, kind) for kind in (unknown, held) if kind.any()):
            part, species = sample.subset(rows), np.flatnonzero(kept)
            # An unknown plant is no harder for being held out, so its support stays whole.
            scores, supports = part.scored_by(scorer), totals - kept
            plants += held_out_plants(scorer, scores, part, rows, species, supports, totals)
        return plants

    by_fold = on_every_core(score_fold, range(left_out.max() + 1))
    return [plant for plants in by_fold for plant in plants]


def _refitted(final: Scorer, sample: Sample, fit: Callable[[Sample], Classifier]) -> Scorer:
    assert isinstance(final.classifier, Classifier)
    classifier, limits = fit(sample), final.familiar_above.copy()
    # The limit on the network's distance is meant for the final classifier's scale.
    limits[:, FAMILIARITY_MEASURES.index("network")] *= _scale(classifier) / _scale(
        final.classifier
    )
    look = final.second_look and second_look(sample, fit, final.second_look.blend)
    return replace(final, classifier=classifier, familiar_above=limits, second_look=look)


def _scale(classifier: Classifier) -> float:
    return classifier.hierarchy.root * classifier.network.separation


def _some_plants(sample: Sample, chosen: Flags) -> Ints:
    """Their leaves."""
    plants = np.unique(sample.plants[chosen])
    return np.flatnonzero(np.isin(sample.plants, plants[:: 1 + len(plants) // _MOST_PLANTS]))
