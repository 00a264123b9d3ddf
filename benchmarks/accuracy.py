"""The built-in models on ImageCLEF, by view and level: python -m benchmarks.accuracy DATASETS

With --full, their two encoders are also trained on other data. The photo task's score is top-1,
averaged over each plant and then over each photographer.
"""

from collections.abc import Iterator, Sequence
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
from leafset.evaluation.metrics import evaluate_cases
from leafset.model.file import load_model, starter_path
from leafset.model.model import Model
from leafset.options import METHODS
from leafset.workflows.weighing import weigh_cases

_SEEDS = 5
_STARTERS = ("starter", "starter-careful")
_ENCODERS = {"`small`": None, "`cascade`": "cascade"}


def by_level(model: Model, cases: Sequence[Case]) -> Iterator[list[str]]:
    for method in METHODS:
        for level in (0.8, 0.9, 0.95, 0.99):
            options = KNOWN_ONLY.changed(confidence=level, method=method)
            leaves = evaluate_cases(model, cases, options)
            plants = evaluate_cases(model, cases, options, per_plant=True)
            columns = [leaves.overall, *leaves.by_view.values(), plants.overall]
            if (method, level) == ("ranked", 0.8):
                yield ["top-1", *(percent(metrics.top1) for metrics in columns)]
            yield [f"`{method}` {level}", *(coverage_and_size(x, interval=True) for x in columns)]


def other_data(datasets: Path, encoder: str | None) -> Iterator[tuple[str, str]]:
    def run(name: str, task: str = "", seed: int = 0) -> tuple[Model, list[Case]]:
        train, test = (leaves_of(datasets / name / f"{x}{task}.csv") for x in ("train", "test"))
        model = trained(train, encoder=encoder, seed=seed)
        return model, weigh_cases(model, test)

    # Several seeds, as a few photographers' plants decide the score.
    runs = [run("imageclef2011", "-photos", seed) for seed in range(_SEEDS)]
    for items, per_plant in (("leaves", False), ("whole plants", True)):
        overall = (evaluate_cases(*each, per_plant=per_plant).overall for each in runs)
        scores = [metrics.imageclef_score or 0 for metrics in overall]
        spread = f"{min(scores):.3f}-{max(scores):.3f}"
        yield f"ImageCLEF's photo task, {items}: score", f"{fmean(scores):.3f} ({spread})"
    for name in ("swedish", "flavia-grey", "leafsnap"):
        metrics = evaluate_cases(*run(name), KNOWN_ONLY).overall
        yield f"{name}: top-1; sets", f"{percent(metrics.top1)}; {coverage_and_size(metrics)}"


def main() -> None:
    given = parser(__doc__).parse_args()
    test = leaves_of(given.datasets / "imageclef2011" / "test.csv")
    for name in _STARTERS:
        model = load_model(starter_path(name))
        cases = weigh_cases(model, test)
        views = sorted({case.view for case in cases if case.view})
        header = [f"`{name}`", "all leaves", *views, "whole plants"]
        print_table("ImageCLEF by view", header, by_level(model, cases))
    if given.full:
        columns = (other_data(given.datasets, encoder) for encoder in _ENCODERS.values())
        rows = ((*small, cascade[1]) for small, cascade in zip(*columns, strict=True))
        print_table("Trained on other data", ["", *_ENCODERS], rows)


if __name__ == "__main__":
    main()
