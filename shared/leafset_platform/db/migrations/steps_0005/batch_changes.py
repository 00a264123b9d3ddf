"""A change to all of a batch's plants is made in steps, and its row says how far it has come."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("batches", sa.Column("change", sa.JSON()))
    op.add_column(
        "batches", sa.Column("removals", sa.Integer(), nullable=False, server_default="0")
    )
    changing = sa.text("change IS NOT NULL")
    op.create_index(
        "ix_batches_changing", "batches", ["id"], postgresql_where=changing, sqlite_where=changing
    )
