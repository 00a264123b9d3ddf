"""A fitted model: it weighs each leaf, then concludes on the plant."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from leafset.arrays import Floats, Ints, log_normalise
from leafset.errors import OptionError
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.model import notices
from leafset.model.calibration import Calibration
from leafset.model.classifier import Classifier, blend_cues, scenes
from leafset.model.evidence import Evidence
from leafset.model.fusion import fuse, usable_leaves
from leafset.model.hierarchy import Hierarchy
from leafset.model.sets import credible_set, surprises
from leafset.model.species import Species, common_taxon
from leafset.options import DEFAULT_OPTIONS, Method, Options
from leafset.results import Candidate, Notice, Result

# Leaves disagree when this share of them rule out the plant's first species at this level.
_DISSENTING_SHARE = 0.25
_DISSENT_LEVEL = 0.95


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
    blend: Floats | None
    """The cues' weights for each framing. None for the paper's untempered posterior."""
    familiar_above: Floats
    """The lowest familiar value of each measure, for each framing."""
    calibration: Calibration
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

    def weigh(self, features: LeafFeatures) -> Evidence:
        framings = np.array([features.framing])
        reading = self.classifier.read(features.vector[None], framings)
        if self.blend is None:
            evidence = reading.log_likelihood
        else:
            evidence = blend_cues(reading.cues, self.blend[framings])
        tried = self.blend is None or self.calibration.speaks_for(features)
        return Evidence(
            log_probabilities=log_normalise(evidence[0]).astype(np.float32),
            fingerprint=hashlib.sha256(features.vector.tobytes()).hexdigest()[:16],
            unfamiliar=bool(np.any(reading.familiarity < self.familiar_above[framings])),
            warnings=features.warnings + (() if tried else (notices.UNTRIED_KIND,)),
            strictness=self.calibration.strictness[scenes(framings)[0]],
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
        posterior = self._fuse(counted)
        probabilities = np.exp(posterior)
        members = self._cut(posterior, counted, confidence, method)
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

    def _fuse(self, leaves: Sequence[Evidence]) -> Floats:
        stacked = np.stack([leaf.log_probabilities for leaf in leaves])
        return fuse(stacked, self.calibration.leaf_correlation)

    def _cut(
        self, posterior: Floats, leaves: Sequence[Evidence], level: float, method: Method
    ) -> Ints:
        if self.blend is None:
            return credible_set(self.hierarchy, posterior, method, level)
        held_out = self.calibration.held_out(method, len(leaves))
        strictness = fmean(leaf.strictness for leaf in leaves)
        surprise = surprises(self.hierarchy, posterior, method, strictness)
        threshold = held_out.threshold(level)
        if not held_out.supports(level):
            # Past the data's reach, the set keeps growing on the posterior's word.
            believed = credible_set(self.hierarchy, posterior, method, level)
            threshold = max(threshold, surprise[believed].max())
        return np.flatnonzero(surprise <= threshold)

    def _doubts(self, counted: Sequence[Evidence], level: float) -> Iterator[Notice]:
        """The reasons why the level is not calibrated."""
        if counted[0].unfamiliar:
            yield notices.UNFAMILIAR
        if all(notices.UNTRIED_KIND in leaf.warnings for leaf in counted):
            yield notices.UNTRIED_KIND
        if self.blend is None:
            yield notices.POSTERIOR_ONLY
        elif not self.calibration.by_plant:
            yield notices.NO_PLANT_IDS
        elif not self.calibration.held_out("ranked", len(counted)).supports(level):
            yield notices.too_few_plants(self.calibration, len(counted), level)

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
            own_sets = (self._cut(self._fuse([x]), [x], _DISSENT_LEVEL, "ranked") for x in counted)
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
