"""The paper's comparisons, for both recipes, at its level: python -m benchmarks.paper DATASETS

CS0 is `ranked` and CS1 is `tree`. Our data differ from the paper's:

- Swedish has its protocol, but smaller images and our own split. Flavia is small and grey.
- Its Smithsonian leaves are not available. Leafsnap and ImageCLEF's scans stand in, and are harder.
- Its marks on ImageCLEF's photos are not public, so only `default` runs there, without marks.
  Coverage is over the photos of species that have training photos, and the score is over all.
- A model of the scans or the photos alone has more species with one plant. They are counted here,
  which is why `default` falls short of 0.99.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.common import (
    KNOWN_ONLY,
    coverage_and_size,
    decimals,
    leaves_of,
    parser,
    percent,
    print_table,
    scans,
    trained,
)
from leafset.errors import ImageError
from leafset.evaluation.cases import Case, whole_plants
from leafset.evaluation.metrics import summarise
from leafset.evaluation.trials import Trial, run_trials
from leafset.model.file import load_model
from leafset.model.model import Model
from leafset.options import RECIPE_NAMES, RecipeName
from leafset.workflows.weighing import extract_leaves, weigh_cases

LEVEL = 0.99
LOW_MASS = 0.1
SIZE_BANDS = ((1, 1), (2, 2), (3, 5), (6, 10), (11, 10_000))

# Rejeb Sfar, Boujemaa and Geman 2014: tables 2 to 6, figures 20 to 24 and section 6.
PUBLISHED_SETS = {
    "Swedish": ("Swedish", "99.2% / 1.2", "99.5% / 1.3", "98.7%", "93.3%"),
    "Flavia": ("Flavia, in colour", "97.1% / 1.6", "98.1% / 2.2", "97%", "94%"),
    "Leafsnap": ("Smithsonian", "91.8%", "92.4% / about 4", "about 90%", ""),
    "ImageCLEF photos": ("ImageCLEF photos, marked", "38.4%", "58.4%", "", ""),
}
PUBLISHED_SIZES = {
    "Flavia": ("Flavia, in colour", "87.5%", "", "", "", ""),
    "Leafsnap": ("Smithsonian", "about 94%", "", "", "", ""),
    "ImageCLEF photos": ("ImageCLEF photos, marked", "", "", "", "", "about 50%"),
}
PUBLISHED_RESCUES = {
    "Leafsnap": ("Smithsonian", "", "4.2%", "0"),
    "ImageCLEF photos": ("ImageCLEF photos, marked", "", "32.5%", "0"),
}


@dataclass
class Run:
    data: str
    model: Model
    cases: list[Case]

    @property
    def heading(self) -> tuple[str, str]:
        return self.data, f"`{self.model.spec.recipe}`"

    @cached_property
    def cs0(self) -> list[Trial]:
        return run_trials(self.model, self.known, KNOWN_ONLY.changed(confidence=LEVEL))

    @cached_property
    def cs1(self) -> list[Trial]:
        return run_trials(
            self.model, self.known, KNOWN_ONLY.changed(confidence=LEVEL, method="tree")
        )

    @property
    def known(self) -> list[Case]:
        return [case for case in self.cases if case.known]

    def top(self, k: int) -> float:
        names = np.array([species.name for species in self.model.species])
        return fmean(
            any(case.species in names[np.argsort(-e.log_probabilities)[:k]] for e in case.evidence)
            for case in self.known
        )

    def flat_svm(self) -> float:
        """Top-1 of the species' own one-against-all SVMs, without the tree above them."""
        leaves = [case.leaves[0] for case in self.known]
        hits = []
        for case, item in zip(
            self.known, extract_leaves(self.model.spec, leaves, cached=True), strict=True
        ):
            if not isinstance(item, ImageError):
                classifier = self.model.scorer.classifier
                cues = classifier.read(item.vector[None], np.array([item.framing])).cues
                best = cues["own_score"].argmax()
                hits.append(self.model.species[best].name == case.species)
        return sum(hits) / len(leaves)


def runs(datasets: Path) -> Iterator[Run]:
    def run(data: str, folder: str, recipe: RecipeName, task: str = "", plain: bool = False) -> Run:
        train, test = (leaves_of(datasets / folder / f"{s}{task}.csv") for s in ("train", "test"))
        model = trained(scans(train) if plain else train, recipe)
        return Run(data, model, weigh_cases(model, scans(test) if plain else test))

    for data, folder in (
        ("Swedish", "swedish"),
        ("Flavia", "flavia-grey"),
        ("Leafsnap", "leafsnap"),
        ("ImageCLEF scans", "imageclef2011"),
    ):
        yield from (run(data, folder, recipe, plain=True) for recipe in RECIPE_NAMES)
    # The photos have no public marks, and the paper recipe needs them.
    yield run("ImageCLEF photos", "imageclef2011", "default", "-photos")


