"""The workers' metrics. They add up in SQL, so that one scrape of the gateway sees every worker."""

import threading
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from leafset_platform.db.database import Database, Row
from leafset_platform.db.tables import tallies


@dataclass(frozen=True)
class Metric:
    """A histogram with these upper bounds or, with none, a counter."""

    name: str
    help: str
    label: str
    bounds: tuple[float, ...] = ()


STAGE_SECONDS = Metric(
    "leafset_stage_seconds",
    "Time that a stage spends on one leaf (aggregation: on one plant).",
    "stage",
    (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
)
SET_SIZE = Metric(
    "leafset_set_size", "Species in a confidence set.", "model", (1, 2, 3, 5, 10, 20, 50, 100)
)
ERRORS = Metric("leafset_errors", "Failed leaves, crashes and outages that workers met.", "code")
METRICS = (STAGE_SECONDS, SET_SIZE, ERRORS)


class Tallies:
    def __init__(self, database: Database) -> None:
        self._database = database
        insert = database.upsert(tallies)
        self._addition = insert.on_conflict_do_update(
            index_elements=list(tallies.primary_key),
            set_={
                name: tallies.c[name] + insert.excluded[name] for name in ("observations", "total")
            },
        )
        self._lock = threading.Lock()
        self._unsaved: dict[tuple[str, str, int], tuple[int, float]] = {}

    def observe(self, metric: Metric, label: str, value: float = 1) -> None:
        key = (metric.name, label, bisect_left(metric.bounds, value))
        with self._lock:
            observations, total = self._unsaved.get(key, (0, 0.0))
            self._unsaved[key] = (observations + 1, total + value)

    def save(self) -> None:
        with self._lock:
            unsaved, self._unsaved = self._unsaved, {}
        if not unsaved:
            return
        self._database.write(
            self._addition,
            # Sorted, so that two workers lock the rows in the same order.
            [
                dict(zip(tallies.c.keys(), (*key, *sums), strict=True))
                for key, sums in sorted(unsaved.items())
            ],
        )

    def saved(self) -> Sequence[Row]:
        """What all workers have added up so far."""
        return self._database.read(tallies.select())
