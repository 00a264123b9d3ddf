"""Room kept for batches not yet unpacked, plants whose files are on their way, and retention."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column(
        "batches", sa.Column("reserved_leaves", sa.Integer(), nullable=False, server_default="0")
    )
    op.add_column("plants", sa.Column("storing_since", sa.Double()))
    op.drop_column("plants", "repeated_at")
    for name, column, condition in (
        ("ix_plants_storing", "storing_since", sa.text("storing_since IS NOT NULL")),
        ("ix_plants_unbatched", "updated_at", sa.text("batch_id IS NULL")),
    ):
        op.create_index(
            name, "plants", [column], postgresql_where=condition, sqlite_where=condition
        )
