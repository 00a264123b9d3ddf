"""Whether a promised rate of failures is exceeded beyond chance, asked again after every plant.

This is the Shiryaev-Roberts procedure with a head start. The evidence is the sum, over every plant
at which the rate may have risen, of the likelihood ratio of that rise. While the promise is kept it
grows by at most 1 a plant on average, whatever each plant's own promised rate.
"""

from dataclasses import dataclass
from typing import Literal

Promise = Literal["coverage", "accept_error", "taxon_accept_error"]

THRESHOLDS: dict[Promise, float] = {
    "coverage": 16_000,
    "accept_error": 200_000,
    "taxon_accept_error": 200_000,
}
"""Together they raise a false alarm in under 5% of streams of 1,000 plants. Coverage has most of
that budget, since it needs it all to show a fall from 95% to 85% within 150 plants."""

# The rise that is looked for multiplies the odds of a failure by this: from 5% to 13%.
_ODDS_RATIO = 2.84
# About the evidence that a long run of kept promises has, so that a start is no blind spot.
_HEAD_START = 50.0


@dataclass(frozen=True)
class Alarm:
    """Once raised, it stays so until the evidence is back where it began."""

    promise: Promise
    evidence: float = _HEAD_START
    raised: bool = False

    def after(self, failed: bool, promised_rate: float) -> "Alarm":
        """With one more plant, which was promised to fail with at most this chance."""
        likelihood_ratio = (_ODDS_RATIO if failed else 1) / (1 + promised_rate * (_ODDS_RATIO - 1))
        evidence = (self.evidence + 1) * likelihood_ratio
        # Capped, so that a long fault takes no longer to clear than a short one.
        if evidence >= (threshold := THRESHOLDS[self.promise]):
            return Alarm(self.promise, threshold, True)
        return Alarm(self.promise, evidence, self.raised and evidence > _HEAD_START)
