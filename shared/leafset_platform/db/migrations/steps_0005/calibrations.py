"""Jobs that calibrate a model or make one from names, and the verdict of a training."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    kind = sa.Column("kind", sa.Text(), nullable=False, server_default="extension")
    for column in (kind, sa.Column("verdict", sa.JSON()), sa.Column("calibration", sa.JSON())):
        op.add_column("trainings", column)
    for name in ("names", "encoder"):
        op.add_column("trainings", sa.Column(name, sa.Text()))
    named = sa.text("status = 'named'")
    op.create_index(
        "ix_audits_named",
        "audits",
        ["client_id", "drawn_at"],
        postgresql_where=named,
        sqlite_where=named,
    )
