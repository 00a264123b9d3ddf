"""What is believed of a plant once its place and a checklist have had their say."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leafset.arrays import Flags, Floats, log_normalise
from leafset.calibration.checklist import novelty_among
from leafset.calibration.taxa import Answers, Lineage
from leafset.results.margins import ALWAYS, Margins
from leafset.scoring.fusion import Posterior, leaf_group

# An unlisted species is named if it is likelier than all other species together.
_STRONG_RESEMBLANCE = 0.5


@dataclass(frozen=True, eq=False)
class Belief:
    seen: Posterior
    """From the images alone."""
    placed: Floats
    """The log probabilities with the place and the date, (S,)."""
    listed: Flags
    rescaled: bool
    """Whether the listed species share the whole probability, as their own calibration expects."""

    @classmethod
    def of(cls, seen: Posterior, context: Floats | None, listed: Flags, rescaled: bool) -> "Belief":
        placed = seen.log_probabilities
        if context is not None:
            placed = log_normalise(placed + context)
        return cls(seen, placed, listed, rescaled)

    @property
    def posterior(self) -> Posterior:
        """What the set is cut from."""
        return replace(self.seen, log_probabilities=self._among_listed(self.placed))

    @property
    def probabilities(self) -> Floats:
        return np.exp(self._among_listed(self.placed)) * self.listed

    @cached_property
    def first(self) -> int:
        return int(np.argmax(np.where(self.listed, self.placed, -np.inf)))

    @property
    def first_probability(self) -> float:
        """What acceptance rests on. A place can hold an answer back, and never wins it acceptance.

        It would make a stranger look like the local species, too.
        """
        beliefs = (self.placed, self.seen.log_probabilities)
        return float(np.exp(min(self._among_listed(each)[self.first] for each in beliefs)))

    def higher_taxa(self, lineage: Lineage, odds: float, most: int) -> Answers:
        """From the `most` likeliest species, as in a held-out row. A place only holds back."""
        beliefs = np.array([self.placed, self.seen.log_probabilities])
        probabilities = np.exp(self._among_listed(beliefs)) * self.listed
        likeliest = np.argsort(-probabilities, kind="stable")[:, :most]
        chances = probabilities[[[0], [1]], likeliest]
        both = Answers.of(lineage, np.full(2, self.first), likeliest, chances, np.log([odds] * 2))
        masses = both.masses.min(axis=0, keepdims=True)
        return Answers(both.first[:1], masses, both.sizes[:1], both.novelties[:1])

    @property
    def listed_mass(self) -> float:
        return float(np.exp(self.seen.log_probabilities[self.listed]).sum())

    @property
    def named_mass(self) -> float:
        """The sum of `probabilities`, without its rounding."""
        return 1.0 if self.rescaled or self.listed.all() else float(self.probabilities.sum())

    @property
    def unlisted(self) -> int | None:
        """The species off the checklist that the images strongly resemble, if there is one."""
        top = int(np.argmax(self.seen.log_probabilities))
        strong = self.seen.log_probabilities[top] > np.log(_STRONG_RESEMBLANCE)
        return top if strong and not self.listed[top] else None

    def listed_strengths(self, strengths: Floats) -> Floats:
        """No unlisted species is in the set, and the first listed one always is."""
        strengths = strengths * self.listed
        if not self.listed.all():
            strengths[self.first] = ALWAYS
        return strengths

    def margins(self, strengths: Floats, vote: float) -> Margins:
        novelty, unlisted = self.seen.novelty, self.unlisted is not None
        if self.rescaled:
            novelty = float(novelty_among(novelty, self.listed_mass, self.listed))
        surely_other = self.seen.suspect or unlisted
        return Margins(
            leaf_group=leaf_group(self.seen.leaves),
            odds=math.exp(novelty),
            first=self.first_probability,
            runner_up=float(np.partition(strengths, -2)[-2]),
            other=ALWAYS if surely_other else math.exp(novelty - self.seen.threshold_offset),
            vote=1.0 if unlisted else vote,
        )

    def _among_listed(self, log_probabilities: Floats) -> Floats:
        if not self.rescaled:
            return log_probabilities
        return log_normalise(np.where(self.listed, log_probabilities, -np.inf))
