"""Calibrating on half of a test split's plants, and testing on the other half.

The tested items are single leaves. "As reported" is what `leafset calibrate` foretold by itself.
"""

import random
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.common import decimals, leaves_of, parser, percent, print_table, trained
from leafset.datasets.reader import open_collection
from leafset.evaluation.metrics import Metrics, summarise
from leafset.evaluation.trials import run_trials
from leafset.model.file import load_model
from leafset.model.model import Model
from leafset.names.parsing import Synonyms
from leafset.options import MAX_UNKNOWN_SHARE, Options
from leafset.workflows.calibrating import calibrate_model
from leafset.workflows.checked_plants import individuals, read_plants
from leafset.workflows.progress import quietly

HEADER = ("data", "level", "plants", "before", "after", "as reported")
_SPLITS = 2


def row(model: Model, manifest: Path, level: float = 0.95) -> list[str]:
    """Each half of each split calibrates in turn. The unknown share is the true one."""
    with open_collection([manifest], labelled=True) as collection:
        named = read_plants(
            model,
            collection,
            [],
            [],
            synonyms=Synonyms(),
            background="auto",
            trust_ids=True,
            progress=quietly,
        )
    plants = individuals(model, named, [])
    share = min(fmean(not plant.classes for plant in plants), MAX_UNKNOWN_SHARE)
    options, results = Options(confidence=level, unknown_share=share), []
    for seed in range(_SPLITS):
        shuffled = random.Random(seed).sample(plants, len(plants))
        for half in range(2):
            new, report = calibrate_model(model, shuffled[half::2], "half", options)
            tested = []
            for each in (model, new):
                whole = (case for plant in shuffled[1 - half :: 2] for case in plant.cases(each))
                singles = [replace(x, evidence=(leaf,)) for x in whole for leaf in x.evidence]
                tested.append(summarise(run_trials(each, singles, options)))
            results.append((*tested, report.changes[0].after))
    cells = [_cell(own) for own in zip(*results, strict=True)]
    return [manifest.parent.name, percent(level), str(len(plants) // 2), *cells]


def _cell(results: tuple[Metrics, ...]) -> str:
    """Open coverage / set size, then the accepted, and the wrong among those."""
    coverage = fmean(each.open_coverage or 0 for each in results)
    size = fmean(each.mean_size or 0 for each in results)
    accepted = fmean(each.accept_rate or 0 for each in results)
    wrong = fmean((each.accept_rate or 0) * (each.accept_error or 0) for each in results)
    error = f" ({percent(wrong / accepted)})" if accepted else ""
    return f"{percent(coverage)} / {decimals(size, 1)}; {percent(accepted)}{error}"


def main() -> None:
    data: Path = parser(__doc__).parse_args().datasets
    rows = [row(load_model(), data / name / "test.csv") for name in ("imageclef2011", "leafsnap")]
    # Half of the passion flowers are too few for 95%.
    for name, level in (("passiflora", 0.9), ("world-photos", 0.95)):
        model = trained(leaves_of(data / name / "train.csv"))
        rows.append(row(model, data / name / "test.csv", level))
    print_table("Calibrating on checked plants", HEADER, rows)


if __name__ == "__main__":
    main()
