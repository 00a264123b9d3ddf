"""A stored plant's place, date, observer and licence: correcting them, and finding by them."""

from collections.abc import Mapping
from dataclasses import fields, replace

import sqlalchemy as sa

from leafset.observations.licences import read_licence
from leafset.observations.observation import Observation, Typed, parse_observation, stated
from leafset.serialising import from_json, to_json
from leafset_platform.db.database import Row
from leafset_platform.db.tables import plants
from leafset_platform.db.tables.indexed import LONGEST_KEY, OBSERVER

OBSERVATION_FIELDS = frozenset(field.name for field in fields(Observation))

ObservationChanges = Mapping[str, Typed]
"""Some of `OBSERVATION_FIELDS` and `licence`, as people type them. None or a blank clears one."""


def corrected_columns(stored: Row, changes: ObservationChanges) -> dict[str, object]:
    """Those of a plant's columns that get another value. Raises OptionError."""
    values: dict[str, object] = {}
    before = from_json(Observation, stored.observation)
    after = _corrected(before, {name: changes[name] for name in OBSERVATION_FIELDS & set(changes)})
    if after != before:
        values["observation"] = to_json(after)
    if "licence" in changes and (licence := read_licence(changes["licence"])) != stored.licence:
        values["licence"] = licence
    return values


def _corrected(observation: Observation, changes: ObservationChanges) -> Observation:
    if not changes:
        return observation
    values: dict[str, Typed] = {name: getattr(observation, name) for name in OBSERVATION_FIELDS}
    # A stored date is not read again: earlier releases took ones that lie in the future.
    values |= {"date": None, **changes}
    result = parse_observation(**values)
    if result.place != observation.place and "uncertainty" not in changes:
        # It belonged to the earlier place.
        result = replace(result, uncertainty=None)
    return result if "date" in changes else replace(result, date=observation.date)


def seen_by(table: sa.Table, observer: str) -> sa.ColumnElement[bool]:
    """The name is read as it was when it was stored. A blank or a placeholder is nobody's."""
    name = stated(observer)
    if not name:
        return sa.false()
    is_theirs = table.c.observation["observer"].as_string() == name
    return (name[:LONGEST_KEY] == OBSERVER) & is_theirs if table is plants else is_theirs
