"""Where the promise ends: unfamiliar input, and species with one plant.

python -m benchmarks.limits DATASETS
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.common import (
    KNOWN_ONLY,
    coverage_and_size,
    leaves_of,
    parser,
    percent,
    print_table,
    species_groups,
    trained,
)
from benchmarks.non_leaves import objects_on_paper, scenes
from leafset.datasets.collection import Leaf
from leafset.errors import ImageError
from leafset.evaluation.cases import Case, whole_plants
from leafset.evaluation.metrics import evaluate_cases
from leafset.features.extractor import create_extractor
from leafset.imaging.decode import RgbImage
from leafset.model.file import load_model
from leafset.model.model import Model
from leafset.scoring.evidence import Evidence
from leafset.workflows.weighing import weigh_cases


def is_unfamiliar(image: Evidence) -> bool:
    """As its result says: an image that was taken for a page is so if all its parts are."""
    return all(leaf.unfamiliar for leaf in image.leaves)


def flagged(name: str, cases: Sequence[Case]) -> tuple[str, int, str]:
    """A case counts if all of its leaves are unfamiliar or refused."""
    rate = fmean(all(map(is_unfamiliar, case.evidence)) for case in cases)
    return name, len(cases), percent(rate)


def flagged_images(name: str, model: Model, images: Iterable[RgbImage]) -> tuple[str, int, str]:
    extractor = create_extractor(model.spec)

    def is_flagged(image: RgbImage) -> bool:
        try:
            return is_unfamiliar(model.weigh(extractor.extract(image)))
        except ImageError:
            return True

    flags = list(map(is_flagged, images))
    return name, len(flags), percent(fmean(flags))


def unfamiliar(datasets: Path, train: list[Leaf], test: list[Leaf]) -> Iterator[Sequence[object]]:
    starter = load_model()
    yield flagged("known species", weigh_cases(starter, test))
    strangers: list[Case] = []
    for group in species_groups(test):
        model = trained(leaf for leaf in train if leaf.species not in group)
        strangers += weigh_cases(model, [leaf for leaf in test if leaf.species in group])
    yield flagged("species held out of training", strangers)
    yield flagged("the same, as whole plants", whole_plants(strangers))
    foreign = weigh_cases(starter, leaves_of(datasets / "leafsnap" / "test.csv"))
    yield flagged("Leafsnap's other species", [case for case in foreign if not case.known])
    rng = np.random.default_rng(0)
    yield flagged_images("no leaf: scenes", starter, scenes(rng))
    yield flagged_images("no leaf: cut-outs on paper", starter, objects_on_paper(rng))


def thinned(train: list[Leaf], test: list[Leaf]) -> Iterator[Sequence[object]]:
    rng = np.random.default_rng(0)
    for number, group in enumerate(species_groups(test), 1):
        plants = {(leaf.species, leaf.plant_id) for leaf in train if leaf.species in group}
        ordered = sorted(plants, key=str)
        kept = dict(ordered[index] for index in rng.permutation(len(ordered)))
        model = trained(
            leaf for leaf in train if kept.get(leaf.species, leaf.plant_id) == leaf.plant_id
        )
        cases = weigh_cases(model, test)
        inside, outside = (
            evaluate_cases(
                model, [c for c in cases if (c.species in group) == wanted], KNOWN_ONLY
            ).overall
            for wanted in (True, False)
        )
        default = evaluate_cases(model, [c for c in cases if c.species in group]).overall
        yield (
            f"{number}: {len(group)} species",
            percent(inside.top1),
            coverage_and_size(inside, interval=True),
            coverage_and_size(outside, interval=True),
            *map(percent, (default.other_species_rate, default.accept_rate, default.accept_error)),
        )


def main() -> None:
    datasets = parser(__doc__).parse_args().datasets
    train, test = (leaves_of(datasets / "imageclef2011" / f"{s}.csv") for s in ("train", "test"))
    print_table("Unfamiliar input", ["input", "n", "flagged"], unfamiliar(datasets, train, test))
    print_table(
        "Species thinned to one training plant, level 0.95",
        [
            *("group", "thinned: top-1", "thinned: coverage / size", "the others: coverage / size"),
            *('thinned, default options: "another species"', "accepted", "wrong among those"),
        ],
        thinned(train, test),
    )


if __name__ == "__main__":
    main()
