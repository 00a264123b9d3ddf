"""An evaluation in words, the same in the terminal and in the report."""

from collections.abc import Iterator

from leafset.evaluation.metrics import Evaluation, Metrics
from leafset.wording import counted, percent

HEADINGS = ("top-1", "coverage", "95% interval", "set size", "unfamiliar")


def title(evaluation: Evaluation) -> str:
    items = "whole plants" if evaluation.per_plant else "single leaves"
    level = percent(evaluation.confidence)
    return f"{level} {evaluation.method} sets for {items}, by model {evaluation.model}"


def calibration_warning(evaluation: Evaluation) -> str | None:
    if (highest := evaluation.highest_level) is None:
        return "This model is not calibrated at any level."
    if highest < evaluation.confidence:
        return f"This model is calibrated only up to {percent(highest)}."
    return None


def rate(value: float | None) -> str:
    return "–" if value is None else f"{value:.1%}"


def cells(metrics: Metrics) -> list[str]:
    """The number of items, then a cell for each of HEADINGS."""
    return [
        f"{metrics.n:,}",
        rate(metrics.top1),
        rate(metrics.coverage),
        _interval(metrics),
        "–" if metrics.mean_size is None else f"{metrics.mean_size:.2f}",
        rate(metrics.unfamiliar_rate),
    ]


def _interval(metrics: Metrics) -> str:
    """Where all plants fare alike the bootstrap has no width, which must not read as certainty."""
    low, high = metrics.coverage_interval or (0, 0)
    return "–" if low == high else f"{rate(low)}–{rate(high)}"


def remarks(evaluation: Evaluation) -> Iterator[str]:
    overall = evaluation.overall
    item = ("plant", "plants") if evaluation.per_plant else ("leaf", "leaves")
    if evaluation.has_plant_ids:
        yield f"The interval is a bootstrap over {counted(overall.plants, 'plant')}."
    else:
        yield (
            "Without plant ids each leaf counts as a plant. If leaves share plants, with each "
            "other or with the training data, these figures are too good."
        )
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
        yield (
            f"Not counted: {counted(overall.unknown_species, *item)} of species that the model "
            f"does not know, {rate(overall.unknown_unfamiliar_rate)} of them flagged as unfamiliar."
        )
