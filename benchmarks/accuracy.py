"""The `default` recipe against its targets: python -m benchmarks.accuracy DATASETS"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.common import (
    KNOWN_ONLY,
    coverage_and_size,
    decimals,
    leaves_of,
    parser,
    percent,
    print_table,
    trained,
)
from leafset.evaluation.cases import Case, weigh_cases
from leafset.evaluation.metrics import Metrics, evaluate_cases
from leafset.model.file import load_model
from leafset.model.model import Model
from leafset.options import METHODS

Row = tuple[str, str, str, str]


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def top1_row(name: str, metrics: Metrics, target: float) -> Row:
    met = round(metrics.top1 or 0, 3) >= target
    return f"{name} top-1", percent(metrics.top1), percent(target), verdict(met)


def set_row(name: str, metrics: Metrics, coverage: float, size: float) -> Row:
    met = (metrics.coverage or 0) >= coverage and (metrics.mean_size or 0) <= size
    return name, coverage_and_size(metrics, interval=True), f"{coverage:.0%} / {size}", verdict(met)


def imageclef_targets(model: Model, cases: Sequence[Case]) -> Iterator[Row]:
    at_90, at_95 = (
        evaluate_cases(model, cases, KNOWN_ONLY.changed(confidence=level)).overall
        for level in (0.9, 0.95)
    )
    yield top1_row("ImageCLEF", at_95, 0.84)
    yield set_row("ImageCLEF, level 0.90", at_90, 0.9, 2.2)
    yield set_row("ImageCLEF, level 0.95", at_95, 0.95, 4.0)
    plants = evaluate_cases(model, cases, KNOWN_ONLY, per_plant=True).overall
    yield set_row("ImageCLEF whole plants, level 0.95", plants, 0.94, 2.5)


def other_targets(datasets: Path) -> Iterator[Row]:
    model, cases = run(datasets / "imageclef2011", "-photos")
    for name, per_plant, target in (("", False, 0.73), (" whole plants,", True, 0.75)):
        score = evaluate_cases(model, cases, per_plant=per_plant).overall.imageclef_score or 0
        yield f"Photo task,{name} score", decimals(score, 3), str(target), verdict(score >= target)
    for name, folder, target in (("Swedish", "swedish", 0.997), ("Flavia", "flavia-grey", 0.996)):
        yield top1_row(name, evaluate_cases(*run(datasets / folder)).overall, target)
    leafsnap = evaluate_cases(*run(datasets / "leafsnap"), KNOWN_ONLY).overall
    yield top1_row("Leafsnap", leafsnap, 0.88)
    yield set_row("Leafsnap, level 0.95", leafsnap, 0.94, 2.5)


def by_level(model: Model, cases: Sequence[Case]) -> Iterator[list[str]]:
    for method in METHODS:
        for level in (0.8, 0.9, 0.95, 0.99):
            leaves = evaluate_cases(
                model, cases, KNOWN_ONLY.changed(confidence=level, method=method)
            )
            plants = evaluate_cases(
                model, cases, KNOWN_ONLY.changed(confidence=level, method=method), per_plant=True
            )
            columns = [leaves.overall, *leaves.by_view.values(), plants.overall]
            if (method, level) == ("ranked", 0.8):
                yield ["top-1", *(percent(metrics.top1) for metrics in columns)]
            yield [f"`{method}` {level}", *map(coverage_and_size, columns)]


def run(folder: Path, task: str = "") -> tuple[Model, list[Case]]:
    model = trained(leaves_of(folder / f"train{task}.csv"))
    return model, weigh_cases(model, leaves_of(folder / f"test{task}.csv"))


def main() -> None:
    datasets = parser(__doc__).parse_args().datasets
    starter = load_model()
    cases = weigh_cases(starter, leaves_of(datasets / "imageclef2011" / "test.csv"))
    targets = (
        row for rows in (imageclef_targets(starter, cases), other_targets(datasets)) for row in rows
    )
    print_table("Targets", ["measure", "result", "target", ""], targets)
    views = sorted({case.view for case in cases if case.view})
    print_table(
        "ImageCLEF by view", ["", "all leaves", *views, "whole plants"], by_level(starter, cases)
    )


if __name__ == "__main__":
    main()
