"""What checked plants show of a promise, and how sure that is."""

from dataclasses import dataclass
from math import exp, lgamma, log, log1p
from typing import Literal

from leafset.evaluation.alarm import Promise
from leafset.evaluation.comparison import Rate
from leafset.wording import counted

Verdict = Literal["kept", "broken", "unclear"]

# One side of a 95% interval.
_CHANCE = 0.025
# An interval that reaches no further than this past the promise rules out any grave fault.
_NEAR = 0.05
_FIGURES: dict[Promise, str] = {
    "coverage": "The set held the species for {count:,} of {of} ({share})",
    "accept_error": "The answer was wrong for {count:,} of {of} that had been accepted ({share})",
    "taxon_accept_error": "The accepted species, genus or family was wrong for {count:,} of {of} "
    "({share})",
}


@dataclass(frozen=True)
class Finding:
    promise: Promise
    verdict: Verdict
    """`kept` and `broken` are beyond chance."""
    message: str


def finding(promise: Promise, rate: Rate, promised: float) -> Finding:
    """`rate` is of at least one plant.

    >>> finding("coverage", Rate.counting(12, 20), 0.95).verdict
    'broken'
    """
    assert rate.interval
    assert rate.share is not None
    low, high = rate.interval
    if promise == "coverage":
        failures, allowed, at_best, at_worst = rate.of - rate.count, 1 - promised, 1 - high, 1 - low
    else:
        failures, allowed, at_best, at_worst = rate.count, promised, low, high
    bound = f"{'at least' if promise == 'coverage' else 'at most'} {_percent(promised)}"
    verdict: Verdict = "unclear"
    # With few plants the interval alone would call a promise broken too soon.
    if at_best > allowed and _chance_of_at_least(failures, rate.of, allowed) < _CHANCE:
        verdict, conclusion = "broken", f"The promise of {bound} is broken, beyond chance"
    elif at_worst <= allowed:
        verdict, conclusion = "kept", f"The promise of {bound} is kept, beyond chance"
    elif at_worst <= allowed + _NEAR:
        conclusion = f"That is close to the promise of {bound}, on one side or the other"
    else:
        conclusion = f"These are too few to tell whether the promise of {bound} is kept"
    figures = _FIGURES[promise].format(
        count=rate.count, of=counted(rate.of, "named plant"), share=_percent(rate.share)
    )
    sureness = f"With 95% confidence, the true rate is {_percent(low)} to {_percent(high)}"
    return Finding(promise, verdict, f"{figures}. {sureness}. {conclusion}.")


def _chance_of_at_least(failures: int, plants: int, rate: float) -> float:
    """The upper tail of the binomial distribution."""
    if rate <= 0:
        return 0
    return sum(
        exp(
            lgamma(plants + 1)
            - lgamma(count + 1)
            - lgamma(plants - count + 1)
            + count * log(rate)
            + (plants - count) * log1p(-rate)
        )
        for count in range(failures, plants + 1)
    )


def _percent(share: float) -> str:
    return f"{round(100 * share, 1):g}%"
