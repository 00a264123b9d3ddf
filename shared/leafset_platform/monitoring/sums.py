"""Counts of plants that add up over months, models and clients."""

from dataclasses import astuple, dataclass
from datetime import UTC, date, datetime
from operator import add, sub

from leafset.results.result import Result
from leafset_platform.monitoring.scoring import Score


def month_of(day: date) -> str:
    return f"{day:%Y-%m}"


def month_before(months: int) -> str:
    """The month that is so many before this one."""
    today = datetime.now(UTC)
    year, month = divmod(12 * today.year + today.month - 1 - months, 12)
    return month_of(date(year, month + 1, 1))


@dataclass(frozen=True)
class Sums:
    """A plant counts by its first answer, as a later model may have learned that very plant."""

    answered: int = 0
    accepted: int = 0
    votes: int = 0
    """On the unknown share."""
    vote_total: float = 0
    vote_squares: float = 0
    assumed: int = 0
    """Answers whose unknown share is in `assumed_total`."""
    assumed_total: float = 0
    drawn: int = 0
    skipped: int = 0
    named: int = 0
    """The fields from here on are about these."""
    unknown: int = 0
    """Their species was not among those that the answer chose from."""
    uncalibrated: int = 0
    covered: int = 0
    levels: float = 0
    named_accepted: int = 0
    wrong: int = 0
    max_errors: float = 0
    corrected: int = 0
    """Named or skipped plants whose naming was changed once their answer had been seen."""

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*map(add, astuple(self), astuple(other)))

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(*map(sub, astuple(self), astuple(other)))

    @classmethod
    def of_answer(cls, answer: Result, vote: float | None, drawn: bool) -> "Sums":
        return cls(
            answered=1,
            accepted=int(answer.decision == "accept"),
            votes=int(vote is not None),
            vote_total=vote or 0,
            vote_squares=(vote or 0) ** 2,
            assumed=int(answer.other_species is not None),
            assumed_total=(answer.other_species and answer.unknown_share) or 0,
            drawn=int(drawn),
        )

    @classmethod
    def of_naming(cls, answer: Result, score: Score | None) -> "Sums":
        """An answer that is not calibrated counts too.

        Levels are set on all kinds of plants, the unfamiliar included. And a new camera that makes
        every answer uncalibrated must not hide its misses.
        """
        if score is None:
            return cls(skipped=1)
        sums = cls(
            named=1,
            unknown=int(not score.known),
            uncalibrated=int(not answer.calibrated),
            covered=int(score.covered),
            levels=answer.confidence,
        )
        if answer.decision != "accept":
            return sums
        wrong = int(not score.first)
        return sums + cls(named_accepted=1, wrong=wrong, max_errors=answer.max_error or 0)
