"""The work that groups leave to a curator, and how far up planted wrong labels are ranked.

Each test image is a plant. Purity is the share of plants of their group's commonest species.
The shares sent to review leave out one rule, which can only raise them: a label that the model
doubts needs two namesakes in its group.
"""

import resource
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import MAXRSS_UNIT, decimals, leaves_of, parser, percent, print_table
from benchmarks.simulated import SimulatedFlora, species_name
from leafset.arrays import Floats, Ints, unit_length
from leafset.calibration.unknown_share import Votes
from leafset.features.leaf import LeafFeatures
from leafset.likeness.sorting import Names, Sorting, sort_plants
from leafset.likeness.space import pieces
from leafset.likeness.vectors import likeness_dimensions, plant_vector
from leafset.model.file import load_model
from leafset.model.model import Model
from leafset.names.resolver import resolver_for
from leafset.options import DEFAULT_OPTIONS
from leafset.workflows.conclusion import check_name, conclude_plant, plant_vote
from leafset.workflows.weighing import extract_leaves, weigh

COLLECTIONS = ("swedish", "field-herbs", "leafsnap", "world-photos", "violet-sheets")
DRAWS = 5
WRONG_ONE_IN = 20
SIMULATED_SPECIES, SIMULATED_PLANTS = 2000, 100_000


class Backlog:
    """A test split, as `leafset identify --groups` reads it. Each image is a plant."""

    def __init__(self, model: Model, manifest: Path) -> None:
        leaves = leaves_of(manifest)
        extracted = zip(leaves, extract_leaves(model.spec, leaves, cached=True), strict=True)
        read = [(leaf, own) for leaf, own in extracted if isinstance(own, LeafFeatures)]
        self.model = model
        self.names, self.truth = np.unique([x.species or "" for x, _ in read], return_inverse=True)
        self.vectors = np.array([plant_vector(model.spec, [own]) for _, own in read], np.float16)
        weighed = [weigh(model, leaf.path, own) for leaf, own in read]
        votes = (plant_vote(model, [each]) for each in weighed)
        options = model.settled(DEFAULT_OPTIONS, Votes.of([x for x in votes if x is not None]))
        self._conclusions = [model.conclude([x.evidence], options) for x in weighed if x.evidence]
        self._outcomes = [conclude_plant(model, [each], options) for each in weighed]

    def unlabelled(self) -> Sorting:
        return _sorted(self.model, self.vectors, list(map(Names.of, self._outcomes)))

    def labelled(self, labels: Ints, groups: Sequence[int]) -> tuple[Ints, Floats]:
        """Each label's rank, and whether it needs review."""
        plants = [
            replace(plant, name_check=check_name(str(self.names[label]), self.model, own)[0])
            for plant, own, label in zip(self._outcomes, self._conclusions, labels, strict=True)
        ]
        placings = _sorted(self.model, self.vectors, list(map(Names.of, plants)), groups).placings
        reviewed = [
            x.applied(plant).needs_review for x, plant in zip(placings, plants, strict=True)
        ]
        return np.array([x.label_rank for x in placings]), np.array(reviewed, float)


def _sorted(
    model: Model, vectors: Floats, names: Sequence[Names], kept: Sequence[int] | None = None
) -> Sorting:
    return sort_plants(vectors, names, resolver_for(model.species), kept)


def curator(sorting: Sorting, truth: Ints) -> list[object]:
    """They name each group after most of its pictures, and take out each other plant.

    They cannot see how many names are right so far, so the first figure is for all of them.
    """
    plants, groups = len(truth), len(sorting.groups)
    strays = plants - sum(np.bincount(truth[list(x.members)]).max() for x in sorting.groups)
    actions = (groups + strays, groups + max(strays - plants // 20, 0), groups + 2 * strays)
    return [groups, percent(1 - strays / plants), *(decimals(x / plants, 3) for x in actions)]


def planted(backlog: Backlog, groups: Sequence[int], *, within_genus: bool) -> list[str]:
    """Wrong labels in the first tenth; those sent to review; and right labels sent to review."""
    truth, random = backlog.truth, np.random.default_rng(0)
    genera = np.array([name.split()[0] for name in backlog.names])
    allowed = ~np.eye(len(genera), dtype=bool) & ((genera[:, None] == genera) | (not within_genus))
    count, candidates = len(truth) // WRONG_ONE_IN, np.flatnonzero(allowed.any(axis=1)[truth])
    if len(candidates) < count:
        return [""] * 3
    found = []
    for _ in range(DRAWS):
        labels, wrong = truth.copy(), random.choice(candidates, count, replace=False)
        labels[wrong] = [random.choice(np.flatnonzero(allowed[own])) for own in truth[wrong]]
        ranks, reviewed = backlog.labelled(labels, groups)
        early = ranks[wrong] <= len(truth) // 10
        found.append([early.mean(), reviewed[wrong].mean(), np.delete(reviewed, wrong).mean()])
    return list(map(percent, np.mean(found, axis=0)))


def at_scale(model: Model) -> list[object]:
    """The plants have labels. Species' abundances fall as the root of their rank."""
    flora, shares = SimulatedFlora(SIMULATED_SPECIES), np.arange(1, SIMULATED_SPECIES + 1) ** -0.5
    truth = np.random.default_rng(0).choice(len(shares), SIMULATED_PLANTS, p=shares / shares.sum())
    vectors = np.empty((len(truth), likeness_dimensions(model.spec)), np.float16)
    for rows in pieces(len(truth)):
        vectors[rows] = unit_length(flora.typical(truth[rows])[:, : vectors.shape[1]])
    names = [Names(species_name(species)) for species in truth]
    start = time.process_time()
    sorting = _sorted(model, vectors, names)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_UNIT
    return [f"{seconds:.0f} s", f"{peak / 1e6:.0f} MB", *curator(sorting, truth)[:3]]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("only", nargs="*", help="collections, or `simulated`")
    given, model = arguments.parse_args(), load_model()
    chosen = given.only or ["simulated", *COLLECTIONS]
    if "simulated" in chosen:
        header = ["processor time", "peak memory", "groups", "purity", "actions"]
        print_table(f"{SIMULATED_PLANTS:,} simulated plants", header, [at_scale(model)])
    work, labels = [], []
    for name in (name for name in chosen if name != "simulated"):
        backlog = Backlog(model, given.datasets / name / "test.csv")
        sorting = backlog.unlabelled()
        groups = [placing.group for placing in sorting.placings]
        work.append([name, len(groups), len(backlog.names), *curator(sorting, backlog.truth)])
        anywhere, near = (planted(backlog, groups, within_genus=x) for x in (False, True))
        labels.append([name, *anywhere, *near[:2]])
    if not work:
        return
    header = ["collection", "plants", "species", "groups", "purity"]
    print_table("Actions a plant", [*header, "all right", "95% right", "strays cost two"], work)
    header = ["collection", "first tenth", "wrong, to review", "right, to review"]
    print_table("Wrong labels", [*header, "in a genus: first tenth", "to review"], labels)


if __name__ == "__main__":
    main()
