"""Plants as a classifier sees them that lacks their species, beside plants of species it has."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from leafset.arrays import Flags, Floats, Ints, log_normalise
from leafset.scoring.cascade import SecondLook
from leafset.scoring.classifier import Classifier, blend_cues, scenes
from leafset.scoring.novelty import leaf_signs
from leafset.training.crossfit import on_every_core
from leafset.training.queries import UNKNOWN, HeldOutPlant
from leafset.training.sample import Sample

FOLDS = 6
MIN_SPECIES = 4
"""With fewer, a classifier that lacks one is too unlike the final one."""

# Of each kind in a fold. More would cost time, and hardly move the cut-offs.
_MOST_PLANTS = 300


def species_folds(species_count: int, rng: np.random.Generator) -> Ints:
    return rng.permutation(species_count) % FOLDS


def hold_out_species(
    sample: Sample,
    folds: Ints,
    left_out: Ints,
    fit: Callable[[Sample], Classifier],
    final: Classifier,
    blend: Floats,
    familiar_above: Floats,
    second_looks: Callable[[Sample], SecondLook] | None,
) -> list[HeldOutPlant]:
    """Each fold loses the species that `left_out` puts in it, and the other plants of `folds`."""

    def score_fold(fold: int) -> list[HeldOutPlant]:
        kept = left_out != fold
        labels = np.where(kept, np.cumsum(kept) - 1, UNKNOWN)
        unknown, held = ~kept[sample.labels], kept[sample.labels] & (folds == fold)
        rest = sample.subset(~unknown & ~held)
        rest = replace(rest, labels=labels[rest.labels], species_count=int(kept.sum()))
        classifier, second_look = fit(rest), second_looks(rest) if second_looks else None
        # The limit on the network's distance is meant for the final classifier's scale.
        limits = familiar_above.copy()
        limits[:, -1] *= _scale(classifier) / _scale(final)
        return [
            _plant(sample, leaves, labels, classifier, blend, limits, second_look)
            for kind in (unknown, held)
            for leaves in _plants(sample, kind)
        ]

    by_fold = on_every_core(score_fold, range(left_out.max() + 1))
    return [plant for plants in by_fold for plant in plants]


def _scale(classifier: Classifier) -> float:
    return classifier.hierarchy.root * classifier.network.separation


def _plants(sample: Sample, chosen: Flags) -> Iterator[Ints]:
    plants = np.unique(sample.plants[chosen])
    for plant in plants[:: 1 + len(plants) // _MOST_PLANTS]:
        yield np.flatnonzero(sample.plants == plant)


def _plant(
    sample: Sample,
    leaves: Ints,
    labels: Ints,
    classifier: Classifier,
    blend: Floats,
    familiar_above: Floats,
    second_look: SecondLook | None,
) -> HeldOutPlant:
    framings, species = sample.framings[leaves], int(sample.labels[leaves[0]])
    scores = classifier.score(sample.vectors[leaves], framings)
    log_probabilities = log_normalise(blend_cues(scores.cues, blend[framings]))
    if second_look and sample.second_vectors is not None:
        both = sample.vectors[leaves], sample.second_vectors[leaves]
        log_probabilities = second_look.revised(log_probabilities, *both, framings)
    plants = int(sample.plants_per_species[species])
    return HeldOutPlant(
        species=species,
        label=int(labels[species]),
        rows=leaves,
        worth=sample.worth(leaves[0]),
        known_species=np.flatnonzero(labels != UNKNOWN),
        log_probabilities=log_probabilities,
        scenes=scenes(framings),
        signs=leaf_signs(scores, log_probabilities),
        embedded=classifier.embed(sample.vectors[leaves], framings),
        unfamiliar=np.any(scores.familiarity < familiar_above[framings], axis=1),
        classifier=classifier,
        # An unknown plant is no harder for being held out, so it needs no weight for that.
        support=plants - int(labels[species] != UNKNOWN),
        final_support=plants,
    )
