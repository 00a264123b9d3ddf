"""Determinations that can be undone, corrected audits, and names that a training may add."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.create_table(
        "determination_steps",
        sa.Column("plant_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("upload_id", sa.Text()),
        sa.Column("upload_name", sa.Text()),
        sa.Column("made_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("replaced", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("plant_id", "number", name="pk_determination_steps"),
        sa.ForeignKeyConstraint(
            ["plant_id"], ["plants.id"], name="fk_determination_steps_plant_id", ondelete="CASCADE"
        ),
    )
    op.create_index(
        "ix_determination_steps_upload", "determination_steps", ["client_id", "upload_id"]
    )
    op.create_index("ix_audits_model", "audits", ["client_id", "model_id", "drawn_at"])
    op.add_column(
        "monthly_sums", sa.Column("corrected", sa.BigInteger(), nullable=False, server_default="0")
    )
    op.add_column("trainings", sa.Column("confirmed_names", sa.JSON()))
