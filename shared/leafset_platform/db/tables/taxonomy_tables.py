"""Clients' taxonomies."""

import sqlalchemy as sa

from leafset_platform.db.tables.base import Timestamp, metadata

taxonomies = sa.Table(
    "taxonomies",
    metadata,
    sa.Column("client_id", sa.ForeignKey("clients.id"), primary_key=True),
    # A hash of the taxa. Null once the taxonomy has been deleted.
    sa.Column("version", sa.Text),
    sa.Column("updated_at", Timestamp, nullable=False),
    # The id of the last plant that was checked against this version; null once all are.
    sa.Column("rechecked_to", sa.Text),
    # As earlier releases stored them, in JSON. `leafset migrate` makes a file of them.
    sa.Column("taxa", sa.LargeBinary),
    sa.Column("file_id", sa.Text),
    sa.Column("piece_count", sa.Integer),
)

# A taxonomy's index, in compressed pieces that each take a moment to write or to delete.
taxonomy_pieces = sa.Table(
    "taxonomy_pieces",
    metadata,
    sa.Column("file_id", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)
