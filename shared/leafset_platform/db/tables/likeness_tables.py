"""What plants look like, and the work of sorting a batch's plants by that."""

import sqlalchemy as sa

from leafset_platform.db.tables.base import metadata, partial_index

# One for each plant that has an answer. Its rows are narrow, as a search reads thousands.
likenesses = sa.Table(
    "likenesses",
    metadata,
    sa.Column("id", sa.ForeignKey("plants.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("client_id", sa.Text, nullable=False),
    # The plant has a determination, though that may have been reopened.
    sa.Column("named", sa.Boolean, nullable=False),
    # These three are null for a plant of an earlier release, until a worker has come to it.
    sa.Column("extractor", sa.Text),
    sa.Column("cell", sa.Integer),
    sa.Column("vector", sa.LargeBinary),
    sa.Index("ix_likenesses_cell", "client_id", "extractor", "cell"),
    partial_index("ix_likenesses_named", "client_id", "extractor", "cell", where="named = true"),
    partial_index("ix_likenesses_unfiled", "client_id", "extractor", where="cell = 0"),
    partial_index("ix_likenesses_missing", "id", where="cell IS NULL"),
)

likeness_indexes = sa.Table(
    "likeness_indexes",
    metadata,
    sa.Column("client_id", sa.Text, primary_key=True),
    sa.Column("extractor", sa.Text, primary_key=True),
    sa.Column("revision", sa.Integer, nullable=False),
    # The centres of the cells, as `Cells` saves them.
    sa.Column("centres", sa.LargeBinary),
)

# A batch has a row from when its plants have their answers, until it is sent through again.
groupings = sa.Table(
    "groupings",
    metadata,
    sa.Column("id", sa.ForeignKey("batches.id", ondelete="CASCADE"), primary_key=True),
    # "pending" only until the first grouping has ended.
    sa.Column("status", sa.Text, nullable=False, server_default="pending"),
    # There is work to do while these differ.
    sa.Column("changes", sa.Integer, nullable=False, server_default="1"),
    sa.Column("changes_seen", sa.Integer, nullable=False, server_default="0"),
    # Another one whenever a plant joins a group.
    sa.Column("version", sa.Text),
    sa.Column("lease", sa.Text),
    sa.Column("due", sa.Double, nullable=False, server_default="0"),
    sa.Column("crashes", sa.Integer, nullable=False, server_default="0"),
    partial_index("ix_groupings_stale", "id", where="changes > changes_seen"),
)

UNFILED_CELL = 0

# Spelled as in the partial indexes, with no bound values, so that both databases use them.
NAMED = likenesses.c.named == sa.literal_column("true")
UNFILED = likenesses.c.cell == sa.literal_column("0")
MISSING = likenesses.c.cell.is_(None)
STALE_GROUPING = groupings.c.changes > groupings.c.changes_seen
