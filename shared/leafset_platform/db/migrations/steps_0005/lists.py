"""Checklists keep what published floras say, and a taxonomy is kept as an indexed file.

Indexing takes live code, so `migrate` does that afterwards.
"""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    for name in ("synonyms", "details", "left_out"):
        op.add_column("checklists", sa.Column(name, sa.JSON()))
    op.add_column("checklist_copies", sa.Column("synonyms", sa.JSON()))
    op.add_column("checklist_copies", sa.Column("missing_count", sa.Integer()))
    for table in ("checklists", "checklist_copies"):
        op.add_column(table, sa.Column("rest", sa.LargeBinary()))
    op.add_column("taxonomies", sa.Column("file_id", sa.Text()))
    op.add_column("taxonomies", sa.Column("piece_count", sa.Integer()))
    op.create_table(
        "taxonomy_pieces",
        sa.Column("file_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("file_id", "number", name="pk_taxonomy_pieces"),
    )
