"""What the accuracy benchmarks share: splits, training through the product's own path, tables."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from leafset.datasets.collection import Collection, Leaf
from leafset.datasets.reader import open_collection
from leafset.evaluation.metrics import Metrics
from leafset.model.model import Model
from leafset.options import Options, RecipeName
from leafset.workflows.plan import TrainingOptions, plan_training
from leafset.workflows.training import run_training

MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
"""The bytes in one unit of `ru_maxrss`."""
KNOWN_ONLY = Options(unknown_share=0)
"""The targets for accuracy and set size are for species that the model knows."""


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument(
        "datasets", type=Path, help="holds imageclef2011/, swedish/, flavia-grey/ and leafsnap/"
    )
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
    return run_training(plan_training(Collection(tuple(leaves)), options)).model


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
