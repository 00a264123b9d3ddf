"""A fitted model: it weighs each leaf, then concludes on the plant."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from leafset.arrays import Floats, log_normalise
from leafset.errors import OptionError
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.model import notices
from leafset.model.calibration import Calibration
from leafset.model.classifier import Classifier, scenes
from leafset.model.evidence import Evidence
from leafset.model.fusion import fuse, usable_leaves
from leafset.model.hierarchy import Hierarchy
from leafset.model.recipes import Posterior, Recipe
from leafset.model.species import Species, common_taxon
from leafset.options import DEFAULT_OPTIONS, Options
from leafset.results import Candidate, Notice, Result

# Leaves disagree when this share of them rule out the plant's first species at this level.
_DISSENTING_SHARE = 0.25
_DISSENT = Options(confidence=0.95)


@dataclass(frozen=True, eq=False)
class Conclusion:
    result: Result
    used: tuple[bool, ...]
    """Whether each leaf counted."""
    probabilities: Floats
    """The plant's posterior over the model's species."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    spec: ExtractorSpec
    species: tuple[Species, ...]
    classifier: Classifier
    recipe: Recipe
    familiar_above: Floats
    """The lowest familiar value of each measure, for each framing."""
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
        scores = self.classifier.score(features.vector[None], framings)
        evidence = self.recipe.log_evidence(scores, framings)
        tried = self.recipe.speaks_for(features)
        return Evidence(
            log_probabilities=log_normalise(evidence[0]).astype(np.float32),
            fingerprint=hashlib.sha256(features.vector.tobytes()).hexdigest()[:16],
            unfamiliar=bool(np.any(scores.familiarity < self.familiar_above[framings])),
            warnings=features.warnings + (() if tried else (notices.UNTRIED_KIND,)),
            threshold_offset=self.calibration.threshold_offsets[scenes(framings)[0]],
        )

    def conclude(
        self, leaves: Sequence[Evidence], options: Options = DEFAULT_OPTIONS
    ) -> Conclusion:
        """The confidence set of the plant that all of `leaves` come from."""
        confidence, method = options.confidence, options.method
        if not leaves:
            raise OptionError("no_images", "give at least one image of the plant")
        used = usable_leaves(leaves)
        counted = [leaf for leaf, counts in zip(leaves, used, strict=True) if counts]
        fused = self._fuse(counted)
        posterior = fused.log_probabilities
        probabilities = np.exp(posterior)
        members = self.recipe.cut(self.hierarchy, fused, options)
        members = members[np.argsort(-posterior[members], kind="stable")]
        doubts = tuple(self._doubts(counted, confidence))
        remarks = sorted(set(self._remarks(leaves, counted, posterior)) - set(doubts), key=repr)
        result = Result(
            confidence_set=tuple(self._candidate(i, probabilities[i]) for i in members),
            confidence=confidence,
            set_probability=_rounded(probabilities[members].sum()),
            method=method,
            calibrated=not doubts,
            unfamiliar=counted[0].unfamiliar,
            common_taxon=common_taxon([self.species[index] for index in members]),
            leaves_used=len(counted),
            model=self.id,
            warnings=(*doubts, *remarks),
        )
        return Conclusion(result, used, probabilities)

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
        self, leaves: Sequence[Evidence], counted: Sequence[Evidence], posterior: Floats
    ) -> Iterator[Notice]:
        distinct = len({leaf.fingerprint for leaf in leaves})
        if distinct < len(leaves):
            yield notices.repeated_leaves(len(leaves) - distinct)
        if len(counted) < distinct:
            yield notices.unfamiliar_leaves(distinct - len(counted))
        if len(counted) > 1:
            top = np.argmax(posterior)
            own_sets = (self.recipe.cut(self.hierarchy, self._fuse([x]), _DISSENT) for x in counted)
            if np.mean([top not in own_set for own_set in own_sets]) >= _DISSENTING_SHARE:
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
