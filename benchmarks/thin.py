"""Models with two or three photos to a species: python -m benchmarks.thin DATASETS

Each photo is of another plant, where the data set tells plants apart. The test split is whole.
"""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.common import KNOWN_ONLY, leaves_of, parser, print_table, trained
from leafset.datasets.collection import Leaf
from leafset.evaluation.metrics import Metrics, evaluate_cases
from leafset.workflows.weighing import weigh_cases

_DRAWS = {"imageclef2011": 8, "leafsnap": 2, "field-herbs": 8}


def thinned(leaves: Sequence[Leaf], photos: int, seed: int) -> list[Leaf]:
    species: dict[str | None, dict[str, Leaf]] = {}
    for leaf in random.Random(seed).sample(leaves, len(leaves)):
        species.setdefault(leaf.species, {}).setdefault(leaf.plant_id or leaf.path, leaf)
    return [leaf for plants in species.values() for leaf in list(plants.values())[:photos]]


def measured(train: Sequence[Leaf], test: Sequence[Leaf]) -> Metrics:
    """Without the species that have one plant, for which the level is not promised."""
    model = trained(train)
    evaluation = evaluate_cases(model, weigh_cases(model, test), KNOWN_ONLY)
    return evaluation.promised or evaluation.overall


def rows(datasets: Path) -> Iterator[tuple[object, ...]]:
    for name, draws in _DRAWS.items():
        train, test = (leaves_of(datasets / name / f"{split}.csv") for split in ("train", "test"))
        for photos in (2, 3):
            runs = [measured(thinned(train, photos, seed), test) for seed in range(draws)]
            covered = [run.coverage or 0 for run in runs]
            yield (
                *(name, photos, draws),
                f"{fmean(run.top1 or 0 for run in runs):.1%}",
                f"{fmean(covered):.1%} ({100 * min(covered):.1f}-{100 * max(covered):.1f})",
                f"{fmean(run.mean_size or 0 for run in runs):.1f}",
            )


def main() -> None:
    header = ["data", "photos a species", "draws", "top-1", "coverage at 0.95 (range)", "size"]
    print_table("Thin data", header, rows(parser(__doc__).parse_args().datasets))


if __name__ == "__main__":
    main()
