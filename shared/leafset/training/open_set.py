"""Learning "another species", and calibrating it on plants that the detector was not fitted on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from leafset.arrays import Floats, Ints
from leafset.calibration.guarantees import HeldOutGroup, OpenSet, Queries
from leafset.calibration.table import LEAF_GROUPS, Calibration
from leafset.options import METHODS
from leafset.scoring.novelty import NoveltyDetector, plant_signs
from leafset.training.detector import fit_leaf_weights, fit_plant_weights
from leafset.training.queries import UNKNOWN, HeldOutPlant, Query, draw_queries

_ALL_FOLDS = -1
# Each query keeps this many other species, by which it can be judged again for a checklist.
_RIVALS = 12
_RULED_OUT = -60.0


def fit_open_set(
    known: Mapping[int, Sequence[Query]],
    plants: Sequence[HeldOutPlant],
    left_out: Ints,
    calibration: Calibration,
    rng: np.random.Generator,
) -> OpenSet:
    """`known` are the queries behind `calibration`, and `plants` those of `hold_out_species`.

    The detector learns from `plants` alone. Across two kinds of classifier it would learn to tell
    those apart, and not the species.
    """
    unknown = draw_queries([plant for plant in plants if plant.label == UNKNOWN], rng)
    beside = draw_queries([plant for plant in plants if plant.label != UNKNOWN], rng)
    # A plant's unfamiliar leaves are left out when it is identified, which hides a stranger.
    unknown = {group: list(map(_familiar_part, drawn)) for group, drawn in unknown.items()}
    fitting = _Fitting(left_out, calibration.leaf_correlation)
    fitting.fit_leaves(unknown[1] + beside[1])
    groups = {}
    for group in takewhile(lambda group: _enough(known[group], unknown[group]), LEAF_GROUPS):
        if group > 1:
            fitting.fit_plants(group, unknown[group] + beside[group])
        groups[group] = HeldOutGroup(
            known=fitting.judge(known[group], group, calibration),
            species=np.array([query.plant.species for query in known[group]], np.int32),
            promised=np.array([query.promised_weight for query in known[group]], np.float32),
            scores={
                method: np.array(
                    [query.nonconformity(calibration, method) for query in known[group]], np.float32
                )
                for method in METHODS
            },
            unknown=fitting.judge(unknown[group], group, calibration),
            unknown_species=len({query.plant.species for query in unknown[group]}),
        )
    return OpenSet(fitting.detector(_ALL_FOLDS), groups)


def _enough(*kinds: Sequence[Query]) -> bool:
    return all(sum(query.weight for query in drawn) > 0.6 for drawn in kinds)


def _familiar_part(query: Query) -> Query:
    familiar = query.chosen[~query.plant.unfamiliar[query.chosen]]
    return replace(query, chosen=familiar) if len(familiar) else query


class _Fitting:
    """A detector of all species, and one without each fold of them, which judges that fold."""

    def __init__(self, left_out: Ints, correlation: float) -> None:
        self._left_out = left_out
        self._correlation = correlation
        folds = range(_ALL_FOLDS, left_out.max() + 1)
        self._signs: dict[Query, Floats] = {}
        self._leaf_weights: dict[int, Floats] = {}
        self._plant_weights: dict[int, dict[int, Floats]] = {fold: {} for fold in folds}

    def detector(self, without_fold: int) -> NoveltyDetector:
        return NoveltyDetector(self._leaf_weights[without_fold], self._plant_weights[without_fold])

    def fit_leaves(self, queries: Sequence[Query]) -> None:
        signs = np.array([query.plant.signs[query.chosen[0]] for query in queries])
        scenes = np.array([query.scenes[0] for query in queries])
        folds, unknown, weights = self._describe(queries)
        for fold in self._plant_weights:
            rest = folds != fold
            self._leaf_weights[fold] = fit_leaf_weights(
                signs[rest], scenes[rest], unknown[rest] > 0, weights[rest]
            )

    def fit_plants(self, group: int, queries: Sequence[Query]) -> None:
        signs = np.array([self._plant_signs(query) for query in queries])
        folds, unknown, weights = self._describe(queries)
        for fold, by_group in self._plant_weights.items():
            rest = folds != fold
            by_group[group] = fit_plant_weights(signs[rest], unknown[rest] > 0, weights[rest])

    def judge(self, queries: Sequence[Query], group: int, calibration: Calibration) -> Queries:
        def novelty(query: Query) -> float:
            if group == 1:
                return float(self._leaf_novelties(query)[0])
            return self._blind_detector(query).of_plant(self._plant_signs(query), group)

        columns = [
            (
                query.weight,
                novelty(query),
                query.posterior(self._correlation).max(),
                query.threshold_offset(calibration),
                query.scenes.mean(),
            )
            for query in queries
        ]
        weights, novelties, first, offsets, photo_shares = np.array(columns, np.float32).T
        rivals, log_probabilities = zip(*map(self._rivals, queries), strict=True)
        return Queries(
            *(weights, novelties, first, offsets, photo_shares),
            rivals=np.array(rivals, np.int16 if len(self._left_out) < 2**15 else np.int32),
            rival_log_probabilities=np.array(log_probabilities, np.float16),
        )

    def _rivals(self, query: Query) -> tuple[Ints, Floats]:
        belief = np.full(len(self._left_out), _RULED_OUT)
        belief[query.plant.known_species] = query.posterior(self._correlation).clip(_RULED_OUT)
        belief[query.plant.species] = -np.inf
        rivals = np.argsort(-belief, kind="stable")[: min(_RIVALS, len(belief) - 1)]
        return rivals, belief[rivals]

    def _describe(self, queries: Sequence[Query]) -> Floats:
        """Each query's fold, whether it is unknown, and its weight: (3, n)."""
        rows = [(self._fold(q), q.plant.label == UNKNOWN, q.weight) for q in queries]
        return np.array(rows).T

    def _fold(self, query: Query) -> int:
        return int(self._left_out[query.plant.species])

    def _blind_detector(self, query: Query) -> NoveltyDetector:
        return self.detector(self._fold(query))

    def _leaf_novelties(self, query: Query) -> Floats:
        return self._blind_detector(query).of_leaves(query.plant.signs[query.chosen], query.scenes)

    def _plant_signs(self, query: Query) -> Floats:
        if query not in self._signs:
            plant, first = query.plant, query.posterior(self._correlation).max()
            novelties, embedded = self._leaf_novelties(query), plant.embedded[query.chosen]
            signs = plant_signs(plant.classifier, novelties, embedded, query.scenes, first)
            self._signs[query] = signs
        return self._signs[query]
