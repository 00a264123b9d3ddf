"""Species that the model does not know, by the thirds protocol.

Each third of the test species is left out of training in turn. Collections with several true shares
of unknown species are drawn from the test split, and identified with the default options. The three
runs are pooled, with three draws from each. All thresholds come from the training data, and the set
size is that of known plants. --full adds Passiflora and world-photos to ImageCLEF.

python -m benchmarks.unknown DATASETS [--full]
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.common import (
    decimals,
    leaves_of,
    parser,
    percent,
    print_table,
    species_groups,
    trained,
)
from leafset.evaluation.cases import Case, whole_plants
from leafset.evaluation.metrics import summarise
from leafset.evaluation.trials import Trial, run_trials
from leafset.model.model import Model
from leafset.options import DEFAULT_OPTIONS
from leafset.workflows.weighing import weigh_cases

Run = tuple[Model, list[Case]]
SHARES = {"none": 0, "a tenth": 0.1, "a third": 1 / 3, "two thirds": 2 / 3, "nine tenths": 0.9}
DRAWS = 3
HEADER = (
    *("unknown", "share assumed", "open coverage", "named species", 'known with "another"'),
    *("species accepted", "wrong", "some rank accepted", "wrong", "wrong answers a draw"),
)


def thirds(folder: Path, encoder: str | None = None) -> list[Run]:
    train, test = (leaves_of(folder / f"{split}.csv") for split in ("train", "test"))
    models = (
        trained((leaf for leaf in train if leaf.species not in group), encoder=encoder)
        for group in species_groups(test)
    )
    return [(model, weigh_cases(model, test)) for model in models]


def collection(cases: Sequence[Case], share: float, rng: np.random.Generator) -> list[Case]:
    """The largest random part of the cases that has this share of unknown species."""
    kinds = [[case for case in cases if case.known == known] for known in (True, False)]
    total = min(len(kinds[0]) / (1 - share), len(kinds[1]) / max(share, 1e-9))
    return [
        kind[index]
        for kind, own in zip(kinds, (1 - share, share), strict=True)
        for index in rng.permutation(len(kind))[: round(total * own)]
    ]


def figures(trials: Sequence[Trial]) -> Iterator[str]:
    metrics = summarise(trials)
    yield decimals(fmean(trial.result.unknown_share or 0 for trial in trials if trial.result))
    yield percent(metrics.open_coverage)
    yield decimals(metrics.mean_size)
    yield percent(metrics.other_species_rate)
    yield from map(percent, (metrics.accept_rate, metrics.accept_error))
    yield from map(percent, (metrics.taxon_accept_rate, metrics.taxon_accept_error))
    yield decimals(sum(trial.taxon_is_right is False for trial in trials) / DRAWS, 1)


def rows(runs: list[Run]) -> Iterator[tuple[str, ...]]:
    rng = np.random.default_rng(0)
    for name, share in SHARES.items():
        trials = [
            trial
            for model, cases in runs * DRAWS
            for trial in run_trials(model, collection(cases, share, rng), DEFAULT_OPTIONS)
        ]
        yield name, *figures(trials)


def table(name: str, runs: list[Run]) -> None:
    print_table(f"Unknown species in {name}: single images", HEADER, rows(runs))
    plants = [(model, whole_plants(cases)) for model, cases in runs]
    if len(plants[0][1]) < len(runs[0][1]):
        print_table(f"Unknown species in {name}: whole plants", HEADER, rows(plants))


def main() -> None:
    given = parser(__doc__).parse_args()
    for name in ("imageclef2011", *(("passiflora", "world-photos") if given.full else ())):
        table(name, thirds(given.datasets / name))


if __name__ == "__main__":
    main()
