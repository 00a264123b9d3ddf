"""A fitted model: it weighs each leaf, then concludes on the plant."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from leafset.arrays import Floats, log_normalise
from leafset.errors import OptionError
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.model import notices
from leafset.model.calibration import Calibration
from leafset.model.classifier import Classifier, scenes
from leafset.model.decision import measure_margins, obstacles, shortfall
from leafset.model.evidence import Evidence
from leafset.model.fusion import fuse, usable_leaves
from leafset.model.hierarchy import Hierarchy
from leafset.model.margins import ALWAYS, Cutoffs, Margins, strength
from leafset.model.novelty import leaf_signs
from leafset.model.open_set import NEVER_ACCEPTED, OpenSet, cutoffs
from leafset.model.recipes import Posterior, Recipe
from leafset.model.species import Species, common_taxon
from leafset.model.unknown_share import FEWEST_PLANTS, ShareEstimate, Votes, estimate_share
from leafset.options import DEFAULT_OPTIONS, Options
from leafset.results import Candidate, Notice, OtherSpecies, Result

# Leaves disagree when this share of them rule out the plant's first species at this level.
_DISSENTING_SHARE = 0.25
_DISSENT = Options(confidence=0.95, unknown_share=0)


@dataclass(frozen=True, eq=False)
class Conclusion:
    result: Result
    used: tuple[bool, ...]
    """Whether each leaf counted."""
    probabilities: Floats
    """The plant's posterior over the model's species. The rest to 1 is "another species"."""
    strengths: Floats
    """Each species' claim to a place in the set."""
    margins: Margins | None
    """None if the model cannot tell unknown species."""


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
    description: str = ""
    credit: str = ""
    pictures: Mapping[str, tuple[bytes, ...]] = field(default_factory=dict)
    id: str = ""
    """A hash of everything above."""
    is_starter: bool = False

    def __repr__(self) -> str:
        return f"<Model {self.id}: {len(self.species)} species, {self.spec.recipe} recipe>"

    @property
    def hierarchy(self) -> Hierarchy:
        return self.classifier.hierarchy

    @property
    def calibration(self) -> Calibration:
        return self.recipe.calibration

    def weigh(self, features: LeafFeatures) -> Evidence:
        framings = np.array([features.framing])
        scores, scene = self.classifier.score(features.vector[None], framings), scenes(framings)
        log_probabilities = log_normalise(self.recipe.log_evidence(scores, framings))
        tried = self.recipe.speaks_for(features)
        evidence = Evidence(
            log_probabilities=log_probabilities[0].astype(np.float32),
            fingerprint=hashlib.sha256(features.vector.tobytes()).hexdigest()[:16],
            unfamiliar=bool(np.any(scores.familiarity < self.familiar_above[framings])),
            warnings=features.warnings + (() if tried else (notices.UNTRIED_KIND,)),
            threshold_offset=self.calibration.threshold_offsets[scene[0]],
            scene=int(scene[0]),
        )
        if self.open_set is None:
            return evidence
        (novelty,) = self.open_set.detector.of_leaves(leaf_signs(scores, log_probabilities), scene)
        embedded = self.classifier.embed(features.vector[None], framings)[0].astype(np.float32)
        return replace(evidence, novelty=float(novelty), embedded=embedded)

    def conclude(
        self, leaves: Sequence[Evidence], options: Options = DEFAULT_OPTIONS
    ) -> Conclusion:
        """The confidence set of the plant that all of `leaves` come from."""
        if not leaves:
            raise OptionError("no_images", "give at least one image of the plant")
        used = usable_leaves(leaves)
        counted = [leaf for leaf, counts in zip(leaves, used, strict=True) if counts]
        posterior = self._fuse(counted)
        doubts = tuple(self._doubts(counted, options.confidence))
        remarks = sorted(set(self._remarks(leaves, counted, posterior)) - set(doubts), key=repr)
        strengths = self.recipe.strengths(self.hierarchy, posterior, options)

        margins, other, odds = None, None, 0.0
        # The label audit makes evidence of its own, which has no novelty.
        if self.open_set and counted[0].novelty is not None:
            margins = measure_margins(
                self.open_set, self.classifier, leaves, counted, posterior, strengths
            )
        cutoffs = self.cutoffs(
            len(counted), options if margins else options.changed(unknown_share=0)
        )
        barriers = tuple(obstacles(doubts, remarks))
        reasons = (*barriers, *shortfall(margins, cutoffs, options.max_error))
        if margins:
            odds, margins = margins.odds, replace(margins, first=0) if barriers else margins
            unknown = _rounded(1 - cutoffs.known(odds))
            other = OtherSpecies(unknown, cutoffs.holds_other(margins.other, odds))

        probabilities = np.exp(posterior.log_probabilities) * cutoffs.known(odds)
        members = np.flatnonzero(cutoffs.holds(strengths, odds))
        members = members[np.argsort(-posterior.log_probabilities[members], kind="stable")]
        result = Result(
            confidence_set=tuple(self._candidate(i, probabilities[i]) for i in members.tolist()),
            confidence=options.confidence,
            set_probability=_rounded(probabilities[members].sum()),
            method=options.method,
            calibrated=not doubts,
            unfamiliar=counted[0].unfamiliar,
            common_taxon=common_taxon([self.species[index] for index in members]),
            leaves_used=len(counted),
            model=self.id,
            warnings=(*doubts, *remarks),
            other_species=other,
            decision="review" if reasons else "accept",
            review_reasons=reasons,
            unknown_share=options.unknown_share,
            max_error=options.max_error,
        )
        return Conclusion(result, used, probabilities, strengths, margins)

    def cutoffs(self, leaves: int, options: Options) -> Cutoffs:
        """For plants with this many usable leaves."""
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

    def _fuse(self, leaves: Sequence[Evidence]) -> Posterior:
        stacked = np.stack([leaf.log_probabilities for leaf in leaves])
        fused = fuse(stacked, self.calibration.leaf_correlation)
        return Posterior(fused, len(leaves), fmean(leaf.threshold_offset for leaf in leaves))

    def _doubts(self, counted: Sequence[Evidence], level: float) -> Iterator[Notice]:
        """The reasons why the level is not calibrated."""
        if counted[0].unfamiliar:
            yield notices.UNFAMILIAR
        if all(notices.UNTRIED_KIND in leaf.warnings for leaf in counted):
            yield notices.UNTRIED_KIND
        if doubt := self.recipe.doubt(len(counted), level):
            yield doubt

    def _remarks(
        self, leaves: Sequence[Evidence], counted: Sequence[Evidence], posterior: Posterior
    ) -> Iterator[Notice]:
        distinct = len({leaf.fingerprint for leaf in leaves})
        if distinct < len(leaves):
            yield notices.repeated_leaves(len(leaves) - distinct)
        if len(counted) < distinct:
            yield notices.unfamiliar_leaves(distinct - len(counted))
        if len(counted) > 1:
            top = np.argmax(posterior.log_probabilities)
            claims = [
                self.recipe.strengths(self.hierarchy, self._fuse([x]), _DISSENT) for x in counted
            ]
            in_own_sets = self.cutoffs(1, _DISSENT).holds(np.array(claims)[:, top], 0)
            if np.mean(~in_own_sets) >= _DISSENTING_SHARE:
                yield notices.LEAVES_DISAGREE
        for leaf in leaves:
            yield from leaf.warnings

    def _candidate(self, index: int, probability: float) -> Candidate:
        species = self.species[index]
        return Candidate(
            species.name,
            _rounded(probability),
            species.family,
            species.common_name,
            species.taxon_id,
        )


def _rounded(probability: float) -> float:
    return float(f"{probability:.6g}")
