"""Where and when each photo was taken. Those that are stored already keep their answers."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("leaves", sa.Column("taken", sa.JSON()))
