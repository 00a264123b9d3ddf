"""Clients' checklists, and the copies of them that accepted work keeps."""

import sqlalchemy as sa

from leafset_platform.db.tables.base import JSON, Timestamp, metadata

checklists = sa.Table(
    "checklists",
    metadata,
    sa.Column("client_id", sa.ForeignKey("clients.id"), primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    # New each time that the list is stored.
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("species_count", sa.Integer, nullable=False),
    sa.Column("updated_at", Timestamp, nullable=False),
    sa.Column("species", JSON, nullable=False),
    # These are as in `Checklist`, and null where an earlier release stored the list.
    sa.Column("synonyms", JSON),
    sa.Column("details", JSON),
    sa.Column("left_out", JSON),
    # As in `PackedChecklist`.
    sa.Column("rest", sa.LargeBinary),
)

# A checklist as it was matched to one model. A row never changes, but for `used_at`.
checklist_copies = sa.Table(
    "checklist_copies",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("client_id", sa.ForeignKey("clients.id"), nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("used_at", Timestamp, nullable=False),
    # The model's species that are listed, and the listed names that it lacks.
    sa.Column("known", JSON, nullable=False),
    sa.Column("missing", JSON, nullable=False),
    # With those in `rest`. Null where an earlier release made the copy.
    sa.Column("missing_count", sa.Integer),
    # As the client wrote them, for matching to another model.
    sa.Column("species", JSON, nullable=False),
    sa.Column("synonyms", JSON),
    sa.Column("rest", sa.LargeBinary),
)
