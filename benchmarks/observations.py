"""Checklists, place and date on ImageCLEF, and the starter extended with herbs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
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
    trained,
)
from leafset import load_model, train
from leafset.evaluation.cases import Case, whole_plants
from leafset.evaluation.metrics import summarise
from leafset.evaluation.trials import Trial, run_trials
from leafset.model.model import Model
from leafset.model.places import EARTH_RADIUS_KM
from leafset.names.checklist import Checklist
from leafset.observations.observation import NO_OBSERVATION
from leafset.options import DEFAULT_OPTIONS, Options
from leafset.training.places import places_with
from leafset.workflows.weighing import weigh_cases

LISTS = 6
MOVE_KM = 500
IMPOSED_WEIGHT = 1.0
BEARINGS = {"north": 0, "east": 90, "south": 180, "west": 270}


def checklist_rows(model: Model, cases: Sequence[Case], options: Options) -> Iterator[list[str]]:
    """Pooled over random lists of half the species, and the plants of the species on each."""
    rng, names = np.random.default_rng(0), [species.name for species in model.species]
    pooled: dict[str, list[Trial]] = {}
    for _ in range(LISTS):
        half = rng.choice(names, len(names) // 2, replace=False).tolist()
        local = [case for case in cases if case.species in half]
        present = sorted({case.species for case in local})
        forgotten = rng.choice(present, round(len(present) / 10), replace=False).tolist()
        lists = {
            "none": None,
            "half the species": Checklist("half", tuple(half)),
            "a tenth missing": Checklist("gaps", tuple(x for x in half if x not in forgotten)),
        }
        for label, checklist in lists.items():
            pooled.setdefault(label, []).extend(run_trials(model.within(checklist), local, options))
    for label, trials in pooled.items():
        metrics = summarise(trials)
        unlisted = [trial for trial in trials if not trial.case.known]
        listed = [trial for trial in trials if trial.case.known]
        yield [
            label,
            coverage_and_size(metrics),
            percent(metrics.open_coverage),
            f"{percent(metrics.accept_rate)} ({percent(metrics.accept_error)})",
            percent(fmean(not trial.accepted for trial in unlisted) if unlisted else None),
            percent(fmean(_arrival(t) == t.case.species for t in unlisted) if unlisted else None),
            percent(fmean(bool(_arrival(trial)) for trial in listed)),
        ]


def _arrival(trial: Trial) -> str | None:
    resembled = trial.result and trial.result.unlisted_species
    return resembled.species if resembled else None


def moved(case: Case, bearing: float) -> Case:
    if case.observation.place is None:
        return case
    latitude, longitude = case.observation.place
    degrees, turn = math.degrees(MOVE_KM / EARTH_RADIUS_KM), math.radians(bearing)
    north = latitude + degrees * math.cos(turn)
    east = longitude + degrees * math.sin(turn) / math.cos(math.radians(latitude))
    return replace(case, observation=replace(case.observation, latitude=north, longitude=east))


def place_rows(model: Model, cases: Sequence[Case]) -> Iterator[list[str]]:
    variants = {
        "withheld": [replace(case, observation=NO_OBSERVATION) for case in cases],
        "true": cases,
        **{
            f"{MOVE_KM} km {name}": [moved(case, bearing) for case in cases]
            for name, bearing in BEARINGS.items()
        },
    }
    for label, variant in variants.items():
        trials = run_trials(model, variant, KNOWN_ONLY)
        metrics = summarise(trials)
        had_a_say = fmean(bool(trial.result and trial.result.context_used) for trial in trials)
        yield [label, percent(metrics.top1), coverage_and_size(metrics), percent(had_a_say)]


def extension_rows(datasets: Path) -> Iterator[list[str]]:
    starter = load_model()
    extended = train(datasets / "field-herbs/train.csv", base=starter, pictures=False).model
    runs = [("starter", starter, "imageclef2011")]
    runs += [("extended", extended, name) for name in ("imageclef2011", "field-herbs")]
    for label, model, name in runs:
        cases = weigh_cases(model, leaves_of(datasets / name / "test.csv"))
        metrics = summarise(run_trials(model, cases, KNOWN_ONLY))
        species = decimals(len(model.species), 0)
        yield [label, species, name, percent(metrics.top1), coverage_and_size(metrics)]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=("base", "checklist", "place"))
    chosen = arguments.parse_args()
    imageclef = chosen.datasets / "imageclef2011"
    test = leaves_of(imageclef / "test.csv")
    if chosen.only in (None, "base"):
        header = ["model", "species", "test split", "top-1", "coverage / size"]
        print_table("The starter and field-herbs", header, extension_rows(chosen.datasets))
    if chosen.only in (None, "checklist"):
        starter = load_model()
        leaves = weigh_cases(starter, test)
        header = ["checklist", "coverage / size", "open coverage", "accepted (wrong)"]
        header += ["unlisted: to review", "unlisted: named", "listed: taken for unlisted"]
        for title, cases, options in (
            ("leaves, unknown share 0", leaves, KNOWN_ONLY),
            ("leaves, default options", leaves, DEFAULT_OPTIONS),
            ("whole plants, default options", whole_plants(leaves), DEFAULT_OPTIONS),
        ):
            print_table(f"Checklists: {title}", header, checklist_rows(starter, cases, options))
    if chosen.only in (None, "place"):
        model = trained(leaves_of(imageclef / "train.csv"))
        assert model.sample
        # Where held-out plants give them no weight, a fixed one shows what they would have done.
        imposed = replace(model, places=places_with(model.sample.notes, IMPOSED_WEIGHT, 0))
        cases = weigh_cases(model, test)
        header = ["test places", "top-1", "coverage / size", "place or date had a say"]
        for label, each in (("fitted", model), ("imposed", imposed)):
            weights = (each.places.place_weight, each.places.date_weight) if each.places else (0, 0)
            print_table(
                f"Place and date: {label} weights {weights}", header, place_rows(each, cases)
            )


if __name__ == "__main__":
    main()
