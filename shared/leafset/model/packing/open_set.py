"""What a model knows about unknown species, as named arrays."""

from functools import partial
from itertools import takewhile

import numpy as np

from leafset.calibration.guarantees import HeldOutGroup, OpenSet, Queries
from leafset.calibration.table import LEAF_GROUPS
from leafset.model.packing.tensors import Tensors, checked, require, within
from leafset.options import METHODS
from leafset.scoring.novelty import LEAF_SIGNS, PLANT_SIGNS, NoveltyDetector


def pack_open_set(open_set: OpenSet) -> Tensors:
    arrays: Tensors = {"novelty.1": open_set.detector.leaf_weights}
    for number, group in open_set.groups.items():
        if number > 1:
            arrays[f"novelty.{number}"] = open_set.detector.plant_weights[number]
        arrays[f"unknown.{number}.species"] = np.array([group.unknown_species], np.float32)
        arrays[f"known.{number}.species"] = group.species
        arrays[f"known.{number}.promised"] = group.promised
        for method in METHODS:
            arrays[f"known.{number}.{method}"] = group.scores[method]
        for kind, queries in (("known", group.known), ("unknown", group.unknown)):
            for name, values in vars(queries).items():
                arrays[f"{kind}.{number}.{name}"] = values
    return arrays


def unpack_open_set(tensors: Tensors, species_count: int) -> OpenSet:
    read = partial(checked, tensors)

    def queries(prefix: str) -> Queries:
        weights = read(f"{prefix}.weights", None)
        require(weights.sum() >= 0.5 and np.all(weights > 0))
        rivals = read(f"{prefix}.rivals", len(weights), None, kind="i")
        require(rivals.size > 0 and within(rivals, range(species_count)))
        columns = ("novelties", "first", "offsets", "photo_shares")
        return Queries(
            weights=weights,
            **{name: read(f"{prefix}.{name}", len(weights)) for name in columns},
            rivals=rivals,
            rival_log_probabilities=read(f"{prefix}.rival_log_probabilities", *rivals.shape),
        )

    groups = {}
    for number in takewhile(lambda number: f"novelty.{number}" in tensors, LEAF_GROUPS):
        known = queries(f"known.{number}")
        scores = {each: read(f"known.{number}.{each}", len(known.weights)) for each in METHODS}
        (species,) = read(f"unknown.{number}.species", 1)
        promised = read(f"known.{number}.promised", len(known.weights))
        require(species >= 1 and promised.sum() > 0 and np.all(promised >= 0))
        truths = read(f"known.{number}.species", len(known.weights), kind="i")
        require(within(truths, range(species_count)))
        groups[number] = HeldOutGroup(
            known, truths, promised, scores, queries(f"unknown.{number}"), int(species)
        )
    plant_weights = {n: read(f"novelty.{n}", len(PLANT_SIGNS)) for n in groups if n > 1}
    require("contrast.means" in tensors)
    return OpenSet(NoveltyDetector(read("novelty.1", 2, len(LEAF_SIGNS)), plant_weights), groups)
