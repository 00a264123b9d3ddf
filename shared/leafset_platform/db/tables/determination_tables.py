"""What each determination replaced, so that it can be undone."""

import sqlalchemy as sa

from leafset_platform.db.tables.base import JSON, Timestamp, metadata

# A plant's rows change only while the plant is locked.
determination_steps = sa.Table(
    "determination_steps",
    metadata,
    sa.Column("plant_id", sa.ForeignKey("plants.id", ondelete="CASCADE"), primary_key=True),
    # The highest is that of the determination that the plant has now.
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("client_id", sa.Text, nullable=False),
    sa.Column("upload_id", sa.Text),
    sa.Column("upload_name", sa.Text),
    sa.Column("made_at", Timestamp, nullable=False),
    # The plant's columns as they were before.
    sa.Column("replaced", JSON, nullable=False),
    sa.Index("ix_determination_steps_upload", "client_id", "upload_id"),
)
