"""When a batch is grouped: once all of its plants have their answers, and before it is done."""

import sqlalchemy as sa

from leafset_platform.db.tables import batches, plants
from leafset_platform.db.tables.likeness_tables import groupings, likenesses

AWAITS_GROUPS = (
    sa.select(groupings.c.id)
    .where(groupings.c.id == batches.c.id, groupings.c.status == "pending")
    .scalar_subquery()
    .is_not(None)
)


def ask_for_groups(connection: sa.Connection, batch_id: str) -> None:
    """Call it with the batch locked. Safe to repeat."""
    if connection.scalar(sa.select(groupings.c.id).filter_by(id=batch_id)):
        return
    likeness = sa.select(likenesses.c.id).where(likenesses.c.id == plants.c.id).scalar_subquery()
    to_group = sa.select(plants.c.id).where(plants.c.batch_id == batch_id, likeness.is_not(None))
    state = {} if connection.scalar(to_group.limit(1)) else {"status": "done", "changes": 0}
    connection.execute(groupings.insert(), {"id": batch_id, **state})


def call_off_grouping(connection: sa.Connection, batch_id: str) -> None:
    """For a batch that runs again. A worker that is grouping it loses its lease."""
    connection.execute(groupings.delete().filter_by(id=batch_id))
