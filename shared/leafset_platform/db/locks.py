"""Every transaction takes its locks in one order, so that no two can wait for each other.

The order is: a named lock, the client's row, a batch's row, plants by id, leaves by id,
likenesses by id, monitoring's sums, and last a batch's grouping.
"""

import sqlalchemy as sa


def in_lock_order(
    table: sa.Table, *conditions: sa.ColumnElement[bool], skip_locked: bool = False
) -> sa.ColumnElement[bool]:
    """Selects several rows for an UPDATE, which by itself would lock them in any order."""
    return table.c.id.in_(locking(table, *conditions, skip_locked=skip_locked))


def locking(
    table: sa.Table, *conditions: sa.ColumnElement[bool], skip_locked: bool = False
) -> sa.Select[str]:
    # Ordered by the bare id, PostgreSQL might walk the whole table by its primary key.
    rows = sa.select(table.c.id).where(*conditions).order_by(table.c.id + "").correlate(None)
    return rows.with_for_update(key_share=True, skip_locked=skip_locked)
