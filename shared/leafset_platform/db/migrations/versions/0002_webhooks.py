"""The webhooks' outbox and secrets, and an index of determined plants."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "webhooks",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("plant_id", sa.Text()),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("receiver", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_webhooks"),
        sa.ForeignKeyConstraint(["client_id"], ["clients.id"], name="fk_webhooks_client_id"),
        sa.ForeignKeyConstraint(
            ["plant_id"], ["plants.id"], name="fk_webhooks_plant_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_webhooks_due", "webhooks", ["due"])
    op.create_index("ix_webhooks_plant", "webhooks", ["plant_id"])
    op.create_table(
        "webhook_secrets",
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("previous", sa.Text()),
        sa.Column("previous_until", sa.Double()),
        sa.PrimaryKeyConstraint("client_id", name="pk_webhook_secrets"),
        sa.ForeignKeyConstraint(["client_id"], ["clients.id"], name="fk_webhook_secrets_client_id"),
    )
    determined = sa.text("determined_at IS NOT NULL")
    op.create_index(
        "ix_plants_determined",
        "plants",
        ["client_id", "id"],
        postgresql_where=determined,
        sqlite_where=determined,
    )
