"""A fitted model: it weighs each leaf, then concludes on the plant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from leafset.arrays import Floats, log_normalise
from leafset.calibration.guarantees import NEVER_ACCEPTED, OpenSet, cutoffs
from leafset.calibration.table import Calibration
from leafset.features.leaf import Doubts, LeafFeatures, always
from leafset.features.spec import ExtractorSpec
from leafset.model import notices
from leafset.model.carried import CarriedSample
from leafset.model.concluding import Conclusion, conclude
from leafset.model.places import Places
from leafset.model.recipes import DefaultRecipe, Recipe
from leafset.model.shortlist import Shortlist, shortlist_for
from leafset.model.sources import Source
from leafset.model.unknown_share import FEWEST_PLANTS, ShareEstimate, Votes, estimate_share
from leafset.names.checklist import Checklist
from leafset.names.parsing import Synonyms
from leafset.names.species import Species
from leafset.observations.observation import NO_OBSERVATION, Observation
from leafset.options import DEFAULT_OPTIONS, Options
from leafset.results.margins import ALWAYS, Cutoffs, strength
from leafset.scoring.cascade import FirstLook, SecondLook
from leafset.scoring.classifier import Classifier, scenes
from leafset.scoring.evidence import Evidence, fingerprint
from leafset.scoring.hierarchy import Hierarchy
from leafset.scoring.novelty import leaf_signs
from leafset.scoring.organs import LEAVES_ONLY, Organs

__all__ = ["Conclusion", "Model"]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    spec: ExtractorSpec
    species: tuple[Species, ...]
    classifier: Classifier
    recipe: Recipe
    familiar_above: Floats
    """The lowest familiar value of each measure, for each framing."""
    open_set: OpenSet | None = None
    """What the model learned about species that it lacks, if anything."""
    second_look: SecondLook | None = None
    """What a cascade makes of the leaves that `classifier` leaves in doubt."""
    description: str = ""
    credit: str = ""
    pictures: Mapping[str, tuple[bytes, ...]] = field(default_factory=dict)
    picture_credits: Mapping[str, tuple[Source | None, ...]] = field(default_factory=dict)
    """For each of `pictures`, where it has one."""
    sources: tuple[Source, ...] = ()
    organs: Organs = LEAVES_ONLY
    places: Places | None = None
    sample: CarriedSample | None = None
    id: str = ""
    """A hash of everything above."""
    is_starter: bool = False
    shortlist: Shortlist | None = None

    def __repr__(self) -> str:
        return f"<Model {self.id}: {len(self.species)} species, {self.spec.recipe} recipe>"

    @property
    def hierarchy(self) -> Hierarchy:
        return self.classifier.hierarchy

    @property
    def calibration(self) -> Calibration:
        return self.recipe.calibration

    @cached_property
    def doubts(self) -> Doubts:
        """Which leaves need the second encoder's features, if there is one."""
        if self.second_look and isinstance(self.recipe, DefaultRecipe):
            return FirstLook(self.classifier, self.recipe.blend, self.second_look.sure_from)
        return always

    @property
    def why_not_extendable(self) -> str | None:
        if self.sample:
            return None
        cause = (
            "was made by a release that kept no training features in it"
            if self.organs is LEAVES_ONLY
            else "was trained with --no-features, so it carries none"
        )
        return f"the model {cause}; train it again from its images, together with the new ones"

    def within(self, checklist: Checklist | None, synonyms: Synonyms | None = None) -> "Model":
        """The same model, cutting its sets among a checklist's species. Raises OptionError."""
        if checklist is None:
            return replace(self, shortlist=None) if self.shortlist else self
        shortlist = shortlist_for(checklist, self.species, self.open_set, synonyms)
        return replace(self, shortlist=shortlist)

    def weigh(self, features: LeafFeatures) -> Evidence:
        if features.parts:
            parts = tuple(map(self.weigh, features.parts))
            nothing = np.empty(0, np.float32)
            return Evidence(nothing, fingerprint(features), warnings=features.warnings, parts=parts)
        framings = np.array([features.framing])
        scores, scene = self.classifier.score(features.vector[None], framings), scenes(framings)
        log_probabilities = log_normalise(self.recipe.log_evidence(scores, framings))
        if self.second_look and len(features.second_vector):
            both = features.vector[None], features.second_vector[None]
            log_probabilities = self.second_look.revised(log_probabilities, *both, framings)
        tried = self.recipe.speaks_for(features)
        evidence = Evidence(
            log_probabilities=log_probabilities[0].astype(np.float32),
            fingerprint=fingerprint(features),
            unfamiliar=bool(np.any(scores.familiarity < self.familiar_above[framings])),
            warnings=features.warnings + (() if tried else (notices.UNTRIED_KIND,)),
            threshold_offset=self.calibration.threshold_offsets[scene[0]],
            scene=int(scene[0]),
            organ=self.organs.guess(features.vector),
            untried_crowd=features.crowded and not self.calibration.crowds_tried,
        )
        if self.open_set is None:
            return evidence
        (novelty,) = self.open_set.detector.of_leaves(leaf_signs(scores, log_probabilities), scene)
        embedded = self.classifier.embed(features.vector[None], framings)[0].astype(np.float32)
        return replace(evidence, novelty=float(novelty), embedded=embedded)

    def conclude(
        self,
        images: Sequence[Evidence],
        options: Options = DEFAULT_OPTIONS,
        observation: Observation = NO_OBSERVATION,
    ) -> Conclusion:
        """The confidence set of the plant that all of `images` come from."""
        return conclude(self, images, options, observation)

    def cutoffs(self, leaves: int, options: Options) -> Cutoffs:
        """For plants with this many usable leaves."""
        if self.shortlist and (group := self.shortlist.group(leaves, options)):
            return cutoffs(group, options, group.ranked.threshold(options.confidence))
        threshold = self.calibration.held_out(options.method, leaves).threshold(options.confidence)
        if self.open_set is None:
            return Cutoffs(0, float(strength(threshold)), ALWAYS, NEVER_ACCEPTED)
        return cutoffs(self.open_set.group(leaves), options, threshold)

    def estimate_unknown_share(self, votes: Votes) -> ShareEstimate | None:
        """None if the model cannot tell, or if its own plants or the collection's are too few.

        A model without plant ids has none: it would take every new plant for a little unknown.
        """
        if not self.open_set or min(round(votes.plants), self.calibration.plants) < FEWEST_PLANTS:
            return None
        return estimate_share(self.open_set, votes)
