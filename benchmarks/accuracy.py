"""The `default` recipe against its targets: python -m benchmarks.accuracy DATASETS"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean

from benchmarks.common import (
    KNOWN_ONLY,
    coverage_and_size,
    leaves_of,
    parser,
    percent,
    print_table,
    trained,
)
from leafset.evaluation.cases import Case
from leafset.evaluation.metrics import Metrics, evaluate_cases
from leafset.model.file import load_model, starter_path
from leafset.model.model import Model
from leafset.options import METHODS
from leafset.workflows.weighing import weigh_cases

_SEEDS = 5
_STARTERS = {"small": "starter", "cascade": "starter-careful"}


@dataclass(frozen=True)
class Measure:
    name: str
    result: str
    target: str
    met: bool


def top1(name: str, metrics: Metrics, target: float) -> Measure:
    met = round(metrics.top1 or 0, 3) >= target
    return Measure(f"{name} top-1", percent(metrics.top1), percent(target), met)


def sets(name: str, metrics: Metrics, coverage: float, size: float) -> Measure:
    met = (metrics.coverage or 0) >= coverage and (metrics.mean_size or 0) <= size
    result = coverage_and_size(metrics, interval=True)
    return Measure(name, result, f"{coverage:.0%} / {size}", met)


@cache
def starter_run(datasets: Path, encoder: str) -> tuple[Model, list[Case]]:
    model = load_model(starter_path(_STARTERS[encoder]))
    return model, weigh_cases(model, leaves_of(datasets / "imageclef2011" / "test.csv"))


def imageclef(datasets: Path, encoder: str) -> Iterator[Measure]:
    model, cases = starter_run(datasets, encoder)
    at_90, at_95 = (
        evaluate_cases(model, cases, KNOWN_ONLY.changed(confidence=level)) for level in (0.9, 0.95)
    )
    yield top1("ImageCLEF", at_95.overall, 0.89)
    yield sets("ImageCLEF, level 0.90", at_90.overall, 0.9, 1.15)
    yield sets("ImageCLEF, level 0.95", at_95.overall, 0.95, 1.5)
    lowest = min(view.coverage or 0 for view in at_95.by_view.values())
    yield Measure("its least covered view", percent(lowest), "92%", lowest >= 0.92)
    plants = evaluate_cases(model, cases, KNOWN_ONLY, per_plant=True).overall
    yield sets("ImageCLEF whole plants, level 0.95", plants, 0.95, 1.2)


def photos(datasets: Path, encoder: str) -> Iterator[Measure]:
    """The mean over seeds and their range, as a few photographers' plants decide the score."""
    runs = [run(datasets / "imageclef2011", encoder, "-photos", seed) for seed in range(_SEEDS)]
    for name, per_plant, target in (("", False, 0.84), (" whole plants,", True, 0.87)):
        overall = (evaluate_cases(*each, per_plant=per_plant).overall for each in runs)
        scores = [metrics.imageclef_score or 0 for metrics in overall]
        result = f"{fmean(scores):.3f} ({min(scores):.3f}-{max(scores):.3f})"
        yield Measure(f"Photo task,{name} score", result, str(target), fmean(scores) >= target)


def clean_scans(datasets: Path, encoder: str) -> Iterator[Measure]:
    for name, folder, target in (("Swedish", "swedish", 0.997), ("Flavia", "flavia-grey", 0.996)):
        yield top1(name, evaluate_cases(*run(datasets / folder, encoder)).overall, target)


def leafsnap(datasets: Path, encoder: str) -> Iterator[Measure]:
    metrics = evaluate_cases(*run(datasets / "leafsnap", encoder), KNOWN_ONLY).overall
    yield top1("Leafsnap", metrics, 0.92)
    yield sets("Leafsnap, level 0.95", metrics, 0.95, 1.3)


_PARTS = {part.__name__: part for part in (imageclef, photos, clean_scans, leafsnap)}


def target_rows(datasets: Path, parts: Iterable[str]) -> Iterator[tuple[str, ...]]:
    for part in parts:
        measured = (_PARTS[part](datasets, encoder) for encoder in _STARTERS)
        for small, cascade in zip(*measured, strict=True):
            verdict = "met" if cascade.met else "**missed**"
            yield small.name, small.result, cascade.result, cascade.target, verdict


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


def run(folder: Path, encoder: str, task: str = "", seed: int = 0) -> tuple[Model, list[Case]]:
    model = trained(leaves_of(folder / f"train{task}.csv"), encoder=encoder, seed=seed)
    return model, weigh_cases(model, leaves_of(folder / f"test{task}.csv"))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=_PARTS, action="append")
    chosen = arguments.parse_args()
    parts = chosen.only or _PARTS
    header = ["measure", "`small`", "`cascade`", "the cascade's target", ""]
    print_table("Targets", header, target_rows(chosen.datasets, parts))
    for encoder in _STARTERS if "imageclef" in parts else ():
        model, cases = starter_run(chosen.datasets, encoder)
        views = sorted({case.view for case in cases if case.view})
        header = [f"`{_STARTERS[encoder]}`", "all leaves", *views, "whole plants"]
        print_table("ImageCLEF by view", header, by_level(model, cases))


if __name__ == "__main__":
    main()
