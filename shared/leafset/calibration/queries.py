"""Making the held-out table: queries are drawn from plants, and answered as a user's would be.

With a finished model and plants that a person has checked, it takes
`tabulate(draw_queries(known, rng), draw_queries(unknown, rng), species_count)`, where each plant
is a `HeldOutPlant` of the model's own scorer.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import accumulate, takewhile
from typing import Any

import numpy as np

from leafset.arrays import Floats, Ints, concatenated, rows_of
from leafset.calibration.sets import ALWAYS_COVERED, nonconformity
from leafset.calibration.support import ALL_THE_WAY, eased, support_weights
from leafset.calibration.table import Group, Rows, Table
from leafset.options import METHODS, Method
from leafset.scoring.fusion import LEAF_GROUPS, Posterior
from leafset.scoring.names import NamedClassifier
from leafset.scoring.scorer import Scorer, Scores

_DRAWS_PER_PLANT = 8
_ENOUGH_QUERIES = 3000
_QUERIES_AT_ONCE = 128
# Each row keeps this many other species, by which it can be judged again for a checklist.
_RIVALS = 12
_RULED_OUT = -60.0


@dataclass(frozen=True, eq=False)
class HeldOutPlant:
    """A plant's leaves, as scored by a `scorer` that was fitted without it."""

    scorer: Scorer
    leaves: Scores
    rows: Ints
    """Where its leaves stand in the caller's data."""
    species: int
    """A position among the model's species, or any higher number for a species that it lacks."""
    known_species: Ints
    """The scorer's species, among the model's."""
    worth: float = 1.0
    """How much of a plant it counts for."""
    support: int = 1
    """The plants of its species that it was scored against."""
    final_support: int = 1
    """Those that the model learns from."""

    @cached_property
    def label(self) -> int | None:
        """Its species among the scorer's, if it is one of them."""
        return next(iter(np.flatnonzero(self.known_species == self.species).tolist()), None)

    @property
    def kind(self) -> int:
        """Of its species, below `SUPPORTS`. Without names, all are alike."""
        classifier = self.scorer.classifier
        return classifier.supports[self.species] if isinstance(classifier, NamedClassifier) else 0


@dataclass(frozen=True, eq=False)
class Query:
    """What a user might send of a plant: one leaf, or a random few."""

    plant: HeldOutPlant
    chosen: Ints
    weight: float
    promised_weight: float
    """Among the plants that the level is promised for. It may be 0."""

    @property
    def leaves(self) -> Scores:
        return rows_of(self.plant.leaves, self.chosen)


Queries = Mapping[int, Sequence[Query]]
"""By leaf group. In each, the weights sum to the number of plants that have enough leaves."""


def draw_queries(plants: Sequence[HeldOutPlant], rng: np.random.Generator) -> Queries:
    return {size: list(_queries(plants, size, rng)) for size in LEAF_GROUPS}


def answers(queries: Sequence[Query]) -> Iterator[Posterior]:
    """In turn. Those with the same scorer and as many leaves are fused together, for speed."""
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        some, alike = queries[start : start + _QUERIES_AT_ONCE], defaultdict(list)
        for query in some:
            alike[query.plant.scorer, len(query.chosen)].append(query)
        found: dict[Query, Posterior] = {}
        for (scorer, _), own in alike.items():
            plants = list(dict.fromkeys(query.plant for query in own))
            parts = [plant.leaves for plant in plants]
            firsts = dict(zip(plants, accumulate(map(len, parts), initial=0), strict=False))
            chosen = np.array([firsts[query.plant] + query.chosen for query in own])
            found.update(zip(own, scorer.fuse_each(concatenated(parts), chosen), strict=True))
        yield from (found[query] for query in some)


def answered_by(queries: Queries, scorer_of: Callable[[HeldOutPlant], Scorer]) -> Queries:
    """The same queries, once more of their scorers has been fitted.

    `scorer_of` gives plants the very same scorer where it can, so that they are fused together.
    """

    @cache
    def regraded(plant: HeldOutPlant) -> HeldOutPlant:
        scorer = scorer_of(plant)
        return replace(plant, scorer=scorer, leaves=scorer.graded(plant.leaves))

    return {
        size: [replace(query, plant=regraded(query.plant)) for query in drawn]
        for size, drawn in queries.items()
    }


