"""A fitted model: it weighs each leaf, then concludes on the plant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leafset.arrays import Floats, Ints
from leafset.calibration.unknown_share import (
    FEWEST_PLANTS,
    ShareEstimate,
    Votes,
    assumed_share,
    estimate_share,
)
from leafset.features.leaf import LeafFeatures
from leafset.model import notices
from leafset.model.conclusion import Conclusion, conclude, vote_of
from leafset.model.contents import ModelContents
from leafset.model.selection import with_originals
from leafset.model.shortlist import shortlist_for
from leafset.names.checklist import Checklist
from leafset.names.parsing import Synonyms
from leafset.observations.observation import NO_OBSERVATION, Observation
from leafset.options import DEFAULT_OPTIONS, Options
from leafset.scoring.evidence import Evidence, fingerprint
from leafset.scoring.scorer import Scores


@dataclass(frozen=True, eq=False, repr=False)
class Model(ModelContents):
    def __repr__(self) -> str:
        return f"<Model {self.id}: {len(self.species)} species, {self.spec.recipe} recipe>"

    def within(self, checklist: Checklist | None, synonyms: Synonyms | None = None) -> "Model":
        """The same model, cutting its sets among a checklist's species. Raises OptionError."""
        if checklist is None:
            return replace(self, shortlist=None) if self.shortlist else self
        shortlist = shortlist_for(checklist, self.species, self.calibration.table, synonyms)
        return replace(self, shortlist=shortlist)

    def in_doubt(self, image: LeafFeatures) -> tuple[int, ...]:
        """The positions of the leaves that a cascade's second encoder has yet to see."""
        unsure = self.scorer.in_doubt(*_arrays(image.leaves))
        return image.seen_once(np.flatnonzero(unsure).tolist())

    def weigh(self, image: LeafFeatures) -> Evidence:
        leaves = image.leaves
        scores = self.scorer.score(*_arrays(leaves), [leaf.second_vector for leaf in leaves])
        parts = tuple(self._evidence(leaf, scores, at) for at, leaf in enumerate(leaves))
        if not image.parts:
            return parts[0]
        nothing = np.empty(0, np.float32)
        return Evidence(nothing, fingerprint(image), warnings=image.warnings, parts=parts)

    def conclude(
        self,
        images: Sequence[Evidence],
        options: Options = DEFAULT_OPTIONS,
        observation: Observation = NO_OBSERVATION,
    ) -> Conclusion:
        """The confidence set of the plant that all of `images` come from."""
        return conclude(self, images, options, observation)

    def vote(self, images: Sequence[Evidence]) -> float | None:
        """The plant's vote on the unknown share, as in its margins. No option changes it."""
        if not (images and self.calibration.unknown_species):
            return None
        # Only a conclusion tells whether it resembles a species off the checklist.
        if self.shortlist and (margins := self.conclude(images).margins):
            return margins.vote
        return vote_of(self, [leaf for image in with_originals(images) for leaf in image.leaves])

    def settled(self, options: Options, votes: Votes) -> Options:
        """With a number in place of `auto`, from the votes of a collection's plants."""
        if options.unknown_share != "auto":
            return options
        can_tell = self.estimate_unknown_share(votes)
        share = (
            assumed_share(self.calibration.table[1], votes, self.lone_share) if can_tell else None
        )
        return options.changed(unknown_share=share or options.assumed_share)

    def estimate_unknown_share(self, votes: Votes) -> ShareEstimate | None:
        """None if the model cannot tell, or if its own plants or the collection's are too few.

        A model without plant ids has none: it would take every new plant for a little unknown.
        """
        plants = min(round(votes.plants), self.calibration.plants)
        if not self.calibration.unknown_species or plants < FEWEST_PLANTS:
            return None
        return estimate_share(self.calibration.table[1], votes)

    def _evidence(self, leaf: LeafFeatures, scores: Scores, at: int) -> Evidence:
        tried, tells_unknown = self.calibration.speaks_for(leaf), bool(self.scorer.detector)
        return Evidence(
            log_probabilities=scores.log_probabilities[at].astype(np.float32),
            fingerprint=fingerprint(leaf),
            unfamiliar=bool(scores.unfamiliar[at]),
            warnings=leaf.warnings + (() if tried else (notices.UNTRIED_KIND,)),
            threshold_offset=float(scores.offsets[at]),
            scene=int(scores.scenes[at]),
            novelty=float(scores.novelties[at]) if tells_unknown else None,
            embedded=scores.embedded[at, : None if tells_unknown else 0].astype(np.float32),
            organ=scores.organs[at],
            untried_crowd=leaf.crowded and not self.calibration.crowds_tried,
            sketch=leaf.sketch,
        )


def _arrays(leaves: Sequence[LeafFeatures]) -> tuple[Floats, Ints]:
    return np.stack([leaf.vector for leaf in leaves]), np.array([leaf.framing for leaf in leaves])
