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
    taxa_accepted: int = 0
    """At any rank."""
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
    above_species: int = 0
    """Named only to a genus or a family."""
    unknown: int = 0
    """Of the others: their species was not among those that the answer chose from."""
    uncalibrated: int = 0
    covered: int = 0
    levels: float = 0
    named_accepted: int = 0
    wrong: int = 0
    max_errors: float = 0
    taxa_named: int = 0
    """Those whose accepted taxon could be judged."""
    taxa_wrong: int = 0
    taxa_max_errors: float = 0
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
            taxa_accepted=int(answer.accepted_taxon is not None),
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
            above_species=int(score.rank != "species"),
            unknown=int(score.rank == "species" and not score.known),
            uncalibrated=int(not answer.calibrated),
            covered=int(score.covered),
            levels=answer.confidence,
        )
        promised, is_right = answer.max_error or 0, score.taxon_right
        if answer.decision == "accept":
            is_right = score.first
            sums += cls(named_accepted=1, wrong=int(not is_right), max_errors=promised)
        if is_right is not None:
            sums += cls(taxa_named=1, taxa_wrong=int(not is_right), taxa_max_errors=promised)
        return sums
