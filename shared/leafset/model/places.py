"""Where and when each species' training plants were seen, as evidence about a new plant."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from leafset.arrays import Floats, Ints
from leafset.observations.observation import Context as Context
from leafset.observations.observation import Observation

CELL_DEGREES = 0.2
"""About 20 km, which is also how far iNaturalist blurs a threatened plant."""
NO_CELL = -1
EARTH_RADIUS_KM = 6371

_COLUMNS = round(360 / CELL_DEGREES)
_ROWS = round(180 / CELL_DEGREES)
CELLS = _ROWS * _COLUMNS
_REACH_KM = 100
_SPREAD_KM = 20
_SPREAD_MONTHS = 1
# Nearby plants are believed half way when there are this many.
_PRIOR_PLANTS = 5
# Plants are also planted far from home, and records can be wrong, so nothing is ever ruled out.
_OUT_OF_PLACE = 0.2

_Weight = Annotated[float, Field(ge=0, le=10)]


def cell_of(observation: Observation) -> int:
    if observation.place is None or (observation.uncertainty or 0) > 1000 * _REACH_KM:
        return NO_CELL
    latitude, longitude = observation.place
    row = min(math.floor((latitude + 90) / CELL_DEGREES), _ROWS - 1)
    return row * _COLUMNS + math.floor((longitude + 180) / CELL_DEGREES) % _COLUMNS


def on_the_globe(latitudes: Floats, longitudes: Floats) -> Floats:
    """Points in space, (n, 3), in kilometres. Near each other, straight lines are good enough."""
    north, east = np.radians(latitudes), np.radians(longitudes)
    across = np.cos(north)
    points = np.stack([across * np.cos(east), across * np.sin(east), np.sin(north)], axis=-1)
    in_kilometres: Floats = EARTH_RADIUS_KM * points
    return in_kilometres


def _centres(cells: Ints) -> Floats:
    rows, columns = np.divmod(cells, _COLUMNS)
    return on_the_globe((rows + 0.5) * CELL_DEGREES - 90, (columns + 0.5) * CELL_DEGREES - 180)


@dataclass(frozen=True, eq=False)
class Sightings:
    """How many plants of a species lie in a cell, or in a month: each array is (n,)."""

    species: Ints
    bins: Ints
    plants: Ints
    species_count: int

    def by_species(self, closeness: Floats) -> Floats:
        return np.asarray(np.bincount(self.species, self.plants * closeness, self.species_count))

    @cached_property
    def totals(self) -> Floats:
        return self.by_species(np.ones(len(self.species)))

    def log_ratios(self, closeness: Floats) -> tuple[Floats, float]:
        """How much commoner each species is close by than overall, (S,), and the trust in that.

        A species with no sightings at all is left as it is.
        """
        close, sighted = self.by_species(closeness), self.totals > 0
        trust = float(close.sum() / (close.sum() + _PRIOR_PLANTS))
        ratios = np.ones(self.species_count)
        if trust:
            local = close[sighted] / close.sum() * self.totals.sum() / self.totals[sighted]
            ratios[sighted] += (1 - _OUT_OF_PLACE) * trust * (local - 1)
        return np.log(ratios), trust


@dataclass(frozen=True, eq=False)
class Places:
    cells: Sightings
    months: Sightings
    place_weight: _Weight = 1.0
    date_weight: _Weight = 1.0

    def cues(self, cell: int, month: int | None) -> Floats:
        """The log evidence of the place and of the date, (2, S), before their weights."""
        cues, nearness = np.zeros((2, self.cells.species_count)), 1.0
        if cell != NO_CELL and len(self.cells.bins):
            distances = np.linalg.norm(self._centres - _centres(np.array([cell])), axis=1)
            closeness = np.exp(-((distances / _SPREAD_KM) ** 2) / 2) * (distances < _REACH_KM)
            cues[0], nearness = self.cells.log_ratios(closeness)
        if month and len(self.months.bins):
            apart = np.abs((self.months.bins - month + 6) % 12 - 6)
            # Far from the training plants, the seasons may be others too.
            ratios, _ = self.months.log_ratios(np.exp(-((apart / _SPREAD_MONTHS) ** 2) / 2))
            cues[1] = nearness * ratios
        return cues

    def log_evidence(self, observation: Observation) -> tuple[Floats, tuple[Context, ...]]:
        """For each species, (S,), and what had a say in it."""
        place, date = self.cues(cell_of(observation), observation.month)
        weighted: dict[Context, Floats] = {
            "place": self.place_weight * place,
            "date": self.date_weight * date,
        }
        said = tuple(name for name, values in weighted.items() if values.any())
        return weighted["place"] + weighted["date"], said

    @cached_property
    def _centres(self) -> Floats:
        return _centres(self.cells.bins)
