"""Batches."""

import sqlalchemy as sa

from leafset_platform.db.tables.base import (
    JSON,
    Timestamp,
    metadata,
    now,
    partial_index,
    submission_columns,
)
from leafset_platform.db.tables.plant_tables import plants

batches = sa.Table(
    "batches",
    metadata,
    *submission_columns(),
    sa.Column("filename", sa.Text, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("part_bytes", sa.Integer),
    sa.Column("manifest_name", sa.Text),
    # The headers that the caller chose for fields, and then all that were read as fields.
    sa.Column("field_headers", JSON),
    sa.Column("field_headers_read", JSON),
    # For the images whose rows have none.
    sa.Column("organ", sa.Text),
    sa.Column("status", sa.Text, nullable=False, default="queued"),
    sa.Column("error", JSON),
    sa.Column("warnings", JSON),
    sa.Column("passthrough", JSON),
    # How many plants have their rows. Once all have, the batch is sealed.
    sa.Column("unpacked", sa.Integer, nullable=False, default=0),
    sa.Column("sealed", sa.Boolean, nullable=False, default=False),
    # How many leaves are yet to be unpacked or restarted. They count against the backlog's limit.
    sa.Column("reserved_leaves", sa.Integer, nullable=False, server_default="0"),
    sa.Column("lease", sa.Text),
    # When the unpacker's lease runs out. With no lease, when the batch was last queued.
    sa.Column("due", sa.Double),
    sa.Column("crashes", sa.Integer, nullable=False, default=0),
    # The zip holds an image that was deleted and has yet to be wiped.
    sa.Column("archive_stale", sa.Boolean, nullable=False, default=False),
    # It counts up whenever the zip goes stale, so that a wipe can tell that it was overtaken.
    sa.Column("removals", sa.Integer, nullable=False, server_default="0"),
    # How many bytes of each part have been wiped, by the name of its blob.
    sa.Column("wiped_bytes", JSON),
    # A `Change` that has yet to reach some of its plants.
    sa.Column("change", JSON),
    sa.Column("created_at", Timestamp, nullable=False, default=now),
    sa.Column("updated_at", Timestamp, nullable=False, default=now),
    sa.Column("deleted", sa.Boolean, nullable=False, default=False),
    sa.UniqueConstraint("client_id", "idempotency_key"),
    sa.Index("ix_batches_client", "client_id", "id"),
    partial_index("ix_batches_running", "id", where="status = 'running'"),
    partial_index("ix_batches_unsealed", "id", where="sealed = false"),
    partial_index("ix_batches_changing", "id", where="change IS NOT NULL"),
    partial_index("ix_batches_stale", "id", where="archive_stale = true"),
)

# Spelled as in the partial indexes, with no bound values, so that both databases use them.
RUNNING_BATCH = batches.c.status == sa.literal_column("'running'")
UNSEALED = batches.c.sealed == sa.literal_column("false")
CHANGING = batches.c.change.is_not(None)
STALE_ARCHIVE = batches.c.archive_stale == sa.literal_column("true")

_going = batches.alias("going")
LIVE_PLANT = ~plants.c.deleted & sa.func.coalesce(
    plants.c.batch_id, sa.literal_column("''")
).not_in(sa.select(_going.c.id).where(_going.c.change.is_not(None), _going.c.deleted))
"""A deleted batch's plants are gone for every reader at once, although marking them takes time."""
