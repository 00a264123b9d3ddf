"""Species that the model does not know, by the thirds protocol.

Each third of the test species is left out of training in turn, and every test leaf is then
identified. The three runs are pooled. python -m benchmarks.unknown DATASETS
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.common import leaves_of, parser, print_table, species_groups, trained
from leafset.arrays import Floats
from leafset.evaluation.cases import Case, whole_plants
from leafset.evaluation.trials import Trial, by_plant, run_trials
from leafset.evaluation.unknown import estimate_share, unknown_auroc
from leafset.model.model import Model
from leafset.options import Options
from leafset.workflows.weighing import weigh_cases

Run = tuple[Model, list[Case]]
Measure = Callable[[Trial], float]
RESAMPLES = 1000


def thirds(folder: Path, encoder: str | None = None) -> list[Run]:
    train, test = (leaves_of(folder / f"{split}.csv") for split in ("train", "test"))
    models = (
        trained((leaf for leaf in train if leaf.species not in group), encoder=encoder)
        for group in species_groups(test)
    )
    return [(model, weigh_cases(model, test)) for model in models]


def pooled(runs: Sequence[Run], options: Options) -> list[Trial]:
    return [trial for model, cases in runs for trial in run_trials(model, cases, options)]


class Bootstrap:
    """Rates with unknown items weighted to a share, and intervals from resampling plants."""

    def __init__(self, trials: Sequence[Trial], share: float) -> None:
        self.plants, self.share = by_plant(trials), share
        count = len(self.plants)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        self.counts = np.vstack([np.ones(count), draws])

    def mean(self, measure: Measure, known: bool) -> Floats:
        own = [[trial for trial in plant if trial.case.known == known] for plant in self.plants]
        totals, sizes = [sum(map(measure, plant)) for plant in own], list(map(len, own))
        means: Floats = (self.counts @ totals) / np.maximum(self.counts @ sizes, 1)
        return means

    def weighted(self, measure: Measure) -> Floats:
        return (1 - self.share) * self.mean(measure, True) + self.share * self.mean(measure, False)


def shown(values: Floats, style: str = ".1%") -> str:
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return f"{values[0]:{style}} ({low:{style}}-{high:{style}})".replace("%-", "-")


def figures(runs: Sequence[Run]) -> Iterator[tuple[str, str]]:
    plants = by_plant(pooled(runs, Options()))
    draws = np.random.default_rng(0).integers(len(plants), size=(200, len(plants)))
    aurocs = [
        unknown_auroc([trial for index in draw for trial in plants[index]])
        for draw in (range(len(plants)), *draws)
    ]
    yield "AUROC of unknown against known", shown(np.array(aurocs), ".3f")
    for name, share in (("a third", 1 / 3), ("a tenth", 0.1)):
        rates = Bootstrap(pooled(runs, Options(unknown_share=share)), share)
        accepted = rates.weighted(lambda trial: trial.accepted)
        wrong = rates.weighted(lambda trial: trial.accepted and not trial.first)
        sizes = rates.weighted(lambda trial: len(trial.result.species) if trial.result else 0)
        other = rates.mean(lambda trial: trial.holds_other_species, known=True)
        yield f"{name} unknown: open coverage", shown(rates.weighted(lambda trial: trial.covered))
        yield "accepted", shown(accepted)
        yield "wrong among those", shown(wrong / np.maximum(accepted, 1e-9))
        yield "named species in a set", shown(sizes, ".2f")
        yield 'known ones that show "another species"', shown(other)
    tree = Bootstrap(pooled(runs, Options(unknown_share=1 / 3, method="tree")), 1 / 3)
    yield "a third unknown, `tree`: open coverage", shown(tree.weighted(lambda t: t.covered))


def estimates(runs: Sequence[Run]) -> Iterator[tuple[str, str]]:
    """Each run's own estimate, on the largest random part of its items that has the true share."""
    rng = np.random.default_rng(0)
    judged = [(model, run_trials(model, cases, Options())) for model, cases in runs]
    for name, share in (("0", 0), ("a third", 1 / 3), ("two thirds", 2 / 3)):
        found = []
        for model, trials in judged:
            kinds = [[t for t in trials if t.case.known == known] for known in (True, False)]
            total = min(len(kinds[0]) / (1 - share), len(kinds[1]) / max(share, 1e-9))
            part = [
                kind[index]
                for kind, own in zip(kinds, (1 - share, share), strict=True)
                for index in rng.permutation(len(kind))[: round(total * own)]
            ]
            estimate = estimate_share(model, part)
            found.append(f"{estimate.share:.2f}" if estimate else "none")
        yield f"estimated share in each run, when it is {name}", ", ".join(found)


def as_plants(runs: Sequence[Run]) -> list[Run]:
    return [(model, whole_plants(cases)) for model, cases in runs]


def table(name: str, runs: Sequence[Run]) -> None:
    columns = [[*figures(items), *estimates(items)] for items in (runs, as_plants(runs))]
    rows = (
        (measure, leaves, plants) for (measure, leaves), (_, plants) in zip(*columns, strict=True)
    )
    print_table(f"Unknown species in {name}", ["", "leaves", "whole plants"], rows)


def main() -> None:
    datasets = parser(__doc__).parse_args().datasets
    for name in ("imageclef2011", "passiflora"):
        table(name, thirds(datasets / name))
    table("imageclef2011, with the cascade", thirds(datasets / "imageclef2011", "cascade"))


if __name__ == "__main__":
    main()
