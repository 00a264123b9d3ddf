"""Options in one column, a lease on each webhook, and no plants without their files."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_OPTIONS = {
    "plants": ("confidence", "method", "background"),
    "batches": ("confidence", "method", "background"),
    "leaves": ("background",),
}


def upgrade() -> None:
    _delete_unanswered_plants()
    op.add_column("webhooks", sa.Column("lease", sa.Text()))
    op.drop_column("leaves", "content")
    op.add_column("batches", sa.Column("part_bytes", sa.Integer()))
    op.add_column("batches", sa.Column("wiped_bytes", sa.JSON()))
    op.create_table(
        "former_names",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_former_names"),
        sa.ForeignKeyConstraint(
            ["model_id"], ["models.id"], name="fk_former_names_model_id", ondelete="CASCADE"
        ),
    )
    build = "json_object" if op.get_bind().dialect.name == "sqlite" else "json_build_object"
    for table, columns in _OPTIONS.items():
        op.add_column(table, sa.Column("options", sa.JSON(), nullable=False, server_default="{}"))
        pairs = ", ".join(f"'{column}', {column}" for column in columns)
        op.execute(f"UPDATE {table} SET options = {build}({pairs})")
        for column in columns:
            op.drop_column(table, column)


def _delete_unanswered_plants() -> None:
    """Their gateway died before it stored their files, so no client was told of them."""
    op.execute(
        "UPDATE leaves SET deleted = true, stage = NULL, chunk = NULL, lease = NULL, crashes = 0"
        " WHERE plant_id IN (SELECT id FROM plants WHERE storing_since IS NOT NULL)"
    )
    op.execute(
        "UPDATE plants SET deleted = true, status = 'cancelled', idempotency_key = NULL"
        " WHERE storing_since IS NOT NULL"
    )
    op.drop_index("ix_plants_storing")
    op.drop_column("plants", "storing_since")
