"""A stored plant's place, date and observer: correcting them, and finding by them."""

from collections.abc import Mapping
from dataclasses import fields

import sqlalchemy as sa

from leafset.observations.observation import Observation, Typed, parse_observation, stated

OBSERVATION_FIELDS = frozenset(field.name for field in fields(Observation))

ObservationChanges = Mapping[str, Typed]
"""Some of `OBSERVATION_FIELDS`, as people type them. None or a blank clears one."""


def corrected(observation: Observation, changes: ObservationChanges) -> Observation:
    """Raises OptionError."""
    if not changes:
        return observation
    values: dict[str, Typed] = {name: getattr(observation, name) for name in OBSERVATION_FIELDS}
    result = parse_observation(**{**values, **changes})
    if result.place != observation.place and "uncertainty" not in changes:
        # It belonged to the earlier place.
        return parse_observation(**{**values, **changes, "uncertainty": None})
    return result


def seen_by(table: sa.Table, observer: str) -> sa.ColumnElement[bool]:
    """The name is read as it was when it was stored. A blank or a placeholder is nobody's."""
    name = stated(observer)
    return table.c.observation["observer"].as_string() == name if name else sa.false()
