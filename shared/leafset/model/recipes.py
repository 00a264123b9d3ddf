"""How each recipe turns the engine's scores into probabilities, and those into a set."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from leafset.arrays import Floats, Ints
from leafset.calibration.sets import ALWAYS_COVERED, credible_set, nonconformity
from leafset.calibration.table import Calibration
from leafset.features.leaf import LeafFeatures
from leafset.model import notices
from leafset.options import Options
from leafset.results.margins import ALWAYS, strength
from leafset.results.result import Notice
from leafset.scoring.classifier import LeafScores, blend_cues
from leafset.scoring.hierarchy import Hierarchy


@dataclass(frozen=True, eq=False)
class Posterior:
    """What a plant's leaves say together."""

    log_probabilities: Floats
    leaves: int
    threshold_offset: float


class Recipe(Protocol):
    @property
    def calibration(self) -> Calibration: ...

    def log_evidence(self, scores: LeafScores, framings: Ints) -> Floats:
        """For each leaf and species, (n, S), up to a constant per leaf."""

    def speaks_for(self, leaf: LeafFeatures) -> bool:
        """False for a kind of image that the level was never tried on."""

    def strengths(self, hierarchy: Hierarchy, posterior: Posterior, options: Options) -> Floats:
        """Each species' claim to a place in the set, (S,), to compare with a cut-off."""

    def doubt(self, leaves: int, level: float) -> Notice | None:
        """Why the level is not calibrated for this many leaves, if it is not."""


@dataclass(frozen=True, eq=False)
class PaperRecipe:
    """The network's posterior, taken at its word."""

    calibration: Calibration

    def log_evidence(self, scores: LeafScores, framings: Ints) -> Floats:
        return scores.log_likelihood

    def speaks_for(self, leaf: LeafFeatures) -> bool:
        return True

    def strengths(self, hierarchy: Hierarchy, posterior: Posterior, options: Options) -> Floats:
        belief = posterior.log_probabilities
        strengths = np.zeros(len(belief))
        strengths[credible_set(hierarchy, belief, options.method, options.confidence)] = ALWAYS
        return strengths

    def doubt(self, leaves: int, level: float) -> Notice | None:
        return notices.POSTERIOR_ONLY


@dataclass(frozen=True, eq=False)
class DefaultRecipe:
    """A blend of the engine's cues, cut at thresholds from held-out plants."""

    calibration: Calibration
    blend: Floats
    """The cues' weights for each framing."""

    def log_evidence(self, scores: LeafScores, framings: Ints) -> Floats:
        return blend_cues(scores.cues, self.blend[framings])

    def speaks_for(self, leaf: LeafFeatures) -> bool:
        return self.calibration.speaks_for(leaf)

    def strengths(self, hierarchy: Hierarchy, posterior: Posterior, options: Options) -> Floats:
        belief, method, level = posterior.log_probabilities, options.method, options.confidence
        scores = nonconformity(hierarchy, belief, method, posterior.threshold_offset)
        sure = ALWAYS_COVERED
        if not self.calibration.held_out(method, posterior.leaves).supports(level):
            # Past the data's reach, the set keeps growing on the posterior's word.
            sure = scores[credible_set(hierarchy, belief, method, level)].max()
        return np.where(scores <= sure, ALWAYS, strength(scores))

    def doubt(self, leaves: int, level: float) -> Notice | None:
        if not self.calibration.by_plant:
            return notices.NO_PLANT_IDS
        if not self.calibration.held_out("ranked", leaves).supports(level):
            return notices.too_few_plants(self.calibration, leaves, level)
        return None
