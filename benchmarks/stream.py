"""Plants sent one by one, whose unknown share jumps: python -m benchmarks.stream DATASETS

The models and test items are those of the thirds protocol. Each stream draws its items with
replacement, and each item is answered as the service would, from the votes of those before it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.common import parser, percent, print_table
from benchmarks.unknown import Run, thirds
from leafset.arrays import Floats
from leafset.evaluation.cases import whole_plants
from leafset.evaluation.trials import Trial, run_trials
from leafset.model.recent_share import settled_by_recent
from leafset.options import DEFAULT_OPTIONS, Options

_STREAMS_PER_MODEL = 4
_CALM, _FLOOD = 400, 200
_SHARES = np.repeat([0.1, 0.9], [_CALM, _FLOOD])
_NOTICED = 0.6
_FIXED = Options(unknown_share=0.1)


def replay(run: Run) -> Iterator[Floats]:
    """For each stream, (2, 3, items): with `auto` and a fixed share, the share and two flags."""
    model, cases = run
    trials = [trial for trial in run_trials(model, cases, _FIXED) if trial.margins]
    own_votes = [trial.margins.vote for trial in trials if trial.margins]
    kinds = [
        [at for at, trial in enumerate(trials) if trial.case.known == known]
        for known in (True, False)
    ]

    @cache
    def answer(at: int, options: Options) -> Trial:
        case = trials[at].case
        result = model.conclude(case.evidence, options, case.observation).result
        return replace(trials[at], result=result)

    for seed in range(_STREAMS_PER_MODEL):
        rng, votes, rows = np.random.default_rng(seed), list[float](), []
        for is_stranger in rng.random(len(_SHARES)) < _SHARES:
            at = int(rng.choice(kinds[int(is_stranger)]))
            settled = settled_by_recent(model, DEFAULT_OPTIONS, votes)
            rows.append([_row(answer(at, settled), settled), _row(trials[at], _FIXED)])
            votes.insert(0, own_votes[at])
        yield np.array(rows).transpose(1, 2, 0)


def _row(trial: Trial, options: Options) -> tuple[float, bool, bool]:
    """The share, whether a taxon of any rank was accepted, and whether wrongly."""
    return options.assumed_share, trial.taxon_is_right is not None, trial.taxon_is_right is False


def figures(streams: Floats) -> Sequence[str]:
    calm, flood = streams[..., :_CALM], streams[..., _CALM:]
    cost, noticed = flood[:, 2].sum(axis=1), flood[:, 0] >= _NOTICED
    delays = np.where(noticed.any(axis=1), noticed.argmax(axis=1), _FLOOD)
    return (
        percent(calm[:, 1].mean()),
        percent(calm[:, 2].sum() / max(calm[:, 1].sum(), 1)),
        f"{np.median(delays):g}" if noticed.any() else "never",
        f"{flood[:, 1].sum(axis=1).mean():.1f}",
        f"{cost.mean():.1f} (at most {cost.max():.0f})",
    )


def rows(runs: Sequence[Run]) -> Iterator[Sequence[str]]:
    plants = [(model, whole_plants(cases)) for model, cases in runs]
    for name, items in (("leaves", runs), ("whole plants", plants)):
        streams = np.array([stream for run in items for stream in replay(run)])
        yield name, "`auto`", *figures(streams[:, 0])
        yield name, "0.1", *figures(streams[:, 1])


def table(runs: Sequence[Run]) -> None:
    print_table(
        f"{_CALM} items with a tenth unknown, then {_FLOOD} with nine tenths",
        (
            *("items", "`unknown_share`", "before: accepted at some rank", "wrong among those"),
            *(f"after: items until {_NOTICED} is assumed", "accepted", "wrongly"),
        ),
        rows(runs),
    )


if __name__ == "__main__":
    table(thirds(parser(__doc__).parse_args().datasets / "imageclef2011"))
