"""What calibrating on checked plants has changed."""

from collections.abc import Iterator
from dataclasses import dataclass

from leafset.evaluation.metrics import Metrics
from leafset.evaluation.summary import rate
from leafset.wording import percent


@dataclass(frozen=True)
class Change:
    """The guarantees at work on the checked plants."""

    items: str
    """What was answered, such as `single leaves` or `whole plants`."""
    before: Metrics
    after: Metrics
    """Each plant is answered by a calibration on the others, so these are not flattered."""

    def rows(self) -> Iterator[tuple[str, str, str]]:
        """A heading, then the figure before and after."""
        before, after = map(_figures, (self.before, self.after))
        return ((heading, before[heading], after[heading]) for heading in before)


@dataclass(frozen=True)
class CalibrationReport:
    plants: int
    """Of the model's species. Records that may be of one plant count once."""
    unknown_plants: int
    plants_needed: int
    """For the level."""
    plants_advised: int
    """For a steady one."""
    confidence: float
    changes: tuple[Change, ...]
    summary: tuple[str, ...]
    """In sentences."""


def old_promise(single: Change, level: float, max_error: float) -> Iterator[str]:
    """Whether the earlier guarantees held on these plants."""
    before, promised = single.before, percent(level)
    low, high = before.open_coverage_interval or (0, 1)
    held = f"Before, the sets of {single.items} held the truth for {rate(before.open_coverage)}"
    if high < level:
        yield f"{held}, which is short of {promised} beyond chance."
    elif level < low < high:
        yield f"{held}, which is more than {promised}, so they were longer than they need be."
    else:
        yield f"{held}, which these plants cannot tell from {promised}."
    if before.accept_error_interval and before.accept_error_interval[0] > max_error:
        wrong = rate(before.accept_error)
        yield f"{wrong} of the accepted answers were wrong, where {percent(max_error)} is allowed."


def _figures(metrics: Metrics) -> dict[str, str]:
    return {
        "set held the species": rate(metrics.coverage),
        'the same, with "another species"': rate(metrics.open_coverage),
        "species in a set": f"{metrics.mean_size or 0:.2f}",
        "unfamiliar": rate(metrics.unfamiliar_rate),
        "accepted": rate(metrics.accept_rate),
        "wrong among the accepted": rate(metrics.accept_error),
        "accepted at some rank": rate(metrics.taxon_accept_rate),
        "wrong among those": rate(metrics.taxon_accept_error),
    }
