"""An evaluation in words, the same in the terminal and in the report."""

from collections.abc import Iterator

from leafset.evaluation.metrics import Evaluation, Metrics
from leafset.results.result import NO_STATISTICS
from leafset.wording import counted, listed, percent

HEADINGS = ("top-1", "coverage", "95% interval", "set size", "unfamiliar")
ACCEPTANCE_HEADINGS = ("error allowed", "accepted", "wrong among those")
_NAMES_SHOWN = 30


def title(evaluation: Evaluation) -> str:
    items = "whole plants" if evaluation.per_plant else f"single {evaluation.image_nouns[1]}"
    level = percent(evaluation.confidence)
    among = f", among the checklist {evaluation.checklist}" if evaluation.checklist else ""
    return f"{level} {evaluation.method} sets for {items}, by model {evaluation.model}{among}"


def calibration_warning(evaluation: Evaluation) -> str | None:
    if (highest := evaluation.highest_level) is None:
        return "This model is not calibrated at any level."
    if highest < evaluation.confidence:
        return f"This model is calibrated only up to {percent(highest)}."
    if evaluation.beyond_calibration:
        return (
            f"The level is not calibrated for {counted(evaluation.beyond_calibration, 'plant')}: "
            f"too few training plants had as many {evaluation.image_nouns[1]}."
        )
    return None


def rate(value: float | None) -> str:
    return "–" if value is None else f"{value:.1%}"


def cells(metrics: Metrics) -> list[str]:
    """The number of items, then a cell for each of HEADINGS."""
    return [
        f"{metrics.n:,}",
        rate(metrics.top1),
        rate(metrics.coverage),
        _interval(metrics.coverage_interval),
        "–" if metrics.mean_size is None else f"{metrics.mean_size:.2f}",
        rate(metrics.unfamiliar_rate),
    ]


def _interval(interval: tuple[float, float] | None) -> str:
    """Where all plants fare alike the bootstrap has no width, which must not read as certainty."""
    low, high = interval or (0, 0)
    return "–" if low == high else f"{rate(low)}–{rate(high)}"


def _bracketed(interval: tuple[float, float] | None) -> str:
    return "" if (shown := _interval(interval)) == "–" else f" (95% interval {shown})"


def remarks(evaluation: Evaluation) -> Iterator[str]:
    overall = evaluation.overall
    item = evaluation.item_nouns
    if evaluation.has_plant_ids:
        yield f"The interval is a bootstrap over {counted(overall.plants, 'plant')}."
    else:
        yield (
            "Without plant ids each image counts as a plant. If images share plants, with each "
            "other or with the training data, these figures are too good."
        )
    if evaluation.training_images is None:
        yield "This model carries no features, so its training images could not be left out."
    if (promised := evaluation.promised) and promised.n:
        others = counted(overall.n - promised.n, *item)
        yield (
            f"Coverage is {rate(promised.coverage)} without {others} of species with one training "
            "plant, for which the level is not promised."
        )
    if overall.imageclef_score is not None:
        yield f"ImageCLEF score: {overall.imageclef_score:.3f}."
    if overall.failed:
        yield f"{counted(overall.failed, *item)} failed; each counts as a miss."
    if overall.unknown_species:
        names = listed([species.name for species in evaluation.unknown_species], _NAMES_SHOWN)
        lacks = "or the checklist lacks" if evaluation.checklist else "does not know"
        yield (
            f"Not counted above: {counted(overall.unknown_species, *item)} of species that the "
            f"model {lacks}: {names}."
        )


def unknown_remarks(evaluation: Evaluation) -> Iterator[str]:
    """About all items, those of unknown species too."""
    overall, items = evaluation.overall, evaluation.item_nouns[1]
    if not evaluation.acceptance:
        yield NO_STATISTICS.message
        return
    yield (
        f"With {percent(evaluation.options.assumed_share)} of plants assumed to be of unknown "
        f"species, the set held the truth for {rate(overall.open_coverage)} of all {items}"
        f'{_bracketed(overall.open_coverage_interval)}, where "another species" counts for an '
        "unknown one (the open coverage)."
    )
    if overall.n:
        shown = rate(overall.other_species_rate)
        yield f'"Another species" was in the set for {shown} of the {items} of known species.'
    if overall.accept_error is None:
        yield "No species was accepted."
    else:
        yield (
            f"{rate(overall.accept_rate)} of the answers were accepted, and "
            f"{rate(overall.accept_error)} of those were wrong"
            f"{_bracketed(overall.accept_error_interval)}; "
            f"at most {percent(evaluation.options.max_error)} was asked for."
        )
    if overall.taxon_accept_rate != overall.accept_rate:
        yield (
            f"With genera and families, {rate(overall.taxon_accept_rate)} were accepted, and "
            f"{rate(overall.taxon_accept_error)} of those were wrong."
        )
    if overall.unknown_auroc is not None:
        yield f"Unknown against known species, AUROC: {overall.unknown_auroc:.3f}."
    if overall.estimated_unknown_share is not None:
        actual = overall.unknown_species / (overall.unknown_species + overall.n)
        yield (
            f"From the images alone, {rate(overall.estimated_unknown_share)} of the {items}"
            f"{_bracketed(overall.unknown_share_interval)} seem to be of unknown species; "
            f"by their labels, {rate(actual)} are."
        )


def acceptance_rows(evaluation: Evaluation) -> Iterator[list[str]]:
    """Under ACCEPTANCE_HEADINGS."""
    for point in evaluation.acceptance:
        yield [percent(point.max_error), rate(point.accept_rate), rate(point.accept_error)]
