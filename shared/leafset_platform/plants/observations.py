"""A stored plant's place, date, observer and licence: correcting them, and finding by them."""

from collections.abc import Mapping
from dataclasses import replace

import sqlalchemy as sa

from leafset.observations.licences import read_licence
from leafset.observations.observation import (
    NO_OBSERVATION,
    Context,
    Observation,
    Typed,
    parse_observation,
    stated,
    with_photos,
)
from leafset.serialising import from_json, to_json
from leafset_platform.db.database import Row
from leafset_platform.db.tables import plants
from leafset_platform.db.tables.indexed import LONGEST_KEY, OBSERVER

OBSERVATION_FIELDS = frozenset(("latitude", "longitude", "uncertainty", "date", "observer"))

_FIELDS_OF: dict[Context, set[str]] = {
    "place": {"latitude", "longitude", "uncertainty"},
    "date": {"date"},
}

ObservationChanges = Mapping[str, Typed]
"""Some of `OBSERVATION_FIELDS` and `licence`, as people type them. None or a blank clears one."""


def corrected_columns(
    stored: Row, changes: ObservationChanges, shown: Observation = NO_OBSERVATION
) -> dict[str, object]:
    """Those of a plant's columns that get another value. Raises OptionError.

    `shown` has what its photos add, of which a person may correct a part, or clear the whole.
    """
    values: dict[str, object] = {}
    before = from_json(Observation, stored.observation)
    touched = {context for context, names in _FIELDS_OF.items() if names & changes.keys()}
    start = with_photos(
        before, [(shown.without(_FIELDS_OF.keys() - (touched & {*shown.from_photo})), None)]
    )
    after = _corrected(start, {name: changes[name] for name in OBSERVATION_FIELDS & set(changes)})
    cleared = (x for x in touched if getattr(start, x) and not getattr(after, x))
    after = replace(after, withdrawn=tuple(sorted({*before.withdrawn, *cleared})))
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


def taken_column(taken: Observation) -> dict[str, object]:
    """Of a leaf. Most have nothing to store."""
    return {"taken": to_json(taken)} if taken.from_photo else {}


def seen_by(table: sa.Table, observer: str) -> sa.ColumnElement[bool]:
    """The name is read as it was when it was stored. A blank or a placeholder is nobody's."""
    name = stated(observer)
    if not name:
        return sa.false()
    is_theirs = table.c.observation["observer"].as_string() == name
    return sa.and_(OBSERVER.in_([name[:LONGEST_KEY]]), is_theirs) if table is plants else is_theirs
