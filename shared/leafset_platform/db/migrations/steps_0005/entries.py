"""Where a leaf lies in its batch's zip gets named fields. Release 0.1.0 stored a list."""

import sqlalchemy as sa
from alembic import op

_FIELDS = ("start", "length", "size", "deflated", "crc")
_LEAVES_PER_STEP = 1000
_LEAVES = sa.table("leaves", sa.column("id", sa.Text), sa.column("entry", sa.JSON))


def upgrade() -> None:
    connection, last = op.get_bind(), ""
    # Nothing else in an entry has a bracket.
    listed = sa.select(_LEAVES).where(sa.cast(_LEAVES.c.entry, sa.Text).contains("["))
    step = listed.order_by(_LEAVES.c.id).limit(_LEAVES_PER_STEP)
    while some := connection.execute(step.where(_LEAVES.c.id > last)).all():
        connection.execute(
            _LEAVES.update().where(_LEAVES.c.id == sa.bindparam("leaf_id")),
            [{"leaf_id": leaf_id, "entry": _named(entry)} for leaf_id, entry in some],
        )
        last = some[-1].id


def _named(entry: dict[str, list[int]]) -> dict[str, object]:
    return {**entry, "place": dict(zip(_FIELDS, entry["place"], strict=True))}
