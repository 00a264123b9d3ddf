"""How many of a client's plants are in each state, and what holds of those states."""

from collections.abc import Mapping

import sqlalchemy as sa

from leafset_platform.db.tables import plants
from leafset_platform.db.tables.count_tables import plant_counts, totals
from leafset_platform.db.tables.indexed import STATE
from leafset_platform.plants.review import Condition


def counted_in(client_id: str, batch_id: str | None) -> Condition:
    own = plant_counts.c.client_id == client_id
    return own if batch_id is None else own & (plant_counts.c.batch_id == batch_id)


def states_with(scope: Condition, asked: Mapping[str, Condition]) -> sa.CTE:
    """Each `state`, its `plants`, and whether each condition holds. `STATE` must decide them."""
    states = totals(plant_counts, "client_id", "state").where(scope).subquery("states")
    other = plants.alias("other")
    # Compared with a bare integer column, an expression has no use of its index in SQLite.
    example = sa.select(other.c.id).where(
        other.c.client_id == states.c.client_id, states.c.state + 0 <= STATE
    )
    example = example.order_by(STATE, other.c.id).limit(1).correlate(states)
    query = sa.select(
        *states.c["state", "plants"], *(holds.label(name) for name, holds in asked.items())
    )
    query = query.join_from(states, plants, plants.c.id == example.scalar_subquery())
    return query.cte("judged").prefix_with("MATERIALIZED")
