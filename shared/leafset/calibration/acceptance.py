"""Which answers can be accepted with their error within `max_error`, unknown species counted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafset.arrays import Floats, Ints
from leafset.calibration.table import TOLERANCE, Group, Rows

NEVER_ACCEPTED = 2.0
# An answer that is more likely wrong than right is not accepted, even if the average allows it.
_LEAST_ACCEPTED = 0.5


@dataclass(frozen=True, eq=False)
class Mixture:
    """Known rows and then unknown ones, weighted to a share of unknown plants."""

    known: Rows
    unknown: Rows
    unknown_species: int
    share: float

    @classmethod
    def of(cls, group: Group, share: float) -> "Mixture":
        assert group.unknown
        return cls(group.known, group.unknown, group.unknown_species, share)

    @property
    def prior_odds(self) -> float:
        return self.share / (1 - self.share)

    @cached_property
    def species_chances(self) -> Floats:
        """The probability of each row's first species."""
        kinds = self.known, self.unknown
        chances: Floats = np.concatenate([r.first + r.log_known(self.prior_odds) for r in kinds])
        return np.exp(chances)

    @property
    def species_errors(self) -> Floats:
        return np.concatenate([self.known.wrong_first, self.unknown.wrong_first], dtype=float)

    def species_cutoff(self, max_error: float) -> float:
        if self.hangs_on_one_species(1, max_error):
            return NEVER_ACCEPTED
        return self.cutoff(self.species_chances[:, None], self.species_errors[:, None], max_error)

    def hangs_on_one_species(self, error: float, max_error: float) -> bool:
        """The next unknown species may be a known one's double. After few, that is too likely.

        `error` is how often such a double would be answered wrongly.
        """
        return error * self.share / (self.unknown_species + 1) > max_error / 2

    def cutoff(self, chances: Floats, errors: Floats, max_error: float) -> float:
        """The lowest of the rows' `chances` down to which they are rarely enough wrong.

        Both are (n, ranks). Chances rise with the rank, and a row takes the lowest that passes.
        The margin is one more plant, accepted as often as the others and wrong whenever it is. The
        accepted plants must also be so many that one of them is within the rate.
        """
        per_known = (1 - self.share) / self.known.plants
        per_unknown = self.share / self.unknown.plants
        masses = np.append(self.known.weights * per_known, self.unknown.weights * per_unknown)
        # A falling cut-off meets a row's highest rank first, and each lower one then replaces it.
        steps = [-np.diff(masses[:, None] * x, append=0) for x in (np.ones_like(errors), errors)]
        order = np.argsort(-chances, axis=None, kind="stable")
        accepted, wrong = (np.cumsum(each.ravel()[order]) for each in steps)
        chances = chances.ravel()[order]
        one_plant, allowed = per_known + per_unknown, max_error + TOLERANCE
        safe = (
            (wrong + one_plant * accepted <= allowed * (1 + one_plant) * accepted)
            & (one_plant / (accepted + one_plant) <= allowed)
            & (chances >= _LEAST_ACCEPTED)
            # Rows with equal chances are accepted together.
            & np.append(chances[1:] < chances[:-1], True)
        )
        return float(chances[safe].min()) if safe.any() else NEVER_ACCEPTED


def lone_share(rows: Rows, plants_per_species: Ints) -> float:
    """The share of plants that are of species with one training plant, and that `rows` lack.

    The only plant of a species is never held out. One of a pair stands for it, as it too is judged
    against a single plant. What such rows cannot stand for, unknown species must.
    """
    lone = np.count_nonzero(plants_per_species == 1) / max(plants_per_species.sum(), 1)
    of_pairs = plants_per_species[rows.species] == 2
    held, promised = (np.average(of_pairs, weights=w) for w in (rows.weights, rows.promised))
    return max(float(lone + (1 - lone) * promised - held), 0)