def groups_with_both(known: Queries, unknown: Queries) -> list[int]:
    """The leaf groups that have a plant's worth of each kind."""

    def has_both(size: int) -> bool:
        kinds = known[size], unknown.get(size, ())
        return all(sum(query.weight for query in drawn) > 0.6 for drawn in kinds)

    return list(takewhile(has_both, LEAF_GROUPS))


def tabulate(known: Queries, unknown: Queries, species_count: int) -> Table:
    table = {size: Group(_rows(drawn, species_count)) for size, drawn in known.items() if drawn}
    for size in groups_with_both(known, unknown):
        rows = _rows(unknown[size], species_count)
        table[size] = Group(table[size].known, rows, len(np.unique(rows.species)))
    return table


def _rows(queries: Sequence[Query], species_count: int) -> Rows:
    rows = [_row(*each, species_count) for each in zip(queries, answers(queries), strict=True)]
    index = np.int16 if species_count < 2**15 else np.int32
    kinds = {"species": np.int32, "rivals": index, "rival_log_probabilities": np.float16}
    columns: dict[str, Any] = {
        name: np.array([row[name] for row in rows], kinds.get(name, np.float32)) for name in rows[0]
    }
    return Rows(**columns)


def _row(
    query: Query, posterior: Posterior, species_count: int
) -> dict[str, float | Floats | Ints]:
    plant = query.plant
    belief = np.full(species_count, _RULED_OUT)
    belief[plant.known_species] = posterior.log_probabilities.clip(_RULED_OUT)
    belief[plant.species : plant.species + 1] = -np.inf
    rivals = np.argsort(-belief, kind="stable")[: min(_RIVALS, species_count - 1)].copy()
    return {
        "weights": query.weight,
        "promised": query.promised_weight,
        "species": plant.species,
        **{method: _nonconformity(plant, posterior, method) for method in METHODS},
        "first": posterior.log_probabilities.max(),
        "novelties": posterior.novelty,
        "offsets": _offset(plant, posterior, "ranked"),
        "photo_shares": plant.leaves.scenes[query.chosen].mean(),
        "rivals": rivals,
        "rival_log_probabilities": belief[rivals],
    }


def _nonconformity(plant: HeldOutPlant, posterior: Posterior, method: Method) -> float:
    if plant.label is None:
        return 0
    hierarchy = plant.scorer.classifier.hierarchy
    score = float(nonconformity(hierarchy, posterior.log_probabilities, method)[plant.label])
    if score == ALWAYS_COVERED:
        return score
    return eased(score, plant.support, plant.final_support) + _offset(plant, posterior, method)


def _offset(plant: HeldOutPlant, posterior: Posterior, method: Method) -> float:
    if method == "tree" or plant.label is None or posterior.species_offsets is None:
        return posterior.threshold_offset
    return posterior.threshold_offset + float(posterior.species_offsets[plant.species])


def _queries(
    plants: Sequence[HeldOutPlant], size: int, rng: np.random.Generator
) -> Iterator[Query]:
    plants = [plant for plant in plants if len(plant.leaves) >= size]
    supports = (
        np.array([plant.support for plant in plants]),
        np.array([plant.final_support for plant in plants]),
        np.array([np.bincount(plant.leaves.scenes).argmax() for plant in plants]),
    )
    weights = support_weights(*supports), support_weights(*supports, ALL_THE_WAY)
    for plant, weight, promised in zip(plants, *weights, strict=True):
        leaves = len(plant.leaves)
        if size == 1:
            choices = list(np.arange(leaves)[:, None])
        else:
            most = min([leaves, *(larger - 1 for larger in LEAF_GROUPS if larger > size)])
            draws = min(_DRAWS_PER_PLANT, 1 + _ENOUGH_QUERIES // len(plants))
            counts = rng.integers(size, most, 1 if leaves == size else draws, endpoint=True)
            choices = [rng.choice(leaves, count, replace=False) for count in counts]
        share = plant.worth / len(choices)
        yield from (Query(plant, chosen, weight * share, promised * share) for chosen in choices)
