"""Training and scoring with many species: python -m benchmarks.scale DATASETS

The features are simulated, so top-1 and sets check the calibration, and say nothing of real leaves.
Training includes reading the manifest and checking the labels.
"""

import csv
import resource
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import KNOWN_ONLY, MAXRSS_UNIT, parser, percent, print_table
from benchmarks.simulated import SimulatedFlora, species_name
from benchmarks.speed import our_rate, spread
from leafset.datasets.reader import open_collection
from leafset.features.spec import spec_for
from leafset.model.file import load_model, model_from_bytes, model_to_bytes
from leafset.model.model import Model
from leafset.system import available_cores
from leafset.training.fit import TrainingLeaves, fit_model
from leafset.workflows.label_check import check_leaves
from leafset.workflows.plan import TrainingOptions, plan_training

LEAVES_PER_PLANT = 3
NEW_PLANTS = 2000


@dataclass(frozen=True)
class Case:
    species: int
    leaves: int
    max_per_species: int | None = None
    """If given, the leaves are spread over the species with a long tail."""

    @property
    def counts(self) -> list[int]:
        shares = (np.arange(self.species) + 5.0) ** (-1.2 if self.max_per_species else 0)
        edges = np.round(np.cumsum(shares) / shares.sum() * self.leaves).astype(int)
        return [int(count) for count in np.diff(edges, prepend=0)]


CASES = {
    "100": Case(100, 3000),
    "1000": Case(1000, 30_000),
    "2000": Case(2000, 200_000, max_per_species=15),
}


def write_collection(folder: Path, counts: Sequence[int]) -> Path:
    """Its files are read as any others, but their features are simulated."""
    manifest = folder / "train.csv"
    with manifest.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["path", "species", "plant_id"])
        for species, count in enumerate(counts):
            for leaf in range(count):
                name = f"{species}-{leaf}.jpg"
                (folder / name).write_text(name)
                rows.writerow(
                    [name, species_name(species), f"{species}-{leaf // LEAVES_PER_PLANT}"]
                )
    return manifest


def measure(case: Case, leaves_per_second: float) -> Sequence[object]:
    flora = SimulatedFlora(case.species)
    options = TrainingOptions(max_per_species=case.max_per_species)
    with TemporaryDirectory() as folder:
        manifest = write_collection(Path(folder), case.counts)
        start = time.perf_counter()
        with open_collection([manifest], labelled=True) as collection:
            specimens = plan_training(collection, options).training
        seconds = time.perf_counter() - start

    indices = {species_name(index): index for index in range(case.species)}
    plants = Counter((specimen.species, specimen.plant) for specimen in specimens)
    drawn = {key: iter(flora.plant(indices[key[0]], count)) for key, count in plants.items()}
    features = [next(drawn[specimen.species, specimen.plant]) for specimen in specimens]
    leaves = TrainingLeaves(features, [s.species for s in specimens], [s.plant for s in specimens])

    start = time.perf_counter()
    fit = fit_model(leaves, spec_for("default"), {})
    check_leaves(fit, specimens)
    saved = model_to_bytes(fit.model)
    seconds += time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_UNIT

    species = [indices[name] for name, _ in plants]
    scoring, top1, sets = on_new_plants(model_from_bytes(saved), flora, species)
    return (
        f"{case.species:,}",
        f"{len(specimens):,}" + (f" of {case.leaves:,}" if case.max_per_species else ""),
        f"{seconds:.0f} s",
        f"{len(specimens) / leaves_per_second:.0f} s",
        f"{peak / 1e9:.1f} GB",
        f"{len(saved) / 1e6:.0f} MB",
        f"{1000 * scoring:.1f} ms ({percent(scoring * leaves_per_second / available_cores())})",
        top1,
        sets,
    )


def on_new_plants(
    model: Model, flora: SimulatedFlora, species: Sequence[int]
) -> tuple[float, str, str]:
    """Seconds on one core from a leaf's features to its set; top-1; coverage and size."""
    truths = np.random.default_rng(1).choice(species, NEW_PLANTS)
    leaves = [flora.plant(truth, 1)[0] for truth in truths]
    with threadpool_limits(1):
        model.weigh(leaves[0])
        start = time.perf_counter()
        sets = [model.conclude([model.weigh(leaf)], KNOWN_ONLY).result.species for leaf in leaves]
        seconds = (time.perf_counter() - start) / NEW_PLANTS
    pairs = list(zip(map(species_name, truths), sets, strict=True))
    coverage = percent(fmean(name in found for name, found in pairs))
    top1 = percent(fmean(name == found[0] for name, found in pairs))
    return seconds, top1, f"{coverage} / {fmean(map(len, sets)):.2f}"


def rows(names: Sequence[str], datasets: Path) -> Iterator[Sequence[object]]:
    scans, starter = spread(datasets / "imageclef2011" / "test.csv", 144, "scan"), load_model()
    our_rate(starter, scans[:8])
    for name in names:
        rate = our_rate(starter, scans)
        # A new process, so that its peak memory is this case's alone.
        with ProcessPoolExecutor(1, get_context("spawn")) as child:
            yield child.submit(measure, CASES[name], rate).result()


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    options = arguments.parse_args()
    print_table(
        f"Simulated floras on {available_cores()} cores",
        [
            *("species", "leaves", "training", "extracting as many scans", "peak memory"),
            *("model", "scoring (of a scan's time)", "top-1", "level 0.95"),
        ],
        rows(options.cases, options.datasets),
    )


if __name__ == "__main__":
    main()
