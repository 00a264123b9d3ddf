"""The one path from features to a plant's posterior. Answering and calibration both take it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat

from leafset.arrays import Flags, Floats, Ints, concatenated
from leafset.observations.observation import Organ
from leafset.scoring.cascade import SecondLook, in_doubt
from leafset.scoring.classifier import scenes
from leafset.scoring.cues import Blend
from leafset.scoring.evidence import Evidence
from leafset.scoring.fusion import Posterior, fuse, tempered
from leafset.scoring.names import AnyClassifier, NamedClassifier
from leafset.scoring.novelty import NoveltyDetector, leaf_signs, plant_signs
from leafset.scoring.organs import Organs

LEAVES_AT_ONCE = 512
"""The cues of more would take much memory, and be no quicker."""


@dataclass(frozen=True, eq=False)
class Scores:
    """What n leaves say, with a row for each. `Evidence` is one row, as it is stored."""

    log_probabilities: Floats
    """(n, S)."""
    scenes: Ints
    organs: NDArray[np.object_]
    unfamiliar: Flags
    embedded: Floats
    signs: Floats
    """(n, LEAF_SIGNS). They are not stored."""
    novelties: Floats
    offsets: Floats

    def __len__(self) -> int:
        return len(self.scenes)

    @classmethod
    def of(cls, leaves: Sequence[Evidence]) -> "Scores":
        return cls(
            log_probabilities=np.stack([leaf.log_probabilities for leaf in leaves]),
            scenes=np.array([leaf.scene for leaf in leaves]),
            organs=np.array([leaf.organ for leaf in leaves], object),
            unfamiliar=np.array([leaf.unfamiliar for leaf in leaves]),
            embedded=np.stack([leaf.embedded for leaf in leaves]),
            signs=np.empty((len(leaves), 0)),
            novelties=np.array([leaf.novelty or 0 for leaf in leaves], float),
            offsets=np.array([leaf.threshold_offset for leaf in leaves], float),
        )


@dataclass(frozen=True, eq=False)
class Scorer:
    classifier: AnyClassifier
    blend: Blend
    familiar_above: Floats
    """The lowest familiar value of each measure, for each framing."""
    organs: Organs
    second_look: SecondLook | None = None
    detector: NoveltyDetector | None = None
    leaf_correlation: Annotated[float, Field(ge=0, le=1)] = 1.0
    """How much a plant's leaves repeat each other: 0 is not at all and 1 is wholly."""
    threshold_offsets: tuple[NonNegativeFloat, NonNegativeFloat] = (0.0, 0.0)
    """What is added to the nonconformity scores of isolated leaves, and of cluttered photos.

    One threshold for both would cover the easier scene too often and the harder one too seldom.
    """
    support_offsets: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] = (0.0, 0.0, 0.0)
    """Likewise in a model with names, for species with no plant, with one, and with more."""

    def score(
        self,
        vectors: Floats,
        framings: Ints,
        second_vectors: Sequence[Floats] = (),
        tags: Sequence[Organ | None] = (),
    ) -> Scores:
        """Of n leaves, (n, D). The last two have an entry for each, or none at all.

        A leaf's second vector is empty if the second encoder did not see it.
        """
        pieces = (slice(at, at + LEAVES_AT_ONCE) for at in range(0, len(vectors), LEAVES_AT_ONCE))
        parts = [self._score(vectors[x], framings[x], second_vectors[x], tags[x]) for x in pieces]
        return self.graded(concatenated(parts))

    def graded(self, scores: Scores) -> Scores:
        """With novelties and offsets, which are fitted on the rest of held-out leaves' scores."""
        offsets = np.take(self.threshold_offsets, scores.scenes)
        if self.detector is None:
            return replace(scores, offsets=offsets)
        novelties = self.detector.of_leaves(scores.signs, scores.scenes)
        return replace(scores, offsets=offsets, novelties=novelties)

    def in_doubt(self, vectors: Floats, framings: Ints) -> Flags:
        """Which leaves a cascade's second encoder is to see."""
        if self.second_look is None:
            return np.zeros(len(vectors), np.bool_)
        cues = self.classifier.read(vectors, framings).cues
        return in_doubt(self.blend.log_probabilities(cues, framings), self.second_look.sure_from)

    def tempered(self, leaves: Scores) -> Floats:
        """The leaves' log probabilities, as far as their organs are trusted."""
        weights = np.array([self.organs.weight(organ) for organ in leaves.organs])
        return tempered(leaves.log_probabilities, weights)

    def fuse(self, leaves: Scores) -> Posterior:
        """What the leaves of one plant say together."""
        return self.fuse_each(leaves, np.arange(len(leaves))[None])[0]

    def fuse_each(self, leaves: Scores, plants: Ints) -> list[Posterior]:
        """Of q plants at once, which have n of the leaves each: (q, n).

        An unfamiliar leaf has no say in which known species it is, if another leaf has. It keeps
        its say in whether it is a known one, or a stranger's least odd leaf would speak alone.
        """
        unfamiliar, count = leaves.unfamiliar[plants], plants.shape[1]
        counted = ~unfamiliar | unfamiliar.all(axis=1, keepdims=True)
        fused = fuse(self.tempered(leaves)[plants], counted, self.leaf_correlation)
        novelties, signs, by_species = leaves.novelties[plants[:, 0]], None, None
        if self.detector and count > 1:
            seen = leaves.novelties[plants], leaves.embedded[plants], leaves.scenes[plants]
            signs = plant_signs(self.classifier, *seen, fused.max(axis=1))
            novelties = self.detector.of_plants(signs, count)
        if any(self.support_offsets) and isinstance(self.classifier, NamedClassifier):
            by_species = np.take(self.support_offsets, self.classifier.supports)
        shares, offsets = unfamiliar.mean(axis=1).tolist(), leaves.offsets[plants].tolist()
        return [
            Posterior(
                log_probabilities=fused[at],
                counted=counted[at],
                unfamiliar_share=shares[at],
                threshold_offset=fmean(offsets[at]),
                novelty=novelty,
                signs=None if signs is None else signs[at],
                species_offsets=by_species,
            )
            for at, novelty in enumerate(novelties.tolist())
        ]

    def _score(
        self,
        vectors: Floats,
        framings: Ints,
        second_vectors: Sequence[Floats],
        tags: Sequence[Organ | None],
    ) -> Scores:
        reading = self.classifier.read(vectors, framings)
        belief = self.blend.log_probabilities(reading.cues, framings)
        if (look := self.second_look) and len(second_vectors):
            seen_twice = np.array([len(vector) > 0 for vector in second_vectors])
            if len(again := np.flatnonzero(seen_twice & in_doubt(belief, look.sure_from))):
                closer = np.stack([second_vectors[at] for at in again.tolist()])
                belief[again] = look.revised(belief[again], vectors[again], closer, framings[again])
        return Scores(
            log_probabilities=belief,
            scenes=scenes(framings),
            organs=np.array(self.organs.shown(vectors, framings, tags), object),
            unfamiliar=np.any(reading.familiarity < self.familiar_above[framings], axis=1),
            embedded=reading.embedded.astype(np.float32),
            signs=leaf_signs(reading, belief),
            novelties=np.zeros(len(vectors)),
            offsets=np.zeros(len(vectors)),
        )