def beside(
    published: Mapping[str, Sequence[str]], rows: Sequence[Sequence[str]]
) -> Iterator[Sequence[str]]:
    for row, following in zip(rows, [*rows[1:], [""]], strict=True):
        yield row
        if row[0] != following[0] and row[0] in published:
            data, *figures = published[row[0]]
            yield data, "published", *figures, *[""] * (len(row) - len(figures) - 2)


def sets_row(run: Run) -> Sequence[str]:
    sets = (coverage_and_size(summarise(trials)) for trials in (run.cs0, run.cs1))
    rates = run.top(1), run.flat_svm(), run.top(2), run.top(5), run.top(10)
    return *run.heading, *sets, *map(percent, rates)


def sizes_row(run: Run) -> Sequence[str]:
    def shares(low: int, high: int) -> Iterator[str]:
        for trials in (run.cs1, run.cs0):
            sizes = [len(trial.result.species) for trial in trials if trial.result]
            yield percent(fmean(low <= size <= high for size in sizes))

    return *run.heading, *("{} ({})".format(*shares(*band)) for band in SIZE_BANDS)


def rescues_row(run: Run) -> Sequence[str]:
    low = [
        (ranked.covered, tree.covered)
        for ranked, tree in zip(run.cs0, run.cs1, strict=True)
        if ranked.result and ranked.truth_probability < LOW_MASS
    ]
    only = (
        low.count(outcome) / len(low) if low else None for outcome in ((False, True), (True, False))
    )
    return *run.heading, str(len(low)), *map(percent, only)


def imageclef_rows(run: Run) -> Iterator[Sequence[str]]:
    def row(part: str, cases: Sequence[Case]) -> Sequence[str]:
        leaves, plants = (
            summarise(
                run_trials(run.model, items, KNOWN_ONLY.changed(confidence=LEVEL, method="tree"))
            )
            for items in (cases, whole_plants(cases))
        )
        scores = (decimals(metrics.imageclef_score, 3) for metrics in (leaves, plants))
        return *run.heading, part, *scores, *map(coverage_and_size, (leaves, plants))

    yield row("all", run.cases)
    for column in ("view", "content"):
        values = sorted({case.leaves[0].manifest_row.columns[column] for case in run.cases})
        for value in values if len(values) > 1 else ():
            cases = [c for c in run.cases if c.leaves[0].manifest_row.columns[column] == value]
            yield row(f"{column}: {value} ({len(cases)})", cases)


def main() -> None:
    datasets = parser(__doc__).parse_args().datasets
    done, lead = list(runs(datasets)), ["data", "recipe"]
    print_table(
        f"Sets at level {LEVEL} (coverage / size), and single answers",
        [*lead, "CS0", "CS1", "MAP", "flat SVM", "top-2", "top-5", "top-10"],
        beside(PUBLISHED_SETS, [sets_row(run) for run in done]),
    )
    print_table(
        "Share of CS1 (and CS0) sets by size",
        [*lead, "1", "2", "3-5", "6-10", "over 10"],
        beside(PUBLISHED_SIZES, [sizes_row(run) for run in done]),
    )
    print_table(
        f"Leaves whose species has a posterior under {LOW_MASS}",
        [*lead, "leaves", "only in CS1", "only in CS0"],
        beside(PUBLISHED_RESCUES, [rescues_row(run) for run in done]),
    )
    starter = load_model()
    test = leaves_of(datasets / "imageclef2011" / "test.csv")
    imageclef = [Run("ImageCLEF", starter, weigh_cases(starter, test)), *done[-3:]]
    published = ("ImageCLEF photos, marked", "published")
    print_table(
        "ImageCLEF: one leaf against a whole plant",
        [*lead, "part", "score, leaf", "score, plant", "CS1, leaf", "CS1, plant"],
        [
            *(row for run in imageclef for row in imageclef_rows(run)),
            (*published, "all", "0.525", "0.626", "58.4%", "74.5%"),
            (*published, "leaf, branch, foliage", "", "", "53.4%, 60.3%, 61.5%", ""),
        ],
    )


if __name__ == "__main__":
    main()
