"""ImageCLEF as a stream that a service learns from: python -m benchmarks.learning DATASETS

The first model lacks a third of the species, and has half of the others' training plants. The
remaining training plants arrive in three rounds. Their labels stand in for the experts, who see
only the plants that were not accepted. After each round the model is extended as a training job
does it. Every model answers the test plants, which none of them ever learns.
Each round, and the test split, is one collection with default options.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.common import leaves_of, parser, percent, print_table, trained
from leafset.datasets.collection import Leaf
from leafset.errors import ImageError
from leafset.evaluation.cases import Case, whole_plants
from leafset.evaluation.comparison import NamedPlant, Photo
from leafset.evaluation.metrics import summarise
from leafset.evaluation.trials import Trial, run_trials
from leafset.features.spec import spec_for
from leafset.model.model import Model
from leafset.options import DEFAULT_OPTIONS
from leafset.training.fit import TrainingLeaves
from leafset.training.grouping import group_records
from leafset.workflows.learning import learn, plan_learning
from leafset.workflows.weighing import extract_leaves, weigh_cases

_ROUNDS = 3

Plants = dict[str, NamedPlant]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--third", type=int, choices=range(3), default=0, help="to start without")
    arguments = options.parse_args()
    folder: Path = arguments.datasets / "imageclef2011"
    train, test = leaves_of(folder / "train.csv"), leaves_of(folder / "test.csv")
    first, rounds = _split(train, arguments.third)
    start = trained(leaf for leaf in train if _plant_id(leaf) in first)
    models = [start]
    print_table(
        "The stream",
        (
            *("round", "plants", "unknown to the model", "assumed", "accepted"),
            *("of those, wrong", "held out", "species gained", "verdict"),
        ),
        _replay(models, rounds, train),
    )
    print_table(
        f"The test plants, at a max_error of {DEFAULT_OPTIONS.max_error}",
        (
            *("items", "after round", "species", "unknown to it", "assumed"),
            *("accepted", "wrong", "open coverage"),
        ),
        _judge(models, test),
    )


def _plant_id(leaf: Leaf) -> str:
    return f"{leaf.species}/{leaf.plant_id}"


def _split(train: Sequence[Leaf], third: int) -> tuple[Plants, list[Plants]]:
    """The first model's plants, and each round's. Records that may be one plant stay together."""
    photos: dict[str, list[Photo]] = defaultdict(list)
    for leaf, seen in zip(
        train, extract_leaves(spec_for("default"), train, cached=True), strict=True
    ):
        if isinstance(seen, ImageError):
            raise seen
        photos[_plant_id(leaf)].append(Photo(seen, leaf.organ))
    plants = {
        _plant_id(leaf): NamedPlant(
            str(leaf.species), tuple(photos[_plant_id(leaf)]), leaf.observation
        )
        for leaf in train
    }
    records = TrainingLeaves(
        [plant.photos[0].features for plant in plants.values()],
        [plant.species for plant in plants.values()],
        list(plants),
        [plant.observation for plant in plants.values()],
    )
    groups: dict[str, dict[int, Plants]] = defaultdict(lambda: defaultdict(dict))
    for (plant_id, plant), group in zip(plants.items(), group_records(records), strict=True):
        groups[plant.species][group][plant_id] = plant

    rng = random.Random(0)
    first: list[Plants] = []
    stream: list[Plants] = []
    for number, species in enumerate(sorted(groups)):
        own = rng.sample(list(groups[species].values()), len(groups[species]))
        known = 0 if number % 3 == third else (len(own) + 1) // 2
        first += own[:known]
        stream += own[known:]
    rng.shuffle(stream)
    return _merged(first), [_merged(stream[start::_ROUNDS]) for start in range(_ROUNDS)]


def _merged(groups: Sequence[Plants]) -> Plants:
    return {plant_id: plant for group in groups for plant_id, plant in group.items()}


def _replay(
    models: list[Model], rounds: Sequence[Plants], train: Sequence[Leaf]
) -> Iterator[Sequence[object]]:
    """Adds each round's model to `models`."""
    determined: Plants = {}
    for number, arrivals in enumerate(rounds, start=1):
        leaves = [leaf for leaf in train if _plant_id(leaf) in arrivals]
        trials, shares = _answer(models[-1], whole_plants(weigh_cases(models[-1], leaves)))
        reviewed = {_plant_id(trial.case.leaves[0]) for trial in trials if not trial.accepted}
        determined |= {each: plant for each, plant in arrivals.items() if each in reviewed}
        wrong = [not trial.first for trial in trials if trial.accepted]
        model, comparison = learn(plan_learning(models[-1], determined))
        models.append(model)
        yield (
            *(number, len(arrivals), *shares, len(wrong), sum(wrong)),
            *(comparison.plants, len(comparison.species_gained), comparison.verdict),
        )


def _judge(models: Sequence[Model], test: Sequence[Leaf]) -> Iterator[Sequence[object]]:
    weighed = [weigh_cases(model, test) for model in models]
    for items, gather in (("single leaves", list), ("whole plants", whole_plants)):
        for number, (model, cases) in enumerate(zip(models, weighed, strict=True)):
            trials, shares = _answer(model, gather(cases))
            scores = summarise(trials)
            low, high = scores.accept_error_interval or (None, None)
            interval = f" ({percent(low)}-{percent(high)})" if high else ""
            yield (
                *(items, number, len(model.species), *shares, percent(scores.accept_rate)),
                *(percent(scores.accept_error) + interval, percent(scores.open_coverage)),
            )


def _answer(model: Model, cases: Sequence[Case]) -> tuple[list[Trial], list[str]]:
    """The answers, and the true and the assumed unknown share."""
    trials = run_trials(model, cases, DEFAULT_OPTIONS)
    assumed = next(trial.result.unknown_share for trial in trials if trial.result)
    true_share = fmean(not case.known for case in cases)
    return trials, [percent(true_share), percent(assumed)]


if __name__ == "__main__":
    main()
