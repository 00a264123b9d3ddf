"""Plants sent one by one, whose unknown share jumps: python -m benchmarks.stream DATASETS

The models and test items are those of the thirds protocol. Each stream draws its items with
replacement, and each item is answered as the service would, from the votes of those before it.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from benchmarks.common import parser, percent, print_table
from benchmarks.unknown import Run, as_plants, thirds
from leafset.arrays import Floats
from leafset.evaluation.trials import Trial, run_trials
from leafset.model.recent_share import settled_by_recent
from leafset.options import DEFAULT_OPTIONS, Options

_STREAMS_PER_MODEL = 10
_CALM, _FLOOD = 500, 300
_SHARES = np.repeat([0.1, 0.9], [_CALM, _FLOOD])
_NOTICED = 0.6


def replay(run: Run, options: Options) -> Iterator[Floats]:
    """For each stream, three rows over its items: the share, accepted, and wrongly accepted."""
    model, cases = run

    @cache
    def answers(settled: Options) -> list[Trial]:
        return run_trials(model, cases, settled)

    votes = [trial.margins.vote if trial.margins else None for trial in answers(Options())]
    kinds = [
        [at for at, case in enumerate(cases) if case.known == known and votes[at] is not None]
        for known in (True, False)
    ]
    for seed in range(_STREAMS_PER_MODEL):
        rng, recent, rows = np.random.default_rng(seed), list[float](), []
        for is_stranger in rng.random(len(_SHARES)) < _SHARES:
            at = rng.choice(kinds[int(is_stranger)])
            settled = settled_by_recent(model, options, recent)
            trial = answers(settled)[at]
            rows.append((settled.assumed_share, trial.accepted, trial.accepted and not trial.first))
            recent.insert(0, votes[at] or 0)
        yield np.array(rows).T


def figures(runs: Sequence[Run], options: Options) -> Sequence[str]:
    streams = np.array([stream for run in runs for stream in replay(run, options)])
    calm, flood = streams[..., :_CALM], streams[..., _CALM:]
    cost, noticed = flood[:, 2].sum(axis=1), flood[:, 0] >= _NOTICED
    delays = np.where(noticed.any(axis=1), noticed.argmax(axis=1), np.inf)
    return (
        percent(calm[:, 1].mean()),
        percent(calm[:, 2].sum() / max(calm[:, 1].sum(), 1)),
        f"{np.median(delays):g}".replace("inf", "never"),
        f"{flood[:, 1].sum(axis=1).mean():.1f}",
        f"{cost.mean():.1f} (at most {cost.max():.0f})",
    )


def table(runs: Sequence[Run]) -> None:
    print_table(
        f"{_CALM} items with a tenth unknown, then {_FLOOD} with nine tenths",
        (
            *("items", "`unknown_share`", "before: accepted", "wrong among those"),
            *(f"after: items until {_NOTICED} is assumed", "accepted", "wrongly"),
        ),
        (
            (name, options.unknown_share, *figures(items, options))
            for name, items in (("leaves", runs), ("whole plants", as_plants(runs)))
            for options in (DEFAULT_OPTIONS, Options(unknown_share=0.1))
        ),
    )


if __name__ == "__main__":
    table(thirds(parser(__doc__).parse_args().datasets / "imageclef2011"))
