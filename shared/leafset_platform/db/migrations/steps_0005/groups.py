"""Similar plants and groups. Workers work them out for the plants that are already stored."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    for name in ("group_number", "group_rank", "label_rank"):
        op.add_column("plants", sa.Column(name, sa.Integer()))
    op.add_column("plants", _flag("label_fits_group", sa.false()))
    op.add_column("plants", sa.Column("determined_basis", sa.Text()))
    op.add_column("trainings", _flag("group_names", sa.true()))
    in_group = ["batch_id", "group_number", "group_rank"]
    _index("ix_plants_group", "plants", in_group, "group_number IS NOT NULL")
    _likenesses()
    _groupings()


def _likenesses() -> None:
    op.create_table(
        "likenesses",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("named", sa.Boolean(), nullable=False),
        sa.Column("extractor", sa.Text()),
        sa.Column("cell", sa.Integer()),
        sa.Column("vector", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id", name="pk_likenesses"),
        sa.ForeignKeyConstraint(["id"], ["plants.id"], name="fk_likenesses_id", ondelete="CASCADE"),
    )
    op.execute(
        "INSERT INTO likenesses (id, client_id, named)"
        " SELECT id, client_id, determined_at IS NOT NULL FROM plants"
        " WHERE status = 'done' AND NOT deleted"
    )
    in_cell = ["client_id", "extractor", "cell"]
    op.create_index("ix_likenesses_cell", "likenesses", in_cell)
    _index("ix_likenesses_named", "likenesses", in_cell, "named = true")
    _index("ix_likenesses_unfiled", "likenesses", ["client_id", "extractor"], "cell = 0")
    _index("ix_likenesses_missing", "likenesses", ["id"], "cell IS NULL")
    op.create_table(
        "likeness_indexes",
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("extractor", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("centres", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("client_id", "extractor", name="pk_likeness_indexes"),
    )


def _groupings() -> None:
    op.create_table(
        "groupings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False, server_default="pending"),
        sa.Column("changes", sa.Integer(), nullable=False, server_default="1"),
        sa.Column("changes_seen", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("version", sa.Text()),
        sa.Column("lease", sa.Text()),
        sa.Column("due", sa.Double(), nullable=False, server_default="0"),
        sa.Column("crashes", sa.Integer(), nullable=False, server_default="0"),
        sa.PrimaryKeyConstraint("id", name="pk_groupings"),
        sa.ForeignKeyConstraint(["id"], ["batches.id"], name="fk_groupings_id", ondelete="CASCADE"),
    )
    op.execute(
        "INSERT INTO groupings (id) SELECT id FROM batches"
        " WHERE status NOT IN ('queued', 'running') AND NOT deleted"
    )
    _index("ix_groupings_stale", "groupings", ["id"], "changes > changes_seen")


def _flag(name: str, default: sa.ColumnElement[bool]) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=default)


def _index(name: str, table: str, columns: list[str], where: str) -> None:
    condition = sa.text(where)
    op.create_index(name, table, columns, postgresql_where=condition, sqlite_where=condition)
