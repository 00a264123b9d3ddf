"""What the benchmarks share: arguments, splits, training through the product's own path, tables."""

import argparse
import hashlib
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from leafset.datasets.collection import Collection, Leaf
from leafset.datasets.reader import open_collection
from leafset.evaluation.metrics import Metrics
from leafset.model.file import model_from_bytes, model_to_bytes
from leafset.model.model import Model
from leafset.options import Options, RecipeName
from leafset.workflows.plan import TrainingOptions, plan_training
from leafset.workflows.training import run_training

MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
"""The bytes in one unit of `ru_maxrss`."""
KNOWN_ONLY = Options(unknown_share=0)
SHARED_MODELS = "BENCHMARK_MODELS"
"""Names a folder in which the benchmarks of one run keep the models that they train."""


def parser(description: str | None, *, needs_data: bool = True) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    about = "the folder of the data sets in docs/benchmarks.md" if needs_data else "not needed"
    arguments.add_argument("datasets", type=Path, nargs=None if needs_data else "?", help=about)
    arguments.add_argument("--full", action="store_true", help="the long form, if there is one")
    return arguments


def leaves_of(manifest: Path) -> list[Leaf]:
    with open_collection([manifest], labelled=True) as collection:
        return list(collection.leaves)


def species_groups(test: Sequence[Leaf]) -> list[set[str | None]]:
    """The test species in thirds, each to be left out or thinned in turn."""
    names = sorted({leaf.species for leaf in test if leaf.species})
    return [set(names[start::3]) for start in range(3)]


def scans(leaves: Iterable[Leaf]) -> list[Leaf]:
    return [leaf for leaf in leaves if leaf.field("view") != "photo"]


def trained(
    leaves: Iterable[Leaf],
    recipe: RecipeName = "default",
    *,
    encoder: str | None = None,
    seed: int = 0,
) -> Model:
    # The Swedish protocol has "Populus" as a class beside "Populus tremula".
    options = TrainingOptions(
        recipe=recipe, keep_genera=True, pictures=False, encoder=encoder, seed=seed
    )
    collection, kept = Collection(tuple(leaves)), None
    if folder := os.environ.get(SHARED_MODELS):
        named = [(leaf.path, leaf.species, leaf.size) for leaf in collection.leaves]
        kept = Path(
            folder, hashlib.sha256(repr((named, recipe, encoder, seed)).encode()).hexdigest()
        )
        if kept.exists():
            return model_from_bytes(kept.read_bytes())
    file = model_to_bytes(run_training(plan_training(collection, options)).model)
    if kept:
        kept.write_bytes(file)
    return model_from_bytes(file)


def percent(rate: float | None) -> str:
    return "" if rate is None else f"{rate:.1%}"


def decimals(value: float | None, places: int = 2) -> str:
    return "" if value is None else f"{value:.{places}f}"


def coverage_and_size(metrics: Metrics, *, interval: bool = False) -> str:
    coverage = percent(metrics.coverage)
    if interval and metrics.coverage_interval:
        low, high = metrics.coverage_interval
        coverage += f" ({100 * low:.1f}-{100 * high:.1f})"
    return f"{coverage} / {decimals(metrics.mean_size)}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows appear as they are computed."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header)):
        print("| " + " | ".join(row) + " |", flush=True)
    for cells in rows:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
