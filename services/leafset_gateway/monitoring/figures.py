"""Rates and their intervals, from sums."""

from contextlib import suppress

from pydantic import BaseModel, Field

from leafset.calibration.unknown_share import ShareEstimate, Votes
from leafset.errors import ModelError
from leafset.evaluation.comparison import Rate
from leafset.evaluation.findings import Finding, finding
from leafset_platform.errors import Outage
from leafset_platform.models.lifecycle import ModelRegistry
from leafset_platform.monitoring.records import Tally
from leafset_platform.monitoring.sums import Sums


class AuditCounts(BaseModel):
    drawn: int
    waiting: int
    named: int
    above_species: int = Field(description="Of the named: only to a genus or a family.")
    skipped: int = Field(description="The person gave no sure species, genus or family.")
    lost: int = Field(description="Deleted, expired or given up before they were named.")
    uncalibrated: int = Field(description="Of the named. They count in `coverage` too.")
    corrected: int = Field(description="Named or skipped anew, once the answer had been seen.")


class Figures(BaseModel):
    accept_rate: Rate = Field(description="Of all plants, by their first answers.")
    taxon_accept_rate: Rate = Field(description="The same, with accepted genera and families.")
    estimated_unknown_share: float | None = Field(description="From the images of those plants.")
    unknown_share_interval: tuple[float, float] | None
    assumed_unknown_share: float | None = Field(description="The mean that their answers assumed.")
    audit: AuditCounts
    level: float | None = Field(description="The mean level of the named plants' sets.")
    coverage: Rate
    coverage_at_worst: float | None = Field(
        description="If every skipped or lost plant was missed."
    )
    max_error: float | None = Field(description="The mean that the accepted ones were promised.")
    accept_error: Rate
    taxon_max_error: float | None = Field(description="The same, for those accepted at any rank.")
    taxon_accept_error: Rate
    audited_unknown_share: Rate = Field(description="Of the named species, those not known.")


def figures_of(models: ModelRegistry, model_id: str | None, tally: Tally) -> Figures:
    """Without a model, the unknown share is not estimated."""
    sums, waiting = tally
    estimate = _estimate(models, model_id, sums) if model_id and sums.votes else None
    # The two are read a moment apart.
    lost = max(sums.drawn - sums.named - sums.skipped - waiting, 0)
    return Figures(
        accept_rate=Rate.counting(sums.accepted, sums.answered),
        taxon_accept_rate=Rate.counting(sums.taxa_accepted, sums.answered),
        estimated_unknown_share=estimate.share if estimate else None,
        unknown_share_interval=estimate.interval if estimate else None,
        assumed_unknown_share=_mean(sums.assumed_total, sums.assumed),
        audit=AuditCounts(**vars(sums), waiting=waiting, lost=lost),
        level=_mean(sums.levels, sums.named),
        coverage=Rate.counting(sums.covered, sums.named),
        coverage_at_worst=_mean(sums.covered, sums.named + sums.skipped + lost),
        max_error=_mean(sums.max_errors, sums.named_accepted),
        accept_error=Rate.counting(sums.wrong, sums.named_accepted),
        taxon_max_error=_mean(sums.taxa_max_errors, sums.taxa_named),
        taxon_accept_error=Rate.counting(sums.taxa_wrong, sums.taxa_named),
        audited_unknown_share=Rate.counting(sums.unknown, sums.named - sums.above_species),
    )


def findings_of(figures: Figures) -> list[Finding]:
    found = []
    if figures.level is not None:
        found.append(finding("coverage", figures.coverage, figures.level))
    if figures.max_error is not None:
        found.append(finding("accept_error", figures.accept_error, figures.max_error))
    # With no genus or family among them, it would repeat the last.
    taxa = figures.taxon_accept_error
    if figures.taxon_max_error is not None and taxa.of > figures.accept_error.of:
        found.append(finding("taxon_accept_error", taxa, figures.taxon_max_error))
    return found


def _estimate(models: ModelRegistry, model_id: str, sums: Sums) -> ShareEstimate | None:
    with suppress(ModelError, Outage):
        votes = Votes(sums.votes, sums.vote_total, sums.vote_squares)
        return models.load(model_id).estimate_unknown_share(votes)
    return None


def _mean(total: float, count: int) -> float | None:
    return round(total / count, 6) if count else None
